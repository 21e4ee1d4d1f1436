package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.TreePattern.{CTE, OUTER_REFERENCE}
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation
import org.apache.spark.sql.types.{BinaryType, BooleanType, StringType}

/**
 * A top-N above operators that drop or merge rows, so that its scan can't count them. `TopNInWavesExec` runs `plan` on
 * ever larger slices of that scan, each of which has all rows whose key is at least as good as some threshold.
 *
 * {{{
 * SELECT * FROM events JOIN vips USING (user_id) ORDER BY ts DESC LIMIT 10
 *
 * Before                     After, in each wave
 * Limit 10                   Limit 10
 *   Sort ts DESC               Sort ts DESC
 *     Join                       Join
 *       WinnowScan events          WinnowScan events Filters: [ts >= threshold]
 * }}}
 *
 * A slice gives exactly those rows of the whole result whose key is that good. So the first wave that gives `count` rows
 * has the answer.
 */
final case class TopNInWaves(plan: LogicalPlan, count: Int, sliced: TopNInWaves.Sliced, settings: Settings)
    extends LeafNode {
  override def output: Seq[Attribute] = plan.output
  override def maxRows: Option[Long] = Some(count.toLong)
  override def computeStats(): Statistics = plan.stats
  override def innerChildren: Seq[LogicalPlan] = Seq(plan)
  override protected def stringArgs: Iterator[Any] = Iterator(sliced.order)
}

object TopNInWaves extends AliasHelper {

  /**
   * The scan to slice, and its key in terms of `Field`s.
   *
   * @param needsNoNulls
   *   NULL comes first, and a group's `min` or `max` is NULL only if all its values are. A slice can't tell that.
   */
  final case class Sliced(relation: DataSourceV2ScanRelation, scan: WinnowScan, order: SortOrder, needsNoNulls: Boolean)

  /** The driver collects this many rows at most. */
  private val MaxRows = 10000

  /** Each wave reads the other tables again, so the sliced one must be this many times their size. */
  private val Ratio = 16

  def introduce(plan: LogicalPlan, settings: Settings): LogicalPlan =
    if (!settings.uses(Settings.Waves) || !settings.uses("top_n_through_operators") || Partitions.areCached) plan
    else
      plan.transformDown {
        case whole @ Limit(IntegerLiteral(count), child) => of(whole, child, count, settings).getOrElse(whole)
        case offset @ Offset(_, whole @ LocalLimit(limit @ IntegerLiteral(count), child)) =>
          offset.copy(child = of(GlobalLimit(limit, whole), child, count, settings).getOrElse(whole))
      }

  private def of(whole: LogicalPlan, below: LogicalPlan, count: Int, settings: Settings): Option[LogicalPlan] =
    below match {
      case project: Project => of(whole, project.child, count, settings)
      case sort: Sort if sort.global && count > 0 && count <= MaxRows && canRunAgain(whole) =>
        follow(sort.child, sort.order.head, hasDropped = false, needsNoNulls = false)
          .filter(pays(whole, _, settings))
          .map(TopNInWaves(whole, count, _, settings))
      case _ => None
    }

  private def pays(whole: LogicalPlan, sliced: Sliced, settings: Settings): Boolean = {
    val others =
      whole.collectWithSubqueries { case leaf: LeafNode if leaf ne sliced.relation => leaf.stats.sizeInBytes }.sum
    sliced.scan.storedSize >= settings.joinFilterMinScan && others * Ratio <= sliced.scan.storedSize
  }

  /** Whether the plan stands alone, and running it twice has no effect but on the time. */
  private def canRunAgain(plan: LogicalPlan): Boolean =
    !plan.isStreaming && !plan.containsAnyPattern(CTE, OUTER_REFERENCE) && !(plan +: plan.subqueriesAll).exists(
      _.exists { node =>
        val isKnown = node match {
          case _: Project | _: Filter | _: Join | _: Aggregate | _: Window | _: WindowGroupLimit | _: Generate => true
          case _: Union | _: Expand | _: Sort | _: LocalLimit | _: GlobalLimit | _: LeafNode => true
          case _ => false
        }
        !isKnown || node.expressions.exists(each =>
          !each.deterministic || each.exists(_.isInstanceOf[UserDefinedExpression]))
      })

