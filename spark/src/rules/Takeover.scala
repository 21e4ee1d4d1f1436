package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.planning.PhysicalOperation
import org.apache.spark.sql.catalyst.plans.logical.{Join, LocalRelation, LogicalPlan}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.sql.util.CaseInsensitiveStringMap

/**
 * Replaces Spark's Parquet scans with Winnow's source, just before Spark offers sources their pushdowns. Spark then
 * turns the new relation into a `WinnowScan`, through `Pushdown`.
 *
 * {{{
 * SELECT * FROM parquet.`events` WHERE status = 500
 *
 * Before                         After
 * Filter status = 500            Filter status = 500
 *   LogicalRelation (Parquet)      DataSourceV2Relation (ParquetTable)
 * }}}
 */
object Takeover extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = {
    val showsPartitions = Partitions.affectResult(plan)
    val unnamed = restoreSparksScans(plan, source => showsPartitions || Partitions.areCached || isOnlyForSpark(source))
    if (Partitions.needSparksScans(unnamed)) unnamed else takeOver(unnamed, showsPartitions)
  }

  private def isOnlyForSpark(source: ParquetSource): Boolean = source.ignoresBadFiles || source.readsArchives

  /**
   * Turns Parquet that was loaded with `format("winnow")` back into Spark's own scans, where `applies` holds. They are
   * then taken over, or not, like any other.
   */
  private def restoreSparksScans(plan: LogicalPlan, applies: ParquetSource => Boolean): LogicalPlan = plan.transformUp {
    case named: DataSourceV2Relation =>
      named.table match {
        case ParquetTable(source, _) if applies(source) =>
          LogicalRelation(source.relation, isStreaming = false).copy(output = named.output)
        case _ => named
      }
  }

  private def takeOver(plan: LogicalPlan, showsPartitions: Boolean): LogicalPlan = {
    lazy val settings = Settings.current // It is lazy, so that a bad setting can't fail the SET that mends it.
    if (!plan.exists(_.isInstanceOf[LogicalRelation]) || !settings.isEnabled || asksForSplits(plan)) plan
    else {
      plan.transformDown { case whole @ PhysicalOperation(projections, filters, scan: LogicalRelation) =>
        val used = scan.output.filter(AttributeSet(projections ++ filters).contains)
        sourceOf(scan).filter(_.obstacle(used.map(_.dataType), settings).isEmpty).fold(whole) { source =>
          val table = ParquetTable(source, surroundingsOf(scan, filters, plan).copy(showsPartitions = showsPartitions))
          val relation = DataSourceV2Relation(table, scan.output, None, None, CaseInsensitiveStringMap.empty)
          whole.transformUp { case _: LogicalRelation => relation }
        }
      }
    }
  }

  def surroundingsOf(scan: LogicalPlan, filters: Seq[Expression], plan: LogicalPlan): Surroundings = {
    val inSubqueryFilters = scan.output.filter(AttributeSet(filters.filter(SubqueryExpression.hasSubquery)).contains)
    Surroundings(Some(inSubqueryFilters.map(_.name).toSet), mayBeSmallSide(scan, plan))
  }

  private def mayBeSmallSide(scan: LogicalPlan, plan: LogicalPlan): Boolean = {
    val joined =
      plan.collectFirst { case join: Join if join.exists(_ eq scan) => join }.toSeq.flatMap(_.collectLeaves())
    // Other sources have no statistics yet.
    joined.filterNot(other => (other eq scan) || other.isInstanceOf[LocalRelation]).exists { other =>
      !Seq(scan, other).forall(_.isInstanceOf[LogicalRelation]) || scan.stats.sizeInBytes < other.stats.sizeInBytes
    }
  }

  private def sourceOf(scan: LogicalRelation): Option[ParquetSource] = Some(scan.relation)
    .collect { case files: HadoopFsRelation if isPlainParquet(files) => ParquetSource(files) }
    .filterNot { source =>
      val hasMetadataColumn = scan.output.map(_.name) != source.schema.map(_.name)
      val hasBetterStatistics = conf.cboEnabled && scan.catalogTable.exists(_.stats.nonEmpty)
      scan.isStreaming || hasMetadataColumn || hasBetterStatistics || isOnlyForSpark(source)
    }

  /** Delta and the like bring their own file format or index. Bucketed tables stay too, as buckets spare a shuffle. */
  private def isPlainParquet(files: HadoopFsRelation): Boolean =
    files.fileFormat.getClass == classOf[ParquetFileFormat] && files.bucketSpec.isEmpty &&
      (files.location.isInstanceOf[PartitioningAwareFileIndex] || files.location.isInstanceOf[CatalogFileIndex])

  private def asksForSplits(plan: LogicalPlan): Boolean = plan.exists(_.expressions.exists(_.exists {
    case _: InputFileBlockStart | _: InputFileBlockLength => true
    case _ => false
  }))
}
