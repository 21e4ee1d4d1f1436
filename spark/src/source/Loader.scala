package winnow.spark

import java.util

import scala.jdk.CollectionConverters._

import com.fasterxml.jackson.databind.ObjectMapper
import org.apache.hadoop.fs.FileStatus
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.connector.catalog.{SupportsRead, Table, TableCapability, TableProvider}
import org.apache.spark.sql.connector.expressions.Transform
import org.apache.spark.sql.connector.read.ScanBuilder
import org.apache.spark.sql.connector.write.{LogicalWriteInfo, WriteBuilder}
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.execution.datasources.v2.FileTable
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

/** Does the work of `Provider`. There is an instance for each load. */
final class Loader extends TableProvider {
  private var inferred: Option[Table] = None

  override def inferSchema(options: CaseInsensitiveStringMap): StructType = {
    val (table, schema) = load(options.asCaseSensitiveMap, None)
    inferred = Some(table)
    schema
  }

  override def getTable(schema: StructType, partitioning: Array[Transform], options: util.Map[String, String]): Table =
    try inferred.getOrElse(load(options, Some(schema))._1)
    finally inferred = None

  private def load(passed: util.Map[String, String], schema: Option[StructType]): (Table, StructType) = {
    val session = SparkSession.active
    val options = CaseInsensitiveMap(passed.asScala.toMap)
    val listed = options.get("paths").toSeq.flatMap(new ObjectMapper().readValue(_, classOf[Array[String]]))
    val paths = listed ++ options.get("path")
    require(paths.nonEmpty, "Winnow needs the path of Parquet files, or of a table")
    val mayBeTable = paths.size == 1 && Native.loaded.isRight
    def findTable =
      SnapshotSource.find(session, paths.head, options.originalMap, Travel.in(options), options.getOrElse("branch", ""))
    (if (mayBeTable) findTable else Left("single")) match {
      case Right(table) =>
        require(schema.forall(_ == table.schema), s"The table ${table.name} has a schema of its own")
        (SnapshotTable(table), table.schema)
      case Left(formats) =>
        for (option <- Seq("versionAsOf", "timestampAsOf", "branch") if options.contains(option))
          throw new IllegalArgumentException(s"$option needs a $formats table, and ${paths.head} is none")
        val files =
          DataSource(session, classOf[ParquetFileFormat].getName, paths, schema, options = options - "path" - "paths")
        val parquet = ParquetSource(files.resolveRelation().asInstanceOf[HadoopFsRelation])
        require(!parquet.ignoresBadFiles, "Winnow doesn't ignore corrupt or missing files: use spark.read.parquet")
        (ParquetTable(parquet), parquet.schema)
    }
  }
}

/** Presents a `SnapshotSource` to Spark as a table. */
final case class SnapshotTable(source: SnapshotSource, surroundings: Surroundings = Surroundings())
    extends SupportsRead {
  override def name(): String = source.name
  override def schema(): StructType = source.schema
  override def capabilities(): util.Set[TableCapability] = util.EnumSet.of(TableCapability.BATCH_READ)
  override def newScanBuilder(options: CaseInsensitiveStringMap): ScanBuilder = new Pushdown(source, surroundings)
}

/** Presents a `ParquetSource` to Spark. It is a `FileTable` so that `Dataset.inputFiles` finds its files. */
final case class ParquetTable(source: ParquetSource, surroundings: Surroundings = Surroundings())
    extends FileTable(source.session, CaseInsensitiveStringMap.empty, Nil, Some(source.schema)) {

  override def name(): String = source.name
  override lazy val schema: StructType = source.schema
  override lazy val fileIndex: PartitioningAwareFileIndex = source.relation.location match {
    case catalog: CatalogFileIndex => catalog.filterPartitions(Nil)
    case listed => listed.asInstanceOf[PartitioningAwareFileIndex]
  }

  override def partitioning: Array[Transform] = Array.empty
  override def capabilities: util.Set[TableCapability] = util.EnumSet.of(TableCapability.BATCH_READ)
  override def newScanBuilder(options: CaseInsensitiveStringMap): ScanBuilder = new Pushdown(source, surroundings)

  override def inferSchema(files: Seq[FileStatus]): Option[StructType] = Some(source.relation.dataSchema)
  override def formatName: String = "Parquet"
  override def fallbackFileFormat: Class[_ <: FileFormat] = classOf[ParquetFileFormat]
  override def newWriteBuilder(info: LogicalWriteInfo): WriteBuilder =
    throw new UnsupportedOperationException("Winnow only reads")
}
