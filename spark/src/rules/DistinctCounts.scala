package winnow.spark

import org.apache.spark.sql.catalyst.expressions.{KnownNotNull, NonNullLiteral}
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateExpression, Count}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation

/** Spark would offer a source `count(DISTINCT 1)` as `count(*)`, and get a wrong answer. This hides the constant. */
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
