package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.catalyst.plans.logical._

/**
 * The rule `window_limit`: a LIMIT outside a window needs only the first rows of each partition.
 *
 * {{{
 * SELECT *, rank() OVER (PARTITION BY country ORDER BY ts) FROM events LIMIT 100
 *
 * Before               After
 * Limit 100            Limit 100
 *   Window rank()        Window rank()
 *     Scan events          WindowGroupLimit 100 of each country, by ts
 *                            Scan events
 * }}}
 */
object WindowLimits extends AliasHelper {
  def apply(plan: LogicalPlan, settings: Settings): LogicalPlan = plan.transformDown {
    case limit @ LocalLimit(IntegerLiteral(count), child)
        if settings.uses("window_limit") && count > 0 && count <= settings.groupLimitThreshold =>
      limit.copy(child = pushLimit(child, count, Nil))
  }

  /** Looks for a window below a limit. `outer` is the ORDER BY between the two, if there is one. */
  private def pushLimit(plan: LogicalPlan, count: Int, outer: Seq[SortOrder]): LogicalPlan = plan match {
    case project: Project if project.projectList.forall(_.deterministic) =>
      val aliases = getAliasMap(project)
      project.copy(child =
        pushLimit(project.child, count, outer.map(key => key.copy(child = replaceAlias(key.child, aliases)))))
    case sort: Sort if sort.global && outer.isEmpty => sort.copy(child = pushLimit(sort.child, count, sort.order))
    case window: Window if isWorthIt(window, count) && agrees(outer, window.orderSpec, window) =>
      val needs = window.windowExpressions.map(needsPeers)
      if (needs.contains(None)) window
      else {
        val rank = if (needs.contains(Some(true))) Rank(window.orderSpec.map(_.child)) else RowNumber()
        window.copy(child = WindowGroupLimit(window.partitionSpec, window.orderSpec, rank, count, window.child))
      }
    case _ => plan
  }

  private def isWorthIt(window: Window, count: Int): Boolean =
    !window.child.isInstanceOf[WindowGroupLimit] && !window.child.maxRows.exists(_ <= count) &&
      window.orderSpec.exists(!_.child.foldable) && window.expressions.forall(_.deterministic)

  /** Whether the rows that come first in a partition by the window's order also come first by the `outer` order. */
  private def agrees(outer: Seq[SortOrder], order: Seq[SortOrder], window: Window): Boolean = outer match {
    case key +: rest if window.partitionSpec.exists(_.semanticEquals(key.child)) => agrees(rest, order, window)
    case key +: rest if order.headOption.exists(isSameKey(key, _)) => agrees(rest, order.tail, window)
    case Seq(key) => key.direction == Ascending && window.windowExpressions.exists {
        case named @ Alias(WindowExpression(_: RowNumber | _: Rank | _: DenseRank, _), _) =>
          named.toAttribute.semanticEquals(key.child)
        case _ => false
      }
    case _ => outer.isEmpty
  }

  private def isSameKey(a: SortOrder, b: SortOrder): Boolean =
    a.child.semanticEquals(b.child) && a.direction == b.direction && a.nullOrdering == b.nullOrdering

  /**
   * Returns whether a window function needs the current row's peers, which are the rows that tie with it. Returns
   * `None` if the function may look past them, as no limit is safe then.
   */
  private def needsPeers(function: NamedExpression): Option[Boolean] = Some(function).collect {
    case Alias(WindowExpression(_: RowNumber | _: Rank | _: DenseRank, _), _) => Some(false)
    case Alias(WindowExpression(_: AggregateExpression | _: OffsetWindowFunction, spec), _) =>
      Some(spec.frameSpecification).collect {
        case SpecifiedWindowFrame(RowFrame, _, CurrentRow) => false
        case SpecifiedWindowFrame(RowFrame, _, IntegerLiteral(end)) if end <= 0 => false
        case SpecifiedWindowFrame(RangeFrame, _, CurrentRow) => true
      }
  }.flatten
}
