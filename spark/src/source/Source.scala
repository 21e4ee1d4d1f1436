package winnow.spark

import org.apache.hadoop.conf.Configuration
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.types.StructType
import org.apache.spark.util.SerializableConfiguration

/** A table as it was when it was loaded. It stays on the driver. */
trait Source {
  def session: SparkSession
  def name: String
  def schema: StructType
  def partitionSchema: StructType
  def options: Map[String, String]
  def layout: Layout
  def isSystemTable: Boolean

  def isPartitionKey(field: Field): Boolean = partitionSchema.fieldNames.contains(field.path.head)

  lazy val hadoop: Configuration = session.sessionState.newHadoopConfWithOptions(options)
  lazy val sharedHadoop: Broadcast[SerializableConfiguration] =
    session.sparkContext.broadcast(new SerializableConfiguration(hadoop))
}

/** What a table format says of some files that one task must read together. Splits are compared by identity. */
final class Split(val bytes: Array[Byte]) extends Serializable

/** `name` is as `Store.nameOf` gives it. `modified` is 0 where no listing has given it. */
final case class DataFile(
    name: String,
    size: Long,
    modified: Long = 0,
    partition: InternalRow = InternalRow.empty,
    hosts: Seq[String] = Nil,
    split: Option[Split] = None) {
  def isLocal: Boolean = name.startsWith("/")
}

/**
 * The row groups from `first` to `end`, if `whole` is their number. If it is the file's size, they are those whose middles
 * lie between these bytes, so that Spark's own reader can take the same piece.
 */
final case class Piece(file: DataFile, first: Long, end: Long, whole: Long, isLeftToSpark: Boolean = false) {
  def bytes: Long = (file.size.toDouble * (end - first) / whole).toLong
}

object Piece {
  def all(file: DataFile, isLeftToSpark: Boolean = false): Piece = Piece(file, 0, file.size, file.size, isLeftToSpark)
}

/** What a task needs to know of a table, to tell the core of its pieces and to read what the core says of them. */
trait Layout extends Serializable {
  def write(pieces: Seq[Piece], out: MessageWriter): MessageWriter

  /** Each call of the result reads the file of the next zone in a survey of `pieces`. */
  def fileReader(pieces: IndexedSeq[Piece], in: MessageReader): () => DataFile
}
