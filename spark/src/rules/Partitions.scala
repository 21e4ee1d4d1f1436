package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.TreePattern.PLAN_EXPRESSION
import org.apache.spark.sql.internal.SQLConf

/**
 * Finds the plans whose result depends on which rows each Spark partition has, and in what order. A seeded `sample` or
 * `rand` starts afresh in each partition and draws once for each row, so it gives the same result only on the very
 * partitions that Spark's reader gives. This is no rule itself: it holds `Takeover` and `DemandWalk` back.
 *
 * {{{
 * SELECT * FROM events TABLESAMPLE (10 PERCENT) REPEATABLE (7) JOIN flagged USING (event_id)
 * }}}
 *
 * The plan of this query is the same before and after those rules, with Spark's own scans.
 */
object Partitions {

  /** Whether the plan's result depends on its partitions. */
  def affectResult(plan: LogicalPlan): Boolean =
    plan.collectWithSubqueries { case node if shows(node) => node }.nonEmpty

  /**
   * Whether Spark is planning a frame for its cache, on whose partitions any later query may depend. Spark switches
   * this setting off while it does so.
   */
  def areCached: Boolean = !SQLConf.get.getConf(SQLConf.ADAPTIVE_EXECUTION_APPLY_FINAL_STAGE_SHUFFLE_OPTIMIZATIONS)

  /**
   * Whether the partitions matter, and only Spark's own scans are sure to give the same ones. Spark chooses a join's
   * strategy by what its scans estimate and deliver, and a random filter draws once for each row that the reader has
   * not skipped.
   */
  def needSparksScans(plan: LogicalPlan): Boolean = {
    lazy val hasJoin = plan.exists(_.isInstanceOf[Join]) || plan.containsPattern(PLAN_EXPRESSION)
    lazy val hasRandomFilter = plan.exists(node => node.isInstanceOf[Filter] && shows(node))
    if (affectResult(plan)) hasJoin || hasRandomFilter else areCached && hasJoin
  }

  /** Whether the aggregate gives one row that is the same, but for rounding, however its input is partitioned. */
  def areHiddenBy(aggregate: Aggregate): Boolean =
    aggregate.groupingExpressions.isEmpty && !aggregate.aggregateExpressions.exists(_.exists {
      case _: Count | _: Min | _: Max | _: Sum | _: Average => false
      case other => other.isInstanceOf[AggregateFunction] || other.isInstanceOf[UserDefinedExpression]
    })

  private def shows(node: LogicalPlan): Boolean = node match {
    case sample: Sample => Shims.isSeeded(sample)
    case _ => node.expressions.exists(_.exists {
        case Rand(_, isUnseeded) => !isUnseeded
        case Randn(_, isUnseeded) => !isUnseeded
        case _: ExpressionWithRandomSeed | _: MonotonicallyIncreasingID | _: SparkPartitionID => true
        case _ => false
      })
  }
}