  /** Follows a sort key down to a scan, through the operators above which a slice of their input stays a slice. */
  private def follow(
      plan: LogicalPlan,
      order: SortOrder,
      hasDropped: Boolean,
      needsNoNulls: Boolean): Option[Sliced] = {
    def descend(child: LogicalPlan, key: Expression = order.child, drops: Boolean = true, merges: Boolean = false) = {
      val isNullFirst = order.nullOrdering == NullsFirst
      val below = SortOrder(key, order.direction, order.nullOrdering, Nil)
      if (key.references.isEmpty || !key.references.subsetOf(child.outputSet)) None
      else follow(child, below, hasDropped || drops, needsNoNulls || (merges && isNullFirst))
    }
    def keepsRanks(groups: Seq[Expression], window: Seq[SortOrder], onlyRanks: Boolean) =
      isMadeOf(order.child, groups) || (onlyRanks && window.headOption.exists { first =>
        first.child.semanticEquals(order.child) && first.direction == order.direction &&
        first.nullOrdering == order.nullOrdering
      })
    plan match {
      case project: Project => descend(project.child, replaceAlias(order.child, getAliasMap(project)), drops = false)
      case filter: Filter => descend(filter.child)
      case generate: Generate => descend(generate.child)
      case Join(left, right, _: InnerLike, _, _) => descend(left).orElse(descend(right))
      case Join(left, _, LeftOuter | LeftExistence(_), _, _) => descend(left)
      case Join(_, right, RightOuter, _, _) => descend(right)
      case aggregate: Aggregate if aggregate.groupingExpressions.nonEmpty =>
        val aliases = AttributeMap(aggregate.aggregateExpressions.collect { case each: Alias =>
          each.toAttribute -> each
        })
        val key = replaceAlias(order.child, aliases)
        if (isMadeOf(key, aggregate.groupingExpressions)) descend(aggregate.child, key)
        else extremeOf(aggregate, key, order.direction).flatMap(descend(aggregate.child, _, merges = true))
      case window: Window
          if keepsRanks(window.partitionSpec, window.orderSpec, window.windowExpressions.forall(isRank)) =>
        descend(window.child, drops = false)
      case limit: WindowGroupLimit if keepsRanks(limit.partitionSpec, limit.orderSpec, onlyRanks = true) =>
        descend(limit.child)
      case Scanned(relation, scan) if hasDropped && scan.demand == Demand.AllRows =>
        Some(Scanned.inFields(order.child, relation))
          .filter(canSliceBy)
          .map(key => Sliced(relation, scan, order.copy(child = key), needsNoNulls))
      case _ => None
    }
  }

  private def isMadeOf(key: Expression, groups: Seq[Expression]): Boolean = key match {
    case _ if groups.exists(_.semanticEquals(key)) => true
    case _: Attribute | _: AggregateExpression => false
    case _ => key.children.forall(isMadeOf(_, groups))
  }

  /** Returns the argument of a `min` or `max`, if the group's best row alone decides all of its aggregates. */
  private def extremeOf(aggregate: Aggregate, key: Expression, direction: SortDirection): Option[Expression] = {
    def rankedBy(call: AggregateExpression) = Some((call.aggregateFunction, direction)).collect {
      case (max: Max, Descending) => max.child
      case (min: Min, Ascending) => min.child
      case (max: MaxBy, Descending) => max.orderingExpr
      case (min: MinBy, Ascending) => min.orderingExpr
    }.filter(_ => call.filter.isEmpty)
    val calls = aggregate.aggregateExpressions.flatMap(_.collect { case call: AggregateExpression => call })
    Some(key)
      .collect { case call @ AggregateExpression(_: Min | _: Max, _, _, _, _) => rankedBy(call) }
      .flatten
      .filter(argument => calls.forall(rankedBy(_).exists(_.semanticEquals(argument))))
  }

  private def isRank(function: NamedExpression): Boolean = function match {
    case Alias(WindowExpression(_: RowNumber | _: Rank | _: DenseRank, _), _) => true
    case _ => false
  }

  /** The scan computes the key for rows that might never reach the sort, so it must not be able to fail. */
  private def canSliceBy(key: Expression): Boolean = {
    def isSafe(part: Expression): Boolean = part match {
      case _: TruncTimestamp | _: TruncDate | _: Year => part.children.forall(isSafe)
      case cast: Cast if Types.isTime(cast.dataType) && Types.isTime(cast.child.dataType) => isSafe(cast.child)
      case _ => Conditions.cannotFail(part)
    }
    Field.isKey(key) && !Seq(StringType, BinaryType, BooleanType).contains(key.dataType) && Monotonic.hasRange(key) &&
    isSafe(key)
  }
}
