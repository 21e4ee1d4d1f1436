package winnow.spark

import scala.collection.immutable.ArraySeq
import scala.collection.mutable
import scala.util.Using

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.catalyst.util.{CaseInsensitiveMap, DateTimeUtils}
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.types.{StructField, StructType}
import org.apache.spark.unsafe.types.UTF8String

/** A snapshot of a table in one of the core's table formats, or one of its system tables. */
final case class SnapshotSource(
    session: SparkSession,
    name: String,
    options: Map[String, String],
    layout: SnapshotLayout,
    isSystemTable: Boolean,
    rows: Option[Long],
    schema: StructType,
    partitionSchema: StructType)
    extends Source {
  override def paths: Seq[String] = Seq(name.stripSuffix("/") + "/")
}

object SnapshotSource {

  /**
   * Finds the table at `location`, which may end in `$partitions` or the like. If there is none, it returns the names
   * of the formats that were tried.
   */
  def find(
      session: SparkSession,
      location: String,
      options: CaseInsensitiveMap[String]): Either[String, SnapshotSource] = {
    val hadoop = session.sessionState.newHadoopConfWithOptions(options.originalMap)
    val name = Store.nameOf(new Path(location).getFileSystem(hadoop).makeQualified(new Path(location)))
    val request = writeTravel(options, new MessageWriter().text(name).text(options.getOrElse("branch", "")))
    val in = Using.resource(new Store(hadoop, Settings.current.zone)) { store =>
      new MessageReader(Native.core.findTable(store, request.result))
    }
    if (!in.flag()) Left(in.text())
    else {
      val (layout, isSystemTable) = (SnapshotLayout(ArraySeq.from(in.bytes())), in.flag())
      val rows = Option.when(in.flag())(in.number()).filterNot(_ => isSystemTable)
      val columns = in.list((StructField(in.text(), in.dataType()), in.flag()))
      val (schema, keys) = (StructType(columns.map(_._1)), StructType(columns.filter(_._2).map(_._1)))
      Right(SnapshotSource(session, name, options.originalMap, layout, isSystemTable, rows, schema, keys))
    }
  }

  private def writeTravel(options: CaseInsensitiveMap[String], out: MessageWriter): MessageWriter =
    (options.get("versionAsOf"), options.get("timestampAsOf")) match {
      case (None, None) => out.text("latest")
      case (Some(version), None) => out.text("version").text(version)
      case (None, Some(time)) =>
        val micros = DateTimeUtils.stringToTimestampAnsi(UTF8String.fromString(time), Settings.current.zone)
        out.text("timestamp").number(DateTimeUtils.microsToMillis(micros))
      case _ => throw new IllegalArgumentException("A table is read at versionAsOf or at timestampAsOf, not at both")
    }
}

/** Holds a saved snapshot: see src/jni/loaded_table.hpp. Given no pieces, the core plans the whole table. */
final case class SnapshotLayout(table: ArraySeq[Byte]) extends Layout {
  override def write(pieces: Seq[Piece], out: MessageWriter): MessageWriter = {
    out.text("snapshot").bytes(table.toArray)
    out.list(pieces.flatMap(_.file.split).distinct)(split => out.bytes(split.bytes))
    out.list(pieces)(piece => out.text(piece.file.name))
  }

  /** A split's bytes come only with the first of its files. */
  override def fileReader(pieces: IndexedSeq[Piece], in: MessageReader): () => DataFile = {
    val splits = mutable.Map.empty[Long, Split]
    () => DataFile(in.text(), in.number(), split = Some(splits.getOrElseUpdate(in.number(), new Split(in.bytes()))))
  }
}
