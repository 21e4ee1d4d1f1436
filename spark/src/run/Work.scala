package winnow.spark

import java.time.ZoneId

import scala.util.{Try, Using}

import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.types.DataType
import org.apache.spark.util.SerializableConfiguration

/** A piece that a survey couldn't skip. `ranking` is its serialized `ZoneRank`. */
final case class Zone(piece: Piece, ranking: Array[Byte]) {

  /** Returns what is proven of the top-N's first key, which must be a number or a time. */
  def bounds(of: DataType): Zone.Bounds = Try {
    val in = new MessageReader(ranking)
    in.number() // The rows that surely pass.
    val all = in.list((Option(in.value(of)), Option(in.value(of)), in.flag(), in.flag(), in.flag(), in.flag()))
    val (lower, upper, _, mayHaveNulls, mayHaveNans, _) = all.head
    Zone.Bounds(lower, upper.filterNot(_ => mayHaveNans && Types.isFloat(of)), mayHaveNulls)
  }.getOrElse(Zone.Bounds(None, None, mayHaveNulls = true))
}

object Zone {
  final case class Bounds(lower: Option[Any], upper: Option[Any], mayHaveNulls: Boolean)
}

/**
 * All that the driver or an executor needs to have the core run a request on some pieces.
 *
 * @param hadoop
 *   absent if the core reads all files by itself
 * @param joinFilters
 *   serialized, in the order of the request's `joinColumns`
 * @param boundary
 *   a top-N's boundary as `rank` gave it, or by default an empty key, which rules nothing out
 */
final case class Work(
    request: Request,
    layout: Layout,
    hadoop: Option[Broadcast[SerializableConfiguration]],
    joinFilters: Option[Broadcast[Seq[Array[Byte]]]],
    timeZone: ZoneId,
    index: Option[Index.Place],
    boundary: Array[Byte] = new MessageWriter().numbers(Nil).result) {

  def newHost(): Host = new Host(request, hadoop.get.value.value, timeZone)

  def message(pieces: Seq[Piece]): MessageWriter = {
    val place = index.getOrElse(Index.Place("", ""))
    layout.write(pieces, requestMessage.bytes(boundary).text(place.root).text(place.folder))
  }

  /** Reads the footers or manifests, and returns the zones that the filters can't rule out. */
  def survey(pieces: IndexedSeq[Piece], maxPerFile: Int): (IndexedSeq[Zone], Counters) = {
    val out = message(pieces).number(maxPerFile)
    val in = new MessageReader(Using.resource(newHost())(Native.core.survey(_, out.result)))
    val readFile = layout.fileReader(pieces, in)
    val zones = in.list {
      val piece = Piece(readFile(), in.number(), in.number(), in.number(), in.flag())
      // A table format's file counts as one row group until it is opened. Measured in bytes, it can be split.
      val isUnopened = piece.file.split.nonEmpty && piece.whole == 1 && piece.file.size > 0
      Zone(if (piece.isLeftToSpark || isUnopened) Piece.all(piece.file, piece.isLeftToSpark) else piece, in.bytes())
    }
    (zones, Counters.read(in))
  }

  /** Reads the manifests that the filters leave, and throws if the core refuses a file in them. */
  def requireReadable(): Unit = Using.resource(newHost())(Native.core.listFiles(_, message(Nil).result)): Unit

  /** Returns how many of the pieces' files have their footers in the index. */
  def countIndexed(pieces: Seq[Piece]): Int =
    index.fold(0)(_ =>
      new MessageReader(Using.resource(newHost())(Native.core.countIndexed(_, message(pieces).result))).int())

  /** Returns a top-N's boundary, given the keys `found` so far, and the indices of the candidate zones, best first. */
  def rank(zones: Seq[Zone], found: Seq[Array[Byte]]): (Array[Byte], IndexedSeq[Int]) = {
    val out = requestMessage
    out.list(zones)(zone => out.bytes(zone.ranking)).list(found)(out.bytes)
    val in = new MessageReader(Using.resource(newHost())(Native.core.rank(_, out.result)))
    (in.bytes(), in.list(in.int()))
  }

  private def requestMessage: MessageWriter = {
    val out = new MessageWriter().append(request.message)
    out.list(request.joinColumns.zip(joinFilters.toSeq.flatMap(_.value))) { case (keys, filter) =>
      out.numbers(keys).bytes(filter)
    }
  }
}
