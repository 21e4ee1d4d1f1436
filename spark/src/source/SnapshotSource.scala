package winnow.spark

import scala.collection.immutable.ArraySeq
import scala.collection.mutable
import scala.util.Using

import org.apache.spark.sql.catalyst.util.{CaseInsensitiveMap, DateTimeUtils}
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.sources.BaseRelation
import org.apache.spark.sql.types.{StructField, StructType}
import org.apache.spark.unsafe.types.UTF8String

/**
 * A snapshot of a table in one of the core's table formats, or one of its system tables.
 *
 * @param replaced
 *   the connector's relation that it stands in for, if that can tell the table's size
 */
final case class SnapshotSource(
    session: SparkSession,
    name: String,
    folder: String,
    options: Map[String, String],
    layout: SnapshotLayout,
    isSystemTable: Boolean,
    rows: Option[Long],
    schema: StructType,
    partitionSchema: StructType,
    replaced: Option[BaseRelation] = None)
    extends Source {
  override def paths: Seq[String] = Seq(folder.stripSuffix("/") + "/")

  def estimatedSize: BigInt =
    replaced.fold(rows.fold(BigInt(Long.MaxValue))(BigInt(_) * schema.defaultSize))(_.sizeInBytes)

  /** The options may hold credentials. */
  override def toString: String = name
}

/** Which snapshot of a table is wanted. */
final class Travel private (val write: MessageWriter => MessageWriter)

object Travel {
  val Latest = new Travel(_.text("latest"))
  def toId(id: Long) = new Travel(_.text("id").number(id))

  /** A version is a tag, or else an id. */
  def toVersion(version: String) = new Travel(_.text("version").text(version))
  def toTime(micros: Long) = new Travel(_.text("timestamp").number(DateTimeUtils.microsToMillis(micros)))

  def in(options: CaseInsensitiveMap[String]): Travel =
    (options.get("versionAsOf"), options.get("timestampAsOf")) match {
      case (None, None) => Latest
      case (Some(version), None) => toVersion(version)
      case (None, Some(time)) =>
        toTime(DateTimeUtils.stringToTimestampAnsi(UTF8String.fromString(time), Settings.current.zone))
      case _ => throw new IllegalArgumentException("A table is read at versionAsOf or at timestampAsOf, not at both")
    }
}

object SnapshotSource {

  /**
   * Finds the table at `location`, which may end in `$partitions` or the like. If there is none, it returns the names
   * of the formats that were tried.
   *
   * @param ofFormat
   *   the format's own options
   */
  def find(
      session: SparkSession,
      location: String,
      options: Map[String, String],
      travel: Travel,
      branch: String = "",
      ofFormat: Map[String, String] = Map.empty): Either[String, SnapshotSource] = {
    val hadoop = session.sessionState.newHadoopConfWithOptions(options)
    val name = Store.qualify(location, hadoop)
    val request = travel.write(new MessageWriter().text(name).text(branch).options(ofFormat))
    val in = Using.resource(new Store(hadoop, Settings.current.zone)) { store =>
      new MessageReader(Native.core.findTable(store, request.result))
    }
    Either.cond(in.flag(), read(in, session, name, options), in.text())
  }

  /** Reads what `LoadedTable::Describe` has written. */
  def read(in: MessageReader, session: SparkSession, name: String, options: Map[String, String]): SnapshotSource = {
    val (layout, folder, isSystemTable) = (SnapshotLayout(ArraySeq.from(in.bytes())), in.text(), in.flag())
    val rows = Option.when(in.flag())(in.number()).filterNot(_ => isSystemTable)
    val columns = in.list((StructField(in.text(), in.dataType()), in.flag()))
    val (schema, keys) = (StructType(columns.map(_._1)), StructType(columns.filter(_._2).map(_._1)))
    SnapshotSource(session, name, folder, options, layout, isSystemTable, rows, schema, keys)
  }
}

/** Holds a saved snapshot: see src/jni/loaded_table.hpp. Given no pieces, the core plans the whole table. */
final case class SnapshotLayout(table: ArraySeq[Byte]) extends Layout {
  override def write(pieces: Seq[Piece], out: MessageWriter): MessageWriter = {
    val files = pieces.map(_.file).distinct
    val numbers = files.zipWithIndex.toMap
    out.text("snapshot").bytes(table.toArray)
    out.list(files.flatMap(_.split).distinct)(split => out.bytes(split.bytes)).list(files)(file => out.text(file.name))
    out.list(pieces)(piece => out.number(numbers(piece.file)).number(piece.first).number(piece.end).number(piece.whole))
  }

  /** A split's bytes come only with the first of its files. */
  override def fileReader(pieces: IndexedSeq[Piece], in: MessageReader): () => DataFile = {
    val splits = mutable.Map.empty[Long, Split]
    () => DataFile(in.text(), in.number(), split = Some(splits.getOrElseUpdate(in.number(), new Split(in.bytes()))))
  }
}
