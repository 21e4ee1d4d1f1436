package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.TreePattern.PLAN_EXPRESSION
import org.apache.spark.sql.internal.SQLConf

/**
 * Where it matters which rows a partition has, and in what order. A seeded `sample` or `rand` starts afresh in each
 * partition and draws once for each row, so it repeats only on the very partitions that Spark's reader gives.
 */
object Partitions {

  /** Whether the plan's own rows depend on them. */
  def areShown(plan: LogicalPlan): Boolean = plan.collectWithSubqueries { case node if shows(node) => node }.nonEmpty

  /** Spark sets this while it plans a frame for its cache, whose partitions any later query may show. */
  def areKept: Boolean = !SQLConf.get.getConf(SQLConf.ADAPTIVE_EXECUTION_APPLY_FINAL_STAGE_SHUFFLE_OPTIMIZATIONS)

  /**
   * Whether they matter, and only Spark's own scans are sure to give them. It chooses a join's strategy by what its scans
   * estimate and deliver, and a random filter draws once for each row that its reader has not skipped.
   */
  def needSparksScans(plan: LogicalPlan): Boolean = {
    lazy val hasJoin = plan.exists(_.isInstanceOf[Join]) || plan.containsPattern(PLAN_EXPRESSION)
    lazy val hasRandomFilter = plan.exists(node => node.isInstanceOf[Filter] && shows(node))
    if (areShown(plan)) hasJoin || hasRandomFilter else areKept && hasJoin
  }

  /** Whether it gives one row, which but for rounding is the same however its input is shared among tasks. */
  def areErasedBy(aggregate: Aggregate): Boolean =
    aggregate.groupingExpressions.isEmpty && !aggregate.aggregateExpressions.exists(_.exists {
      case _: Count | _: Min | _: Max | _: Sum | _: Average => false
      case other => other.isInstanceOf[AggregateFunction] || other.isInstanceOf[UserDefinedExpression]
    })

  private def shows(node: LogicalPlan): Boolean = node match {
    case sample: Sample => sample.seed.nonEmpty
    case _ => node.expressions.exists(_.exists {
        case Rand(_, isUnseeded) => !isUnseeded
        case Randn(_, isUnseeded) => !isUnseeded
        case _: ExpressionWithRandomSeed | _: MonotonicallyIncreasingID | _: SparkPartitionID => true
        case _ => false
      })
  }
}
