package winnow.spark

import java.util.OptionalLong

import org.apache.spark.sql.catalyst.expressions.{Expression, InSet}
import org.apache.spark.sql.catalyst.util.QuotingUtils
import org.apache.spark.sql.connector.expressions.{Expressions, NamedReference}
import org.apache.spark.sql.connector.metric.{CustomMetric, CustomTaskMetric}
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.types.{LongType, StructField, StructType}

/**
 * A scan, and all that is demanded of it. Nothing is read, and no job is run, until Spark asks for its partitions.
 *
 * @param partitionFilters
 *   what all the filters above it imply of the partition keys, whether it has taken them or not
 * @param isAggregated
 *   whether an aggregate above it makes its partitions irrelevant: see `Partitions.areHiddenBy`
 */
final case class WinnowScan(
    source: Source,
    columns: StructType,
    filters: Seq[Expression],
    partitionFilters: Seq[Expression],
    hints: Seq[Expression],
    demand: Demand,
    joinFilters: Seq[JoinFilter],
    runtimeColumns: Seq[String],
    settings: Settings,
    isAggregated: Boolean = false,
    rowHints: Seq[RowHint] = Nil)
    extends Batch
    with SupportsReportStatistics
    with RuntimeFiltering {

  /**
   * Spark gives these just before it asks for partitions. They are kept for each thread, as one scan may stand in
   * several places of a plan.
   */
  private val runtimeFilters = ThreadLocal.withInitial[Seq[Expression]](() => Nil)
  @volatile private var planningCounters = Counters.Zero

  private def output: Seq[Field] = demand match {
    case aggregates: Demand.Aggregates => aggregates.inputs
    case _ => Field.all(columns)
  }

  private lazy val obstacle: Option[String] = source match {
    case parquet: ParquetSource => parquet.obstacle((output ++ filters.flatMap(Field.in)).map(_.dataType), settings)
    case _ => None
  }

  /** Whether a filter uses only partition keys of Parquet files, so that Spark's own listing applies it. */
  private def isForListing(filter: Expression) =
    source.isInstanceOf[ParquetSource] && Field.in(filter).nonEmpty && Field.in(filter).forall(source.isPartitionKey)

  private def list(runtime: Seq[Expression]): IndexedSeq[DataFile] = source match {
    case parquet: ParquetSource => parquet.files(partitionFilters ++ runtime.filter(isForListing))
    case _ => Vector.empty
  }

  private lazy val listed = list(Nil)

  /** Estimates the bytes of all the scan's files. */
  lazy val storedSize: BigInt = source match {
    case table: SnapshotSource if filters.isEmpty || table.isSystemTable => table.estimatedSize
    // The connectors count only the files that the filters leave, so that a part of a large table can be broadcast.
    case table: SnapshotSource =>
      val planner = plannerFor(Demand.AllRows)
      val left = planner.surveyOnDriver().map(_.piece)
      val byCount = table.estimatedSize * left.size / planner.counters.values("files_total").max(1)
      table.estimatedSize.min(byCount.max(left.map(_.bytes).sum))
    case parquet: ParquetSource if partitionFilters.isEmpty => parquet.relation.sizeInBytes
    case _ => (listed.map(_.size).sum * source.session.sessionState.conf.fileCompressionFactor).toLong
  }

  /** Estimates the bytes of the columns that the scan delivers. As in Spark, a row has 8 bytes of overhead. */
  def usedSize: BigInt = storedSize * (8 + readSchema().defaultSize) / (8 + source.schema.defaultSize)

  def acceptsDemands: Boolean = !source.isSystemTable && obstacle.isEmpty

  override def readSchema(): StructType = demand match {
    case _: Demand.Aggregates =>
      StructType(output.map(field => StructField(field.toString, field.dataType))).add("weight", LongType)
    case _ => columns
  }

  override def description(): String = {
    val parts = Seq(
      "Filters" -> (filters ++ hints),
      "Demand" -> Seq(demand).filter(_ != Demand.AllRows),
      "JoinFilters" -> joinFilters.map(_.keys.mkString("(", ", ", ")")),
      "RowHints" -> rowHints.map(_.condition),
      "LeftToSpark" -> obstacle.toSeq)
    "WinnowScan" + parts.collect {
      case (name, items) if items.nonEmpty => s" $name: ${items.mkString("[", ", ", "]")}"
    }.mkString
  }

  /** Estimates as Spark does for its own reader, so that Spark plans the same joins. */
  override def estimateStatistics(): Statistics = new Statistics {
    override def numRows(): OptionalLong = OptionalLong.empty
    override def sizeInBytes(): OptionalLong = OptionalLong.of(usedSize.max(1).min(Long.MaxValue).toLong)
  }

  override def filterAttributes(): Array[NamedReference] = {
    val usable = runtimeColumns.filter(name => demand == Demand.AllRows && Types.isOrdered(columns(name).dataType))
    usable.map(name => Expressions.column(QuotingUtils.quoteIdentifier(name))).toArray
  }

  override protected def filterAtRunTime(offered: Seq[Expression]): Unit =
    runtimeFilters.set(offered.filter(isUsefulAtRunTime))

  private def isUsefulAtRunTime(filter: Expression) = Field.isEvaluable(filter) &&
    (isForListing(filter) || (settings.uses("host_hints") && WinnowScan.suitsTasks(filter)))

  /** Returns the scan with one more filter, which it applies exactly. */
  def filtered(filter: Expression): WinnowScan =
    copy(filters = filters :+ filter, partitionFilters = partitionFilters ++ Some(filter).filter(isForListing))

  /** Returns a planner for another demand, with no join filters. */
  def plannerFor(other: Demand): Planner =
    new Planner(source, Query(output, filters.filterNot(isForListing), Nil, other), Nil, listed, isAggregated, settings)

  override def toBatch: Batch = this

  override def columnarSupportMode(): Scan.ColumnarSupportMode =
    if (obstacle.isEmpty || output.forall(field => Types.isReadable(field.dataType))) Scan.ColumnarSupportMode.SUPPORTED
    else Scan.ColumnarSupportMode.UNSUPPORTED

  override def planInputPartitions(): Array[InputPartition] = {
    val runtime = runtimeFilters.get() ++ rowHints.flatMap(_.evaluate())
    runtimeFilters.remove()
    val query = Query(output, filters.filterNot(isForListing), (hints ++ runtime).filterNot(isForListing), demand)
    val files = if ((hints ++ runtime).exists(isForListing)) list(hints ++ runtime) else listed
    val planner = new Planner(source, query, joinFilters, files, isAggregated, settings)
    val partitions = if (obstacle.isEmpty) planner.plan() else planner.leaveToSpark()
    planningCounters = planner.counters
    partitions.toArray
  }

  override def createReaderFactory(): PartitionReaderFactory =
    new Readers(columnarSupportMode() == Scan.ColumnarSupportMode.SUPPORTED)

  override def supportedCustomMetrics(): Array[CustomMetric] = Counters.metrics
  override def reportDriverMetrics(): Array[CustomTaskMetric] = planningCounters.asMetrics
}

object WinnowScan {

  /** A hint with a longer IN list is dropped. It might skip more, but it would be sent along with every task. */
  private val MaxListedValues = 10000

  private def suitsTasks(hint: Expression): Boolean = Conditions.cannotFail(hint) && !hint.exists {
    case InSet(_, values) => values.size > MaxListedValues
    case _ => false
  }
}
