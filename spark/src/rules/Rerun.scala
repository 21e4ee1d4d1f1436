package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateFunction, Count, Max, Min}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.columnar.InMemoryRelation
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, LogicalRelation}

/** Whether to run a join's small side a second time, for a filter of its keys. */
final class Rerun(val plan: LogicalPlan, settings: Settings) extends PredicateHelper {
  import Rerun._

  private lazy val bytes = plan.collectLeaves().map(_.stats.sizeInBytes).sum
  private lazy val shuffles = plan.exists(node => node.isInstanceOf[Join] || node.isInstanceOf[Aggregate])
  private lazy val isSelective = plan.exists {
    case Filter(condition, _) => isLikelySelective(condition)
    case Scanned(_, scan) => scan.filters.exists(isLikelySelective)
    case other => other.isInstanceOf[LocalRelation]
  }

  def paysFor(scan: WinnowScan): Boolean =
    scan.storedSize >= BigInt(settings.joinFilterMinScan) * (if (isSelective) 1 else WholeTableFactor) &&
      bytes <= settings.joinFilterMaxBuild &&
      bytes * (if (shuffles) ShufflingRatio else Ratio) <= scan.usedSize &&
      isRepeatable(plan)
}

private object Rerun {

  /** A whole table is most often a dimension, which every row matches, so its job must be slight beside the scan. */
  private val WholeTableFactor = 8

  // How many times as much the scan must read as the small side does.
  private val Ratio = 4
  private val ShufflingRatio = 64

  /** Whether a second run is sure to give the same rows as the join's own. */
  private def isRepeatable(plan: LogicalPlan): Boolean = !plan.exists { node =>
    val isKnown = node match {
      case _: Project | _: Filter | _: Join | _: Union | _: Aggregate | _: LocalRelation | _: Range => true
      case Scanned(_, scan) => !scan.demand.isInstanceOf[Demand.Limit]
      case files: LogicalRelation => files.relation.isInstanceOf[HadoopFsRelation]
      case cached: InMemoryRelation =>
        cached.cacheBuilder.isCachedColumnBuffersLoaded && isRepeatable(cached.cacheBuilder.logicalPlan)
      case _ => node.isInstanceOf[SubqueryAlias] || node.isInstanceOf[View] // A cached plan still has them.
    }
    !isKnown || node.isStreaming || !node.expressions.forall(isRepeatable)
  }

  /** A sum of floats depends on the order of its rows. */
  private def isRepeatable(expression: Expression): Boolean = expression.deterministic && !expression.exists {
    case _: Count | _: Min | _: Max | _: DynamicPruningSubquery => false
    case _: AggregateFunction | _: PlanExpression[_] | _: UserDefinedExpression => true
    case _ => false
  }
}
