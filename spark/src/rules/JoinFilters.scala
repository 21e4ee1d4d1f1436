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
 */
final class JoinFilters(settings: Settings) extends PredicateHelper {
  import JoinFilters._

  /** A query often joins the same small side in several places. They share one `BuildSide`, so that it runs once. */
  private val buildSides = mutable.Map.empty[BuildSide, BuildSide]

  def apply(join: Join): LogicalPlan = join match {
    case ExtractEquiJoinKeys(kind, leftKeys, rightKeys, _, _, left, right, _) if join.getTagValue(IsDone).isEmpty =>
      def filter(probed: LogicalPlan, keys: Seq[Key], built: LogicalPlan) =
        carry(probed, keys.filter(key => Field.isKey(Field.replacing(key.built))), new Rerun(built, settings))
      // A side may be filtered only if the join drops its rows that have no match.
      val dropsBoth = kind.isInstanceOf[InnerLike] || kind == LeftSemi
      val (dropsLeft, dropsRight) =
        (dropsBoth || kind == RightOuter, dropsBoth || kind == LeftOuter || kind == LeftAnti)
      val newLeft = if (dropsLeft) filter(left, leftKeys.lazyZip(rightKeys).map(Key), right) else left
      val newRight = if (dropsRight) filter(right, rightKeys.lazyZip(leftKeys).map(Key), left) else right
      val filtered = join.copy(left = newLeft, right = newRight)
      filtered.setTagValue(IsDone, ())
      filtered
    case _ => join
  }

  /**
   * Follows keys down to scans. It passes an operator only if leaving out an input row changes no output rows but those
   * with the same keys, which the join drops anyway.
   */
  private def carry(plan: LogicalPlan, carried: Seq[Key], built: Rerun): LogicalPlan = {
    val keys = carried.filter(key => key.probed.references.nonEmpty && key.probed.references.subsetOf(plan.outputSet))
    def descend(child: LogicalPlan, own: Seq[Key] = keys) = carry(child, own, built)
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
        relation.copy(scan = scan.copy(joinFilters = scan.joinFilters ++ makeFilter(relation, scan, keys, built.plan)))
      case _ => plan
    }
  }

  private def makeFilter(relation: DataSourceV2ScanRelation, scan: WinnowScan, keys: Seq[Key], built: LogicalPlan) = {
    val (fields, values) = keys.flatMap(key => fieldOf(key.probed, relation).map(_ -> key.built)).unzip
    Option.when(fields.nonEmpty) {
      val side = new BuildSide(scan.source.session, built, BindReferences.bindReferences(values, built.output))
      JoinFilter(fields, buildSides.getOrElseUpdate(side, side))
    }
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
  private final case class Key(probed: Expression, built: Expression)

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
  private def inFields(key: Expression, relation: DataSourceV2ScanRelation): Expression = (key, relation) match {
    case (column: Attribute, Scanned(_, WinnowScan(_, _, _, _, _, demand: Demand.Aggregates, _, _, _, _))) =>
      demand.inputs.lift(relation.output.indexWhere(_.exprId == column.exprId)).getOrElse(key)
    case _ => Scanned.inFields(key, relation)
  }

  private def deliversEveryKey(scan: WinnowScan): Boolean =
    scan.demand == Demand.AllRows || scan.demand.isInstanceOf[Demand.Aggregates]

  private def widensInteger(from: DataType, to: DataType): Boolean =
    Seq(ByteType, ShortType, IntegerType, LongType).dropWhile(_ != from).contains(to)
}
