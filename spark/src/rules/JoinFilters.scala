package winnow.spark

import scala.collection.mutable

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation
import org.apache.spark.sql.types.{ByteType, DataType, IntegerType, LongType, ShortType}

/**
 * The rule `join_filter` gives a large scan the keys of a join's small side. One instance serves one plan.
 *
 * {{{
 * SELECT * FROM events JOIN flagged USING (event_id)
 *
 * Before                  After
 * Join on event_id        Join on event_id
 *   WinnowScan events       WinnowScan events JoinFilters: [(event_id)]
 *   WinnowScan flagged      WinnowScan flagged
 * }}}
 *
 * The rule `range_join_filter` does the same for a join with no equal keys, by a `RowHint` of its comparisons.
 */
final class JoinFilters(settings: Settings) extends PredicateHelper {
  import JoinFilters._

  /** A query often joins the same small side in several places. They share one `BuildSide`, so that it runs once. */
  private val buildSides = mutable.Map.empty[BuildSide, BuildSide]

  /** The sides whose jobs a scan is sure to need. */
  private val filtering = mutable.LinkedHashSet.empty[BuildSide]

  def apply(join: Join): LogicalPlan = join match {
    case _ if join.getTagValue(IsDone).nonEmpty => join
    case ExtractEquiJoinKeys(_, leftKeys, rightKeys, _, _, _, _, _) =>
      val keys = leftKeys.lazyZip(rightKeys).map(Key(_, _))
      if (settings.uses("join_filter")) filterSides(join, keys)(addFilter) else join
    case Join(_, _, _, Some(condition), _) if settings.uses("range_join_filter") =>
      filterSides(join, comparisonsIn(splitConjunctivePredicates(condition)))(addRanges)
    case _ => join
  }

  /** Gives a scan the value of a scalar subquery that is compared with its column, where Spark itself doesn't. */
  def withScalars(filter: Filter): LogicalPlan = filter.child match {
    case Scanned(relation, scan) if scan.rowHints.isEmpty && deliversEveryKey(scan) =>
      // A subquery with no row is NULL, which only `<=>` can match.
      val keys = comparisonsIn(splitConjunctivePredicates(filter.condition).filterNot(_.isInstanceOf[EqualNullSafe]))
      val hinted = (keys ++ keys.map(_.swapped)).foldLeft(scan) {
        case (so, key @ Key(probed, scalar: ScalarSubquery, _))
            if scalar.outerAttrs.isEmpty && new Rerun(scalar.plan, settings).paysFor(scan) &&
              probed.references.subsetOf(relation.outputSet) =>
          addRanges(relation, so, Seq(key.copy(built = scalar.plan.output.head)), scalar.plan)
        case (so, _) => so
      }
      filter.copy(child = relation.copy(scan = hinted))
    case _ => filter
  }

  private def comparisonsIn(conjuncts: Seq[Expression]): Seq[Key] =
    conjuncts.collect { case comparison @ BinaryComparison(left, right) =>
      Key(left, right, (probed, built) => comparison.withNewChildren(Seq(probed, built)))
    }

  private def filterSides(join: Join, offered: Seq[Key])(attach: Attach): LogicalPlan = {
    def filter(probed: LogicalPlan, built: LogicalPlan) = {
      val keys = (offered ++ offered.map(_.swapped))
        .filter(key => key.built.references.subsetOf(built.outputSet) && Field.isKey(Field.replacing(key.built)))
      val byWhole = carry(probed, keys, new Rerun(built, settings), attach)
      val sources = keys.flatMap(sourceOf(built, _)).filter(_._1 ne built)
      if (byWhole != probed) byWhole
      else
        sources.map(_._1).distinct.map(new Rerun(_, settings)).filter(_.isSelective).foldLeft(probed) {
          (plan, source) =>
            carry(plan, sources.filter(_._1 == source.plan).map(_._2), source, attach)
        }
    }
    // A side may be filtered only if the join drops its rows that have no match.
    val kind = join.joinType
    val dropsBoth = kind.isInstanceOf[InnerLike] || kind == LeftSemi
    val (dropsLeft, dropsRight) = (dropsBoth || kind == RightOuter, dropsBoth || kind == LeftOuter || kind == LeftAnti)
    val filtered = join.copy(
      left = if (dropsLeft) filter(join.left, join.right) else join.left,
      right = if (dropsRight) filter(join.right, join.left) else join.right)
    filtered.setTagValue(IsDone, ())
    filtered
  }

