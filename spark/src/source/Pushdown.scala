package winnow.spark

import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.connector.{expressions => v2}
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.internal.connector.SupportsPushDownCatalystFilters
import org.apache.spark.sql.types.StructType

/**
 * What `Takeover` has seen of the plan around a scan, and Spark won't tell it.
 *
 * @param inSubqueryFilters
 *   the columns of the filters that Spark holds back for their subqueries, if they are known
 * @param mayPruneOthers
 *   whether the scan is a join's small side. Spark prunes the other side by it only if a filter stays above it.
 * @param showsPartitions
 *   see `Partitions.affectResult`. Spark would offer a top-N even from above a `rand`, which must see every row.
 */
final case class Surroundings(
    inSubqueryFilters: Option[Set[String]] = None,
    mayPruneOthers: Boolean = false,
    showsPartitions: Boolean = false)

/**
 * Takes the pushdowns that Spark offers a source, and builds the `WinnowScan`. The scan applies the filters that it
 * takes exactly. Limits and top-Ns are partial, and Spark finishes them.
 */
final class Pushdown(source: Source, surroundings: Surroundings)
    extends SupportsPushDownCatalystFilters
    with SupportsPushDownRequiredColumns
    with SupportsPushDownLimit
    with SupportsPushDownTopN
    with PredicateHelper {

  private val settings = Settings.current

  /** Whether a filter has been left to Spark. It may be what keeps a later filter from raising an error. */
  private var isGuarded = surroundings.inSubqueryFilters.exists(_.nonEmpty)
  private var columns = source.schema
  private var filters = Vector.empty[Expression]
  private var forListing = Seq.empty[Expression]
  private var hints = Seq.empty[Expression]
  private var demand: Demand = Demand.AllRows

  override def pushFilters(offered: Seq[Expression]): Seq[Expression] =
    if (source.isSystemTable) {
      hints = offered.map(Field.replacing).filter(filter => Field.isEvaluable(filter) && Conditions.cannotFail(filter))
      offered
    } else {
      forListing ++= offered.flatMap(derivePartitionFilter)
      offered.filter(filter => !take(Field.replacing(filter)) || surroundings.mayPruneOthers)
    }

  /** Returns what a filter implies of the partition keys. Spark lists files by that, and sizes its tasks by them. */
  private def derivePartitionFilter(filter: Expression): Option[Expression] = {
    val keys = filter.references.filter(column => source.partitionSchema.fieldNames.contains(column.name))
    Option
      .when(filter.deterministic)(filter)
      .flatMap(extractPredicatesWithinOutputSet(_, keys))
      .filter(implied => implied.references.nonEmpty && !implied.exists(_.isInstanceOf[PythonUDF]))
      .map(Field.replacing)
  }

  private def take(filter: Expression): Boolean = {
    val isOnPartitions = Field.in(filter).forall(source.isPartitionKey) // Spark too applies those first.
    val isTaken = Field.isEvaluable(filter) && (!isGuarded || isOnPartitions || Conditions.cannotFail(filter))
    if (isTaken) filters :+= filter else isGuarded = true
    isTaken
  }

  /** Reports none, as the scan's description already shows its filters. */
  override def pushedFilters: Array[v2.filter.Predicate] = Array.empty

  /** A struct stays whole if a filter looks into it, or if it is a table format's, whose fields go by their ids. */
  override def pruneColumns(required: StructType): Unit = {
    val filtered = filters.flatMap(Field.in).map(_.path.head).toSet
    val staysWhole = (name: String) => filtered(name) || source.isInstanceOf[SnapshotSource]
    columns = StructType(required.map(column => if (staysWhole(column.name)) source.schema(column.name) else column))
  }

  override def isPartiallyPushed: Boolean = true

  override def pushLimit(count: Int): Boolean = accept(Option.when(count > 0)(Demand.Limit(count)))

  override def pushTopN(order: Array[v2.SortOrder], count: Int): Boolean = {
    val keys = order.toSeq.map { key =>
      val direction = if (key.direction == v2.SortDirection.ASCENDING) Ascending else Descending
      val nulls = if (key.nullOrdering == v2.NullOrdering.NULLS_FIRST) NullsFirst else NullsLast
      toCatalyst(key.expression).map(SortOrder(_, direction, nulls, Nil))
    }
    accept(Demand.TopN.of(keys, count, keepsTies = false, settings))
  }

  /** Offering every column for runtime filters would have Spark plan dynamic pruning for each key of each join. */
  override def build(): WinnowScan = {
    val wanted = surroundings.inSubqueryFilters.fold(columns.fieldNames.toSet)(_ ++ source.partitionSchema.fieldNames)
    val runtimeColumns = columns.map(_.name).filter(wanted)
    WinnowScan(source, columns, filters, forListing, hints, demand, Nil, runtimeColumns, settings)
  }

  private def accept(offered: Option[Demand]): Boolean = {
    val accepted =
      offered.filter(_ => !source.isSystemTable && !surroundings.showsPartitions && demand == Demand.AllRows)
    accepted.foreach(demand = _)
    accepted.nonEmpty
  }

  /** Converts only arithmetic and casts, which are sure to come back unchanged. `DemandWalk` brings other keys. */
  private def toCatalyst(expression: v2.Expression): Option[Expression] = V2ExpressionUtils
    .toCatalyst(expression)
    .map(_.transformUp {
      case column @ UnresolvedAttribute(path) =>
        Field.find(source.schema, path).getOrElse(column)
      case cast: Cast => cast.withTimeZone(settings.zone.getId)
    })
    .filterNot(_.exists {
      case _: Field | _: Literal | _: Add | _: Subtract | _: Multiply | _: Cast => false
      case _ => true
    })
    .filter(_.resolved)
}
