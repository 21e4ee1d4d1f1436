package winnow.spark

import scala.collection.immutable.ArraySeq
import scala.util.Using

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.catalyst.util.{CaseInsensitiveMap, DateTimeUtils}
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.types.{StructField, StructType}
import org.apache.spark.unsafe.types.UTF8String

/** A snapshot of a Paimon table, or one of its system tables. */
final case class PaimonSource(
    session: SparkSession,
    name: String,
    options: Map[String, String],
    layout: PaimonLayout,
    isSystemTable: Boolean,
    rows: Option[Long],
    schema: StructType,
    partitionSchema: StructType)
    extends Source

object PaimonSource {

  /** Nothing if there is no Paimon table at `location`, which may end in `$partitions` or the like. */
  def find(session: SparkSession, location: String, options: CaseInsensitiveMap[String]): Option[PaimonSource] = {
    val hadoop = session.sessionState.newHadoopConfWithOptions(options.originalMap)
    val files = new Path(location).getFileSystem(hadoop)
    val name = Store.nameOf(files.makeQualified(new Path(location)))
    val folders = Seq(name, name.replaceFirst("\\$[^/]*$", "")).distinct
    val isTable = folders.map(folder => Store.toPath(s"$folder/schema")).exists { schemas =>
      files.exists(schemas) && files.listStatus(schemas).exists(_.getPath.getName.matches("schema-\\d+"))
    }
    Option.when(isTable) {
      val request = writeTravel(options, new MessageWriter().text(name).text(options.getOrElse("branch", "")))
      val in = Using.resource(new Store(hadoop, Settings.current.zone)) { store =>
        new MessageReader(Native.core.findPaimon(store, request.result))
      }
      val (layout, isSystemTable, rows) = (PaimonLayout(ArraySeq.from(in.bytes())), in.flag(), in.number())
      val columns = in.list((StructField(in.text(), in.dataType()), in.flag()))
      val (schema, keys) = (StructType(columns.map(_._1)), StructType(columns.filter(_._2).map(_._1)))
      val knownRows = Option.when(rows >= 0 && !isSystemTable)(rows)
      PaimonSource(session, name, options.originalMap, layout, isSystemTable, knownRows, schema, keys)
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

/** See src/jni/paimon_pin.hpp. No pieces means the whole table. */
final case class PaimonLayout(pin: ArraySeq[Byte]) extends Layout {
  override def write(pieces: Seq[Piece], out: MessageWriter): MessageWriter =
    out.text("paimon").bytes(pin.toArray).list(pieces)(piece => out.text(piece.file.name))

  override def readFile(pieces: IndexedSeq[Piece], in: MessageReader): DataFile = DataFile(in.text(), in.number())
}
