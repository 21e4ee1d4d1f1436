package winnow.spark

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{ChecksumFileSystem, LocatedFileStatus}
import org.apache.spark.sql.catalyst.FileSourceOptions
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.catalyst.util.ResolveDefaultColumns
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, PartitioningAwareFileIndex}
import org.apache.spark.sql.execution.datasources.parquet.{ParquetOptions, ParquetUtils}
import org.apache.spark.sql.execution.streaming.runtime.MetadataLogFileIndex
import org.apache.spark.sql.types.{DataType, StructType}

/** A table of plain Parquet files. Spark lists them and infers their partitions and schema, as for its own reader. */
final case class ParquetSource(relation: HadoopFsRelation) extends Source {
  override def session: SparkSession = relation.sparkSession.asInstanceOf[SparkSession]
  override def name: String = relation.location.rootPaths.take(3).mkString(", ")
  override def schema: StructType = relation.schema
  override def partitionSchema: StructType = relation.partitionSchema
  override def options: Map[String, String] = relation.options
  override def isSystemTable: Boolean = false

  /** Of several paths the common folder is what counts, so only a lone one has to be told from a file. */
  override lazy val paths: Seq[String] = (relation.location.rootPaths.map(Store.nameOf), relation.location) match {
    case (Seq(only), listed: PartitioningAwareFileIndex)
        if listed.allFiles().headOption.exists(file => Store.nameOf(file.getPath) == only) =>
      Seq(only)
    case (Seq(only), _) => Seq(only.stripSuffix("/") + "/")
    case (several, _) => several
  }

  /** Whether Spark is told to pass over corrupt or missing files. Winnow never gives such a partial result. */
  def ignoresBadFiles: Boolean = {
    val parsed = new FileSourceOptions(options)
    parsed.ignoreCorruptFiles || parsed.ignoreMissingFiles
  }

  /** Whether Spark is told to read the entries of a tar or zip archive as files. */
  def readsArchives: Boolean = Shims.readsArchives(new FileSourceOptions(options))

  /** Returns the reason why the whole scan must be left to Spark's reader, if there is one. */
  def obstacle(columns: Seq[DataType], settings: Settings): Option[String] = {
    def switch = Switches.changed(session.sessionState.conf, currentHadoop, columns)
    Seq(
      !settings.isEnabled -> "spark.winnow.enabled is false",
      (session.sessionState.conf.parquetFieldIdReadEnabled && ParquetUtils.hasFieldIds(schema)) -> "columns have ids",
      ResolveDefaultColumns.hasExistenceDefaultValues(schema) -> "columns have defaults",
      !columns.forall(Types.isReadable) -> "a column has a type that Winnow lacks")
      .collectFirst { case (true, reason) => reason }
      .orElse(switch.map(name => s"$name is set"))
      .orElse(Native.loaded.left.toOption)
  }

  /** The session's settings may have changed since the table was loaded. */
  def currentHadoop: Configuration = session.sessionState.newHadoopConfWithOptions(options)

  private def verifiesLocalChecksums: Boolean = Store.toPath("/").getFileSystem(currentHadoop) match {
    case local: ChecksumFileSystem => local.getVerifyChecksum
    case _ => false
  }

  def files(partitionFilters: Seq[Expression]): IndexedSeq[DataFile] = {
    val keys = DataTypeUtils.toAttributes(partitionSchema)
    // A streaming sink's log has the times at which it wrote its files, which a copy of them doesn't keep.
    val hasTimes = !relation.location.isInstanceOf[MetadataLogFileIndex]
    for {
      partition <- relation.location.listFiles(partitionFilters.map(Field.resolving(_, keys)), Nil).toVector
      file <- partition.files if file.getLen > 0
    } yield {
      val hosts = file.fileStatus match {
        case located: LocatedFileStatus => located.getBlockLocations.take(1).flatMap(_.getHosts).toSeq
        case _ => Nil
      }
      DataFile(
        Store.nameOf(file.getPath),
        file.getLen,
        if (hasTimes) file.getModificationTime else 0,
        partition.values,
        hosts,
        tag = Store.tagOf(file.fileStatus))
    }
  }

  override def layout: Layout = {
    val conf = session.sessionState.conf
    val parquet = new ParquetOptions(options, conf)
    val trustsInt96 = parquet.int96RebaseModeInRead.toString == "CORRECTED"
    val trustsDates = parquet.datetimeRebaseModeInRead.toString == "CORRECTED"
    ParquetLayout(partitionSchema, conf.caseSensitiveAnalysis, trustsDates, trustsInt96, verifiesLocalChecksums)
  }
}

/** Describes pieces of Parquet files, as src/jni/parquet_pieces.cpp reads them. */
private final case class ParquetLayout(
    keys: StructType,
    isCaseSensitive: Boolean,
    trustsDates: Boolean,
    trustsInt96: Boolean,
    verifiesChecksums: Boolean)
    extends Layout {

  override def write(pieces: Seq[Piece], out: MessageWriter): MessageWriter = {
    out.text("parquet").flag(isCaseSensitive).flag(trustsDates).flag(trustsInt96).flag(verifiesChecksums)
    out.list(keys)(key => out.text(key.name))
    out.list(pieces) { case Piece(file, first, end, whole, _) =>
      out.text(file.name).number(file.size).number(file.modified).text(file.tag).number(first).number(end).number(whole)
      out.list(keys.indices) { key =>
        val of = keys(key).dataType
        out.value(if (Types.isFlat(of)) file.partition.get(key, of) else null, of)
      }
    }
  }

  override def fileReader(pieces: IndexedSeq[Piece], in: MessageReader): () => DataFile = () => pieces(in.int()).file
}
