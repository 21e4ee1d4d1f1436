package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation

// Tells scans what the operators above them need. For example:
//
//   SELECT url, year(ts) AS y FROM events ORDER BY y DESC LIMIT 10
//
//   Before                            After
//   Limit 10                          Limit 10
//     Sort y DESC                       Sort y DESC
//       Project url, year(ts) AS y        Project url, year(ts) AS y
//         WinnowScan                        WinnowScan Demand: [Top 10 by year(ts) DESC]

/** Matches one of Winnow's scans, if it accepts demands. */
object Scanned {
  def unapply(plan: LogicalPlan): Option[(DataSourceV2ScanRelation, WinnowScan)] = Some(plan).collect {
    case relation: DataSourceV2ScanRelation => (relation, relation.scan)
  }.collect { case (relation, scan: WinnowScan) if scan.acceptsDemands => (relation, scan) }

  /** Rewrites an expression on a scan's output in terms of `Field`s. */
  def inFields(expression: Expression, relation: DataSourceV2ScanRelation): Expression =
    Field.replacing(expression.transform { case column: Attribute =>
      relation.output.find(_.exprId == column.exprId).get
    })
}

/**
 * Runs after Spark's own passes, and carries sort keys, group limits, aggregates and join keys down to scans. A scan gives the
 * right rows without it.
 */
object DemandWalk extends Rule[LogicalPlan] with AliasHelper {
  override def apply(plan: LogicalPlan): LogicalPlan = {
    lazy val settings = Settings.current
    val isOfInterest = plan.exists(node => node.isInstanceOf[Window] || node.isInstanceOf[DataSourceV2ScanRelation])
    if (!isOfInterest || !settings.isEnabled || Native.loaded.isLeft || Partitions.affectResult(plan)) plan
    else serve(TopNInWaves.introduce(plan, settings), settings)
  }

  def serve(plan: LogicalPlan, settings: Settings): LogicalPlan = {
    val joinFilters = new JoinFilters(settings)
    WindowLimits(markAggregated(plan), settings).transformUp {
      case limit @ LocalLimit(IntegerLiteral(count), child) => limit.copy(child = pushTopN(child, count, settings))
      case limit: WindowGroupLimit if settings.uses("group_boundary") =>
        val keys = limit.partitionSpec ++ limit.orderSpec.map(_.child)
        limit.copy(child = carry(limit.child, keys)(makeGroupDemand(limit, _, settings)))
      case aggregate: Aggregate =>
        val hinted = if (settings.uses("conditional_aggregates")) ConditionalAggregates(aggregate) else aggregate
        // Synthetic rows change the order of groups, on which a later sample of a cached frame would depend.
        val mayWeigh = settings.uses("metadata_aggregates") && (!Partitions.areCached || Partitions.areHiddenBy(hinted))
        if (mayWeigh) ScanAggregates(hinted, settings) else hinted
      case join: Join => joinFilters(join)
      case filter: Filter if !Shims.OffersScalars && settings.uses("host_hints") => joinFilters.withScalars(filter)
    }
  }

  /** Whether all of a plan's rows come from scans that already apply a top-N or a group limit. */
  def isServed(plan: LogicalPlan): Boolean = plan match {
    case _: Project | _: Union => plan.children.forall(isServed)
    case Scanned(_, scan) => scan.demand.isInstanceOf[Demand.GroupLimit] || scan.demand.isInstanceOf[Demand.TopN]
    case _ => false
  }

  /**
   * Marks the scans whose partitions an aggregate hides: see `Partitions.areHiddenBy`. It marks those in subqueries
   * too, as dynamic pruning needs its copy of a join's small side to stay equal to that side.
   */
  private def markAggregated(plan: LogicalPlan): LogicalPlan = {
    def mark(input: LogicalPlan): LogicalPlan = input match {
      case _: Project | _: Filter | _: Union | _: Expand | _: Generate => input.mapChildren(mark)
      case Scanned(relation, scan) => relation.copy(scan = scan.copy(isAggregated = true))
      case _ => input
    }
    plan.transformUpWithSubqueries {
      case aggregate: Aggregate if Partitions.areHiddenBy(aggregate) => aggregate.mapChildren(mark)
    }
  }

  private def pushTopN(plan: LogicalPlan, count: Int, settings: Settings): LogicalPlan = plan match {
    case project: Project => project.copy(child = pushTopN(project.child, count, settings))
    case sort: Sort if sort.global =>
      sort.copy(child = carry(sort.child, sort.order.map(_.child)) { keys =>
        Demand.TopN.of(replaceSortKeys(sort.order, keys).map(Some(_)), count, keepsTies = false, settings)
      })
    case _ => plan
  }

  private def makeGroupDemand(limit: WindowGroupLimit, keys: Seq[Expression], settings: Settings): Option[Demand] = {
    val (groups, rest) = keys.splitAt(limit.partitionSpec.size)
    val order = replaceSortKeys(limit.orderSpec, rest)
    val rank = limit.rankLikeFunction.mapChildren(_ => Literal(0))
    // With no groups this is a top-N, except that `dense_rank` counts distinct keys and not rows.
    if (groups.isEmpty && !rank.isInstanceOf[DenseRank])
      Demand.TopN.of(order.map(Some(_)), limit.limit, keepsTies = rank.isInstanceOf[Rank], settings)
    else Option.when(keys.forall(Field.isKey) && order.nonEmpty)(Demand.GroupLimit(groups, order, limit.limit, rank))
  }

  private def replaceSortKeys(order: Seq[SortOrder], keys: Seq[Expression]): Seq[SortOrder] =
    order.lazyZip(keys).map((old, key) => SortOrder(key, old.direction, old.nullOrdering, Nil))

  /** Follows keys down through operators that neither drop nor add rows, and gives each scan the demand on them. */
  private def carry(
      plan: LogicalPlan,
      keys: Seq[Expression])(demandOn: Seq[Expression] => Option[Demand]): LogicalPlan =
    plan match {
      case project: Project if project.projectList.forall(_.deterministic) =>
        project.copy(child = carry(project.child, keys.map(replaceAlias(_, getAliasMap(project))))(demandOn))
      case union: Union =>
        union.mapChildren { child =>
          val own = AttributeMap(union.output.zip(child.output))
          carry(child, keys.map(_.transform { case column: Attribute => own(column) }))(demandOn)
        }
      case Scanned(relation, scan) if scan.demand == Demand.AllRows || scan.demand.isInstanceOf[Demand.TopN] =>
        val inFields =
          keys.map(key => if (key.references.subsetOf(relation.outputSet)) Scanned.inFields(key, relation) else key)
        demandOn(inFields).fold(plan)(demand => relation.copy(scan = scan.copy(demand = demand)))
      case _ => plan
    }
}
