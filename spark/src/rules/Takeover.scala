package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.planning.PhysicalOperation
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.sql.util.CaseInsensitiveStringMap

/** Puts Winnow's source in the place of Spark's Parquet scans, just before Spark offers sources their pushdowns. */
object Takeover extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = {
    val settings = Settings.current
    if (!settings.isEnabled || asksForSplits(plan)) plan
    else
      plan.transformDown { case whole @ PhysicalOperation(projections, filters, scan: LogicalRelation) =>
        val used = scan.output.filter(AttributeSet(projections ++ filters).contains)
        sourceOf(scan).filter(_.obstacle(DataTypeUtils.fromAttributes(used), settings).isEmpty).fold(whole) { source =>
          val table = ParquetTable(source, isGuarded = filters.exists(SubqueryExpression.hasSubquery))
          val relation = DataSourceV2Relation(table, scan.output, None, None, CaseInsensitiveStringMap.empty)
          whole.transformUp { case _: LogicalRelation => relation }
        }
      }
  }

  private def sourceOf(scan: LogicalRelation): Option[ParquetSource] = Some(scan.relation)
    .collect { case files: HadoopFsRelation if isPlainParquet(files) => ParquetSource(files) }
    .filterNot { source =>
      val hasMetadataColumn = scan.output.map(_.name) != source.schema.map(_.name)
      val hasBetterStatistics = conf.cboEnabled && scan.catalogTable.exists(_.stats.nonEmpty)
      scan.isStreaming || hasMetadataColumn || hasBetterStatistics || source.ignoresBadFiles
    }

  /** Delta and its kin bring a format or an index of their own, and buckets spare a shuffle. */
  private def isPlainParquet(files: HadoopFsRelation): Boolean =
    files.fileFormat.getClass == classOf[ParquetFileFormat] && files.bucketSpec.isEmpty &&
      (files.location.isInstanceOf[PartitioningAwareFileIndex] || files.location.isInstanceOf[CatalogFileIndex])

  private def asksForSplits(plan: LogicalPlan): Boolean = plan.exists(_.expressions.exists(_.exists {
    case _: InputFileBlockStart | _: InputFileBlockLength => true
    case _ => false
  }))
}