  /**
   * Finds the part of a side, below its joins, that a key comes from. That part has every key that the side has, and is
   * cheap to run again. Its scan has the filters of those joins, so one table's filter reaches all along a chain.
   */
  private def sourceOf(side: LogicalPlan, key: Key): Option[(LogicalPlan, Key)] = side match {
    case _ if key.built.references.isEmpty || !key.built.references.subsetOf(side.outputSet) => None
    // The key is now computed for rows that the joins would drop.
    case _ if !side.exists(_.isInstanceOf[Join]) =>
      Some(side -> key).filter(_ => Conditions.cannotFail(Field.replacing(key.built)))
    case project: Project => sourceOf(project.child, key.copy(built = replaceAlias(key.built, getAliasMap(project))))
    case filter: Filter => sourceOf(filter.child, key)
    case Join(left, right, _: InnerLike, _, _) => sourceOf(left, key).orElse(sourceOf(right, key))
    case Join(left, _, LeftOuter | LeftSemi | LeftAnti, _, _) => sourceOf(left, key)
    case Join(_, right, RightOuter, _, _) => sourceOf(right, key)
    case _ => None
  }

  /**
   * Follows keys down to scans. It passes an operator only if leaving out an input row changes no output rows but those
   * with the same keys, which the join drops anyway.
   */
  private def carry(plan: LogicalPlan, carried: Seq[Key], built: Rerun, attach: Attach): LogicalPlan = {
    val keys = carried.filter(key => key.probed.references.nonEmpty && key.probed.references.subsetOf(plan.outputSet))
    def descend(child: LogicalPlan, own: Seq[Key] = keys) = carry(child, own, built, attach)
    def unalias(aliases: AttributeMap[Alias]) = keys.map(key => key.copy(probed = replaceAlias(key.probed, aliases)))
    plan match {
      case _ if keys.isEmpty || !plan.expressions.forall(_.deterministic) => plan
      case project: Project => project.copy(child = descend(project.child, unalias(getAliasMap(project))))
      case Filter(condition, child) => dropRepeatedPruning(condition, descend(child))
      case aggregate: Aggregate =>
        val isGrouped = (key: Key) => aggregate.groupingExpressions.exists(_.semanticEquals(key.probed))
        aggregate.copy(child = descend(aggregate.child, unalias(getAliasMap(aggregate)).filter(isGrouped)))
      case join @ Join(left, right, _: InnerLike, _, _) => join.copy(left = descend(left), right = descend(right))
      case join @ Join(left, _, LeftOuter | LeftSemi | LeftAnti, _, _) => join.copy(left = descend(left))
      case join @ Join(_, right, RightOuter, _, _) => join.copy(right = descend(right))
      case Scanned(relation, scan) if deliversEveryKey(scan) && built.paysFor(scan) =>
        relation.copy(scan = attach(relation, scan, keys, built.plan))
      case _ => plan
    }
  }

  private def addFilter(relation: DataSourceV2ScanRelation, scan: WinnowScan, keys: Seq[Key], built: LogicalPlan) = {
    val (fields, values) = keys.flatMap(key => fieldOf(key.probed, relation).map(_ -> key.built)).unzip
    if (fields.isEmpty) scan
    else {
      val side = sideOf(scan, built, values)
      side.siblings = filtering += side
      scan.copy(joinFilters = scan.joinFilters :+ JoinFilter(fields, side))
    }
  }

