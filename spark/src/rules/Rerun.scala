package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateFunction, Count, Max, Min, Sum}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.columnar.InMemoryRelation
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, LogicalRelation}
import org.apache.spark.sql.types.LongType

/**
 * Decides for `JoinFilters` whether to run a join's small side a second time, to build a filter of its keys. The second
 * run must give the same rows, and be cheap beside the scan that it filters. It changes no plan itself.
 */
final class Rerun(val plan: LogicalPlan, settings: Settings) extends PredicateHelper {
  import Rerun._

  /** A scan that footers can answer reads next to nothing. */
  private lazy val bytes = plan.collectLeaves().map {
    case Scanned(_, scan) if scan.filters.isEmpty && needsOnlyBounds(scan.demand) => BigInt(0)
    case leaf => leaf.stats.sizeInBytes
  }.sum
  private lazy val shuffles = plan.exists(node => node.isInstanceOf[Join] || node.isInstanceOf[Aggregate])
  lazy val isSelective: Boolean = plan.exists {
    case Filter(condition, _) => isLikelySelective(condition)
    case Scanned(_, scan) =>
      scan.filters.exists(isLikelySelective) || scan.joinFilters.exists(each =>
        new Rerun(each.built.plan, settings).isSelective)
    case other => other.isInstanceOf[LocalRelation] || other.maxRows.contains(1L)
  }

  def paysFor(scan: WinnowScan): Boolean =
    scan.storedSize >= BigInt(settings.joinFilterMinScan) * (if (isSelective) 1 else WholeTableFactor) &&
      bytes <= settings.joinFilterMaxBuild &&
      (bytes * (if (shuffles) ShufflingRatio else Ratio) <= scan.usedSize || sparesAShuffle(scan)) &&
      isRepeatable(plan)

  /** A side that is too large for `Ratio` is not broadcast, and shuffling a row costs far more than scanning one. */
  private def sparesAShuffle(scan: WinnowScan) = isSelective && !shuffles && (plan.collectLeaves() match {
    case Seq(Scanned(_, own)) => own.storedSize * SelectiveRatio <= scan.storedSize
    case _ => false
  })
}

private object Rerun {

  /**
   * Raises the minimum scan size where the small side has no selective filter. Such a side is most often a dimension
   * table that every row matches, so the extra job must be negligible beside the scan.
   */
  private val WholeTableFactor = 8

  /**
   * The scan must read this many times the bytes of the small side. A filter that drops nothing then adds at most a
   * quarter to the scan's reading. A higher ratio would risk less, but miss more filters that pay.
   */
  private val Ratio = 4

  /** For a filtered scan, the other table need only be this many times as large. */
  private val SelectiveRatio = 2

  /** Replaces `Ratio` if the small side has a join or an aggregate, which costs far more than reading its input. */
  private val ShufflingRatio = 64

  private def needsOnlyBounds(demand: Demand): Boolean = demand match {
    case Demand.Aggregates(Seq(), _, _, _, Seq()) => true
    case _ => false
  }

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

  /** Only `count`, `min`, `max` and sums of integers pass. A sum of floats, say, depends on row order. */
  private def isRepeatable(expression: Expression): Boolean = expression.deterministic && !expression.exists {
    case _: Count | _: Min | _: Max | _: DynamicPruningSubquery => false
    case sum: Sum => sum.dataType != LongType
    case _: AggregateFunction | _: PlanExpression[_] | _: UserDefinedExpression => true
    case _ => false
  }
}
