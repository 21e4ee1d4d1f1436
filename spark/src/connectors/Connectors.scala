package winnow.spark

import java.util

import scala.collection.mutable
import scala.jdk.CollectionConverters._

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.catalyst.QueryPlanningTracker
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, LogicalRelation}
import org.apache.spark.sql.execution.datasources.parquet.ParquetOptions
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation

/** A scan by a table format's own connector. */
sealed trait ConnectorScan {

  /** Asks the connector for the table's place, snapshot and credentials, and opens that, or says why it can't. */
  def open(session: SparkSession): Either[String, SnapshotSource]

  protected def unless(checks: (Boolean, String)*): Either[String, Unit] =
    checks.collectFirst { case (true, reason) => reason }.toLeft(())

  protected def noTable(formats: String) = s"Winnow finds no $formats table there"
}

object ConnectorScan {
  def unapply(plan: LogicalPlan): Option[ConnectorScan] = plan match {
    case scan: DataSourceV2Relation if scan.table.getClass.getName == "org.apache.iceberg.spark.source.SparkTable" =>
      Some(new IcebergScan(scan))
    case scan: LogicalRelation => Some(scan.relation).collect {
        case files: HadoopFsRelation if files.location.getClass.getName.startsWith("org.apache.spark.sql.delta.") =>
          new DeltaScan(files)
      }
    case _ => None
  }
}

private final class IcebergScan(relation: DataSourceV2Relation) extends ConnectorScan {

  /** The connector has used these to choose the table and its snapshot. Others may change what it reads. */
  private val Resolved = Set("path", "branch", "versionasof", "timestampasof")

  override def open(session: SparkSession): Either[String, SnapshotSource] = {
    val loaded = new Foreign(relation.table)
    val (table, snapshot) = (loaded("table"), loaded("snapshotId"))
    val option = relation.options.keySet.asScala.find(!Resolved(_))
    val isOfRows = Class.forName(
      "org.apache.iceberg.BaseTable",
      true,
      relation.table.getClass.getClassLoader).isInstance(table.value)
    for {
      _ <- unless(
        !isOfRows -> "it is a table of metadata",
        snapshot.isNull -> "the table is empty",
        option.nonEmpty -> s"it has the option ${option.mkString}")
      metadata = table("operations")("current")("metadataFileLocation")
      _ <- unless(metadata.isNull -> "its catalog names no metadata file")
      isLocal = Store.qualify(metadata.as[String], session.sessionState.newHadoopConf()).startsWith("/")
      options = if (isLocal) Map.empty[String, String] else IcebergFiles.optionsFor(table("io"))
      // The snapshot doesn't say which columns are meant: a branch has the newest, and a tag those of its time.
      own = Map("schema_id" -> loaded.field("schema")("schemaId").value.toString, "allow_moved_paths" -> "false")
      travel = Travel.toId(snapshot.as[java.lang.Long])
      source <- SnapshotSource.find(session, metadata.as[String], options, travel, ofFormat = own).left.map(noTable)
    } yield source.copy(name = relation.table.name)
  }
}

private final class DeltaScan(relation: HadoopFsRelation) extends ConnectorScan {
  private val index = new Foreign(relation.location)

  override def open(session: SparkSession): Either[String, SnapshotSource] = {
    val parquet = new ParquetOptions(relation.options, session.sessionState.conf)
    val rebases = Seq(parquet.datetimeRebaseModeInRead, parquet.int96RebaseModeInRead).exists(_.toString != "CORRECTED")
    // A transaction must know what it has read, to find conflicts with other writers.
    val isInTransaction =
      index.module("org.apache.spark.sql.delta.OptimisticTransaction")("getActive").as[Option[_]].nonEmpty
    for {
      _ <- unless(
        isInTransaction -> "it is part of a write",
        (relation.location.getClass.getSimpleName != "TahoeLogFileIndex") -> "Delta has chosen its files")
      _ <- unless(
        index("partitionFilters").as[Seq[_]].nonEmpty -> "its path names a partition",
        relation.partitionSchema.exists(key => Types.isFloat(key.dataType)) -> "a partition key is a float",
        ParquetSource(relation).ignoresBadFiles -> "corrupt or missing files are to be ignored",
        rebases -> "dates are to be rebased")
      options = index("deltaLog")("options").as[Map[String, String]]
      folder = index("deltaLog")("dataPath").as[Path].toString
      source <- SnapshotSource.find(session, folder, options, Travel.toId(version(folder))).left.map(noTable)
    } yield source.copy(replaced = Some(relation))
  }

  /** As with Delta's own scans, all in one query see the same version, those in its subqueries too. */
  private def version(folder: String): Long = {
    val query = QueryPlanningTracker.get.filterNot(_ => index("isTimeTravelQuery").as[java.lang.Boolean])
    // This also checks that the columns are still those that the query was analyzed with.
    val version = index("getSnapshot")("version").as[java.lang.Long].longValue
    query.fold(version)(DeltaScan.Versions.computeIfAbsent(_, _ => mutable.Map.empty).getOrElseUpdate(folder, version))
  }
}

private object DeltaScan {
  private val Versions =
    util.Collections.synchronizedMap(new util.WeakHashMap[QueryPlanningTracker, mutable.Map[String, Long]])
}