  private def addRanges(relation: DataSourceV2ScanRelation, scan: WinnowScan, keys: Seq[Key], built: LogicalPlan) = {
    val usable = keys.map(key => key.copy(probed = inFields(key.probed, relation))).filter { key =>
      Field.isKey(key.probed) && Conditions.cannotFail(key.probed) && Monotonic.hasRange(key.probed)
    }
    val tests = usable.zipWithIndex.map { case (key, place) =>
      key.compare(key.probed, BoundReference(place, key.built.dataType, nullable = true))
    }
    tests.reduceOption(And).fold(scan) { condition =>
      scan.copy(rowHints = scan.rowHints :+ RowHint(condition, sideOf(scan, built, usable.map(_.built))))
    }
  }

  private def sideOf(scan: WinnowScan, built: LogicalPlan, keys: Seq[Expression]): BuildSide = {
    val side = new BuildSide(scan.source.session, built, BindReferences.bindReferences(keys, built.output))
    buildSides.getOrElseUpdate(side, side)
  }

  /**
   * Removes Spark's dynamic pruning on a key that has a join filter, which it would only repeat. Pruning on a partition
   * key stays, as it spares listing files.
   */
  private def dropRepeatedPruning(condition: Expression, child: LogicalPlan): LogicalPlan = {
    def isRepeated(part: Expression) = (part, child) match {
      case (pruning: DynamicPruningSubquery, Scanned(relation, scan)) =>
        val filtered = scan.joinFilters.flatMap(_.keys).filterNot(scan.source.isPartitionKey)
        fieldOf(pruning.pruningKey, relation).exists(filtered.contains)
      case _ => false
    }
    val parts = splitConjunctivePredicates(condition)
    if (!parts.exists(isRepeated)) Filter(condition, child)
    else parts.filterNot(isRepeated).reduceOption(And).fold(child)(Filter(_, child))
  }
}

private object JoinFilters {

  /** Marks a join that has been handled, as Spark repeats its rules until the plan stops changing. */
  private val IsDone = TreeNodeTag[Unit]("winnow_join_filters")

  /** The two sides of a join key. `probed` is rewritten for each operator that it is carried through. */
  private final case class Key(
      probed: Expression,
      built: Expression,
      compare: (Expression, Expression) => Expression = EqualTo) {
    def swapped: Key = Key(built, probed, (a, b) => compare(b, a))
  }

  private type Attach = (DataSourceV2ScanRelation, WinnowScan, Seq[Key], LogicalPlan) => WinnowScan

  /**
   * Returns the field that a key reads. It looks through widening casts and normalized floats, as the core compares
   * integers of any width, and treats all NaNs as equal and both zeros as equal.
   */
  private def fieldOf(key: Expression, relation: DataSourceV2ScanRelation): Option[Field] = key match {
    case KnownFloatingPointNormalized(NormalizeNaNAndZero(child)) => fieldOf(child, relation)
    case cast: Cast if widensInteger(cast.child.dataType, cast.dataType) => fieldOf(cast.child, relation)
    case _ => Some(inFields(key, relation)).collect { case field: Field if Field.isKey(field) => field }
  }

  /** Under an aggregate, a scan's columns are the fields that the aggregate uses, and then the weight. */
  private def inFields(key: Expression, relation: DataSourceV2ScanRelation): Expression =
    (key, Scanned.unapply(relation).map(_._2.demand)) match {
      case (column: Attribute, Some(demand: Demand.Aggregates)) =>
        demand.inputs.lift(relation.output.indexWhere(_.exprId == column.exprId)).getOrElse(key)
      case _ => Scanned.inFields(key, relation)
    }

  private def deliversEveryKey(scan: WinnowScan): Boolean =
    scan.demand == Demand.AllRows || scan.demand.isInstanceOf[Demand.Aggregates]

  private def widensInteger(from: DataType, to: DataType): Boolean =
    Seq(ByteType, ShortType, IntegerType, LongType).dropWhile(_ != from).contains(to)
}
