package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation

/** Matches a scan that can be told what is needed of it. */
object Scanned {
  def unapply(plan: LogicalPlan): Option[(DataSourceV2ScanRelation, WinnowScan)] = Some(plan).collect {
    case relation: DataSourceV2ScanRelation => (relation, relation.scan)
  }.collect { case (relation, scan: WinnowScan) if scan.acceptsDemands => (relation, scan) }

  def inFields(expression: Expression, relation: DataSourceV2ScanRelation): Expression =
    Field.replacing(expression.transform { case column: Attribute =>
      relation.output.find(_.exprId == column.exprId).get
    })
}

/** After Spark's own passes, carries sort keys, group limits and join keys down to scans. They are right without it. */
object DemandWalk extends Rule[LogicalPlan] with AliasHelper {
  override def apply(plan: LogicalPlan): LogicalPlan = {
    lazy val settings = Settings.current
    lazy val joinFilters = new JoinFilters(settings)
    val isOfInterest = plan.exists(node => node.isInstanceOf[Window] || node.isInstanceOf[DataSourceV2ScanRelation])
    if (!isOfInterest || !settings.isEnabled || Native.loaded.isLeft || Partitions.areShown(plan)) plan
    else
      WindowLimits(markAggregated(plan), settings).transformUp {
        case limit @ LocalLimit(IntegerLiteral(count), child) => limit.copy(child = underLimit(child, count, settings))
        case limit: WindowGroupLimit if settings.uses("group_boundary") =>
          val keys = limit.partitionSpec ++ limit.orderSpec.map(_.child)
          limit.copy(child = carry(limit.child, keys)(ofGroups(limit, _, settings)))
        case join: Join if settings.uses("join_filter") => joinFilters(join)
      }
  }

  /** Whether all of a plan's rows come from scans that keep to a demand. */
  def isServed(plan: LogicalPlan): Boolean = plan match {
    case _: Project | _: Union => plan.children.forall(isServed)
    case Scanned(_, scan) => scan.demand.isInstanceOf[Demand.GroupLimit] || scan.demand.isInstanceOf[Demand.TopN]
    case _ => false
  }

  /** In subqueries too, as dynamic pruning needs its copy of a join's small side to stay equal to that side. */
  private def markAggregated(plan: LogicalPlan): LogicalPlan = {
    def mark(input: LogicalPlan): LogicalPlan = input match {
      case _: Project | _: Filter | _: Union | _: Expand | _: Generate => input.mapChildren(mark)
      case Scanned(relation, scan) => relation.copy(scan = scan.copy(isAggregated = true))
      case _ => input
    }
    plan.transformUpWithSubqueries {
      case aggregate: Aggregate if Partitions.areErasedBy(aggregate) => aggregate.mapChildren(mark)
    }
  }

  private def underLimit(plan: LogicalPlan, count: Int, settings: Settings): LogicalPlan = plan match {
    case project: Project => project.copy(child = underLimit(project.child, count, settings))
    case sort: Sort if sort.global =>
      sort.copy(child = carry(sort.child, sort.order.map(_.child)) { keys =>
        Demand.TopN.of(ordered(sort.order, keys).map(Some(_)), count, keepsTies = false, settings)
      })
    case _ => plan
  }

  private def ofGroups(limit: WindowGroupLimit, keys: Seq[Expression], settings: Settings): Option[Demand] = {
    val (groups, rest) = keys.splitAt(limit.partitionSpec.size)
    val order = ordered(limit.orderSpec, rest)
    val rank = limit.rankLikeFunction.mapChildren(_ => Literal(0))
    if (groups.isEmpty && !rank.isInstanceOf[DenseRank])
      Demand.TopN.of(order.map(Some(_)), limit.limit, keepsTies = rank.isInstanceOf[Rank], settings)
    else Option.when(keys.forall(Field.isKey) && order.nonEmpty)(Demand.GroupLimit(groups, order, limit.limit, rank))
  }

  private def ordered(order: Seq[SortOrder], keys: Seq[Expression]): Seq[SortOrder] =
    order.lazyZip(keys).map((old, key) => SortOrder(key, old.direction, old.nullOrdering, Nil))

  /** Follows keys through the operators that neither drop nor add a row. */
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
