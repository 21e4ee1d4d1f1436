package winnow.spark

import org.apache.hadoop.conf.Configuration
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.types.StructType
import org.apache.spark.util.SerializableConfiguration

/**
 * A table as it was when it was loaded. It stays on the driver, where any thread that plans a query may use it, so it
 * must not change. Tasks get only its `layout` and `sharedHadoop`.
 */
trait Source {
  def session: SparkSession

  /** Names the table in plans and errors. */
  def name: String

  /** Has all columns, including the partition keys. */
  def schema: StructType

  /** Has the columns that are constant within each file. */
  def partitionSchema: StructType

  /** The reader's options, which are also added to Hadoop's configuration. */
  def options: Map[String, String]

  /** Returns what tasks need to know of the table. It is called for each run of a scan. */
  def layout: Layout

  /** Whether it is a table of metadata, such as `t$files`. One task reads that, and it accepts no demands. */
  def isSystemTable: Boolean

  /** Returns the files or folders that it was loaded from. A folder has a final slash. */
  def paths: Seq[String]

  def isPartitionKey(field: Field): Boolean = partitionSchema.fieldNames.contains(field.path.head)

  lazy val hadoop: Configuration = session.sessionState.newHadoopConfWithOptions(options)
  lazy val sharedHadoop: Broadcast[SerializableConfiguration] =
    session.sparkContext.broadcast(new SerializableConfiguration(hadoop))
}

/** What a table format says of some files that one task must read together. Splits are compared by identity. */
final class Split(val bytes: Array[Byte]) extends Serializable

/** A file of a table. `name` is as `Store.nameOf` gives it. `modified` is 0 if no listing has given the time. */
final case class DataFile(
    name: String,
    size: Long,
    modified: Long = 0,
    partition: InternalRow = InternalRow.empty,
    hosts: Seq[String] = Nil,
    split: Option[Split] = None,
    tag: String = "") {
  def isLocal: Boolean = name.startsWith("/")
}

/**
 * Some consecutive row groups of a file, from `first` up to but not including `end`. If `whole` is the file's number of
 * row groups, these are row group numbers. If `whole` is the file's size, they are byte offsets, and the piece has the
 * row groups whose middles lie between them, so that Spark's own reader can take the same piece.
 */
final case class Piece(file: DataFile, first: Long, end: Long, whole: Long, isLeftToSpark: Boolean = false) {
  def bytes: Long = (file.size.toDouble * (end - first) / whole).toLong
}

object Piece {
  def all(file: DataFile, isLeftToSpark: Boolean = false): Piece = Piece(file, 0, file.size, file.size, isLeftToSpark)
}

/**
 * Describes a table's pieces to the core, and reads the core's replies about them. It is sent with each task, so it
 * should be small, and any thread may call it.
 */
trait Layout extends Serializable {

  /** Appends the kind of table and its `pieces` to `out`, as src/jni/scan_part.cpp reads them, and returns `out`. */
  def write(pieces: Seq[Piece], out: MessageWriter): MessageWriter

  /** Returns a function that reads from `in` the file of the next zone, in the reply to a survey of `pieces`. */
  def fileReader(pieces: IndexedSeq[Piece], in: MessageReader): () => DataFile
}
