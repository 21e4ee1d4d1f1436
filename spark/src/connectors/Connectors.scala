package winnow.spark

import java.util

import scala.collection.mutable
import scala.jdk.CollectionConverters._

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.catalyst.QueryPlanningTracker
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.connector.catalog.SupportsRead
import org.apache.spark.sql.execution.datasources.{FileIndex, HadoopFsRelation, LogicalRelation}
import org.apache.spark.sql.execution.datasources.parquet.ParquetOptions
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation

/** A scan by a table format's own connector. */
sealed trait ConnectorScan {

  /** Asks the connector for the table's place, snapshot and credentials, and opens that, or says why it can't. */
  def open(session: SparkSession): Either[String, SnapshotSource]

  /** Returns the scan for the connector to run, at the snapshot that the query's other scans have. */
  def pinned: LogicalPlan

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
          new DeltaScan(scan, files)
      }
    case _ => None
  }
}

private final class IcebergScan(relation: DataSourceV2Relation) extends ConnectorScan {

  /** The connector has used these to choose the table and its snapshot. Others may change what it reads. */
  private val Resolved = Set("path", "branch", "versionasof", "timestampasof")

  /** With it, a join of tables that are partitioned alike needs no shuffle. */
  private val KeepsGroups = "spark.sql.iceberg.planning.preserve-data-grouping"

  override def pinned: LogicalPlan = relation

  override def open(session: SparkSession): Either[String, SnapshotSource] = {
    val loaded = new Foreign(relation.table)
    val (table, snapshot) = (loaded("table"), loaded("snapshotId"))
    val option = relation.options.keySet.asScala.find(!Resolved(_))
    val kind = table.value.getClass
    for {
      _ <- unless(
        (kind.getName != "org.apache.iceberg.BaseTable") -> s"it is a ${kind.getSimpleName}, which has metadata or a planner of its own",
        session.conf.getOption(KeepsGroups).exists(_.equalsIgnoreCase("true")) -> s"$KeepsGroups is set",
        snapshot.isNull -> "the table is empty",
        option.nonEmpty -> s"it has the option ${option.mkString}")
      // This is where the connector refuses options and settings that contradict each other.
      _ = relation.table.asInstanceOf[SupportsRead].newScanBuilder(relation.options)
      metadata = table("operations")("current")("metadataFileLocation")
      _ <- unless(metadata.isNull -> "its catalog names no metadata file")
      options = ConnectorFiles.optionsFor(table("io"))
      // The snapshot doesn't say which columns are meant: a branch has the newest, and a tag those of its time.
      own = Map("schema_id" -> loaded.field("schema")("schemaId").value.toString, "allow_moved_paths" -> "false")
      travel = Travel.toId(snapshot.as[java.lang.Long])
      source <- SnapshotSource.find(session, metadata.as[String], options, travel, ofFormat = own).left.map(noTable)
    } yield source.copy(name = relation.table.name)
  }
}

private final class DeltaScan(scan: LogicalRelation, relation: HadoopFsRelation) extends ConnectorScan {
  private val index = new Foreign(relation.location)
  private def hasChosenFiles = relation.location.getClass.getSimpleName != "TahoeLogFileIndex"
  private def isTimeTravel: Boolean = index("isTimeTravelQuery").as[java.lang.Boolean]
  private def folder = index("deltaLog")("dataPath").as[Path].toString

  /** A transaction must know what it has read, to find conflicts with other writers. */
  private def isInTransaction =
    index.module("org.apache.spark.sql.delta.OptimisticTransaction")("getActive").as[Option[_]].nonEmpty

  override def open(session: SparkSession): Either[String, SnapshotSource] = {
    val parquet = new ParquetOptions(relation.options, session.sessionState.conf)
    val rebases = Seq(parquet.datetimeRebaseModeInRead, parquet.int96RebaseModeInRead).exists(_.toString != "CORRECTED")
    val hadoop = session.sessionState.newHadoopConfWithOptions(relation.options)
    for {
      _ <- unless(
        isInTransaction -> "it is part of a write",
        hasChosenFiles -> "Delta has chosen its files, as it does if it is before Winnow in spark.sql.extensions")
      _ <- unless(
        index("partitionFilters").as[Seq[_]].nonEmpty -> "its path names a partition",
        ParquetSource(relation).ignoresBadFiles -> "corrupt or missing files are to be ignored",
        (hadoop.get("parquet.crypto.factory.class") != null) -> "its files may be encrypted",
        rebases -> "dates are to be rebased")
      options = index("deltaLog")("options").as[Map[String, String]]
      travel = Travel.toId(snapshot("version").as[java.lang.Long])
      source <- SnapshotSource.find(session, folder, options, travel).left.map(noTable)
    } yield source.copy(replaced = Some(relation))
  }

  override def pinned: LogicalPlan =
    if (hasChosenFiles || isTimeTravel || isInTransaction) scan
    else {
      val travelled = index.copy("snapshotAtAnalysis" -> snapshot.value, "isTimeTravelQuery" -> Boolean.box(true))
      scan.copy(relation = relation.copy(location = travelled.as[FileIndex])(relation.sparkSession))
    }

  /** As with Delta's own scans, all in one query see the same snapshot, those in its subqueries too. */
  private def snapshot: Foreign = {
    // This also checks that the columns are still those that the query was analyzed with.
    val latest = index("getSnapshot")
    QueryPlanningTracker.get.filterNot(_ => isTimeTravel).fold(latest) { query =>
      DeltaScan.Snapshots.computeIfAbsent(query, _ => mutable.Map.empty).getOrElseUpdate(folder, latest)
    }
  }
}

private object DeltaScan {
  private val Snapshots =
    util.Collections.synchronizedMap(new util.WeakHashMap[QueryPlanningTracker, mutable.Map[String, Foreign]])
}
