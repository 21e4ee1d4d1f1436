package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateFunction, Count, Max, Min}
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.columnar.InMemoryRelation
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, LogicalRelation}
import org.apache.spark.sql.types.{ByteType, DataType, IntegerType, LongType, ShortType}

/** The rule `join_filter`: gives a large scan the keys of a join's small side. */
object JoinFilters extends PredicateHelper {

  /** Spark repeats its rules until the plan stays as it is. */
  private val IsDone = TreeNodeTag[Unit]("winnow_join_filters")

  /** A scan must be so many times as large as all that is read once more to build its filter. */
  private val LeastRatio = 4

  /** `probed` is in terms of the plan that it is carried down. */
  private final case class Key(probed: Expression, built: Expression)

  def apply(join: Join, settings: Settings): LogicalPlan = join match {
    case ExtractEquiJoinKeys(kind, leftKeys, rightKeys, _, _, left, right, _) if join.getTagValue(IsDone).isEmpty =>
      val dropsLeft = kind.isInstanceOf[InnerLike] || kind == LeftSemi || kind == RightOuter
      val dropsRight = kind.isInstanceOf[InnerLike] || kind == LeftSemi || kind == LeftOuter || kind == LeftAnti
      val filtered = join.copy(
        left = if (dropsLeft) filter(left, leftKeys.lazyZip(rightKeys).map(Key), right, settings) else left,
        right = if (dropsRight) filter(right, rightKeys.lazyZip(leftKeys).map(Key), left, settings) else right)
      filtered.setTagValue(IsDone, ())
      filtered
    case _ => join
  }

  private def filter(probeSide: LogicalPlan, keys: Seq[Key], buildSide: LogicalPlan, settings: Settings): LogicalPlan = {
    val usable = keys.filter(key => Field.isKey(Field.replacing(key.built)))
    lazy val cost = buildSide.collectLeaves().map(_.stats.sizeInBytes).sum

    def carry(plan: LogicalPlan, carried: Seq[Key]): LogicalPlan = {
      val own = carried.filter(key => key.probed.references.nonEmpty && key.probed.references.subsetOf(plan.outputSet))
      def inTermsOf(aliases: AttributeMap[Alias]) = own.map(key => key.copy(probed = replaceAlias(key.probed, aliases)))
      plan match {
        case _ if own.isEmpty || !plan.expressions.forall(_.deterministic) => plan
        case project: Project => project.copy(child = carry(project.child, inTermsOf(getAliasMap(project))))
        case Filter(condition, child) => withoutHostsPruning(condition, carry(child, own))
        case aggregate: Aggregate =>
          val onGroups = inTermsOf(getAliasMap(aggregate)).filter(key => aggregate.groupingExpressions.exists(_.semanticEquals(key.probed)))
          aggregate.copy(child = carry(aggregate.child, onGroups))
        case join @ Join(left, right, _: InnerLike, _, _) => join.copy(left = carry(left, own), right = carry(right, own))
        case join @ Join(left, _, LeftOuter | LeftSemi | LeftAnti, _, _) => join.copy(left = carry(left, own))
        case join @ Join(_, right, RightOuter, _, _) => join.copy(right = carry(right, own))
        case Scanned(relation, scan) if scan.demand == Demand.AllRows =>
          val fields = own.flatMap(key => fieldOf(Scanned.inFields(key.probed, relation)).map(_ -> key.built))
          val isWorthIt = fields.nonEmpty && scan.storedSize >= settings.joinFilterMinScan &&
            cost <= settings.joinFilterMaxBuild && cost * LeastRatio <= scan.storedSize && isRepeatable(buildSide)
          if (!isWorthIt) plan
          else {
            val added = new JoinFilter(fields.map(_._1), Project(fields.map(each => Alias(each._2, "key")()), buildSide))
            relation.copy(scan = scan.copy(joinFilters = scan.joinFilters :+ added))
          }
        case _ => plan
      }
    }
    carry(probeSide, usable)
  }

  /** The core compares integers of any width, and takes all NaNs and both zeros for one. */
  private def fieldOf(key: Expression): Option[Field] = key match {
    case field: Field => Option.when(Field.isKey(field))(field)
    case KnownFloatingPointNormalized(NormalizeNaNAndZero(child)) => fieldOf(child)
    case cast: Cast if isInteger(cast.child.dataType) && isInteger(cast.dataType) && Cast.canUpCast(cast.child.dataType, cast.dataType) =>
      fieldOf(cast.child)
    case _ => None
  }

  private def isInteger(of: DataType): Boolean = Seq(ByteType, ShortType, IntegerType, LongType).contains(of)

  /** Spark's own list of a join's keys would only repeat the filter. One on a partition key spares listing, and stays. */
  private def withoutHostsPruning(condition: Expression, child: LogicalPlan): LogicalPlan = {
    val kept = splitConjunctivePredicates(condition).filterNot(part =>
      (part, child) match {
        case (pruning: DynamicPruningSubquery, Scanned(relation, scan)) =>
          fieldOf(Scanned.inFields(pruning.pruningKey, relation))
            .exists(key => !scan.source.isPartitionKey(key) && scan.joinFilters.exists(_.keys.contains(key)))
        case _ => false
      })
    kept.reduceOption(And).fold(child)(Filter(_, child))
  }

  /** Whether a second run is sure to give the same rows as the join's own. */
  private def isRepeatable(plan: LogicalPlan): Boolean = !plan.exists { node =>
    val isKnown = node match {
      case _: Project | _: Filter | _: Join | _: Union | _: Aggregate | _: LocalRelation | _: Range => true
      case Scanned(_, scan) => !scan.demand.isInstanceOf[Demand.Limit]
      case files: LogicalRelation => files.relation.isInstanceOf[HadoopFsRelation]
      case cached: InMemoryRelation => cached.cacheBuilder.isCachedColumnBuffersLoaded && isRepeatable(cached.cacheBuilder.logicalPlan)
      case _ => false
    }
    !isKnown || node.isStreaming || node.expressions.exists(expression => !expression.deterministic || expression.exists {
      case _: Count | _: Min | _: Max | _: DynamicPruningSubquery => false
      case _: AggregateFunction | _: PlanExpression[_] | _: UserDefinedExpression => true
      case _ => false
    })
  }
}
