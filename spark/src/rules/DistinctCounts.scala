package winnow.spark

import org.apache.spark.sql.catalyst.expressions.{KnownNotNull, NonNullLiteral}
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateExpression, Count}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation

/**
 * Hides the constant in a distinct count. Spark would otherwise offer the aggregate to the source as `count(*)`, and
 * get a wrong answer.
 *
 * {{{
 * SELECT count(DISTINCT 1) FROM events
 *
 * Before                         After
 * Aggregate count(DISTINCT 1)    Aggregate count(DISTINCT knownnotnull(1))
 *   Relation events                Relation events
 * }}}
 */
object DistinctCounts extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan =
    if (!plan.exists(isWinnows)) plan
    else
      plan.transformAllExpressions {
        case call @ AggregateExpression(Count(Seq(constant @ NonNullLiteral(_, _))), _, true, _, _) =>
          call.copy(aggregateFunction = Count(KnownNotNull(constant)))
      }

  private def isWinnows(plan: LogicalPlan): Boolean = plan match {
    case relation: DataSourceV2Relation =>
      relation.table.isInstanceOf[ParquetTable] || relation.table.isInstanceOf[SnapshotTable]
    case _ => false
  }
}
