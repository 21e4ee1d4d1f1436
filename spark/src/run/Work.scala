package winnow.spark

import java.time.ZoneId

import scala.util.Using

import org.apache.spark.broadcast.Broadcast
import org.apache.spark.util.SerializableConfiguration

/** A piece that a survey has left. Its `standing` under a top-N is the core's to read. */
final case class Zone(piece: Piece, standing: Array[Byte])

/**
 * All that the driver or an executor needs to have the core run a request on some pieces.
 *
 * @param hadoop
 *   absent if the core reads all files by itself
 * @param joinFilters
 *   in the wire format
 * @param boundary
 *   of a top-N, as `rank` gave it
 */
final case class Work(
    request: Request,
    layout: Layout,
    hadoop: Option[Broadcast[SerializableConfiguration]],
    joinFilters: Option[Broadcast[Seq[Array[Byte]]]],
    timeZone: ZoneId,
    boundary: Array[Byte] = new MessageWriter().numbers(Nil).result) {

  def newHost(): Host = new Host(request, hadoop.get.value.value, timeZone)

  def message(pieces: Seq[Piece]): MessageWriter = layout.write(pieces, requestMessage.bytes(boundary))

  /** Reads the footers or manifests, and gives what the filters leave. */
  def survey(pieces: IndexedSeq[Piece], mostPerFile: Int): (IndexedSeq[Zone], Counters) = {
    val out = message(pieces).number(mostPerFile)
    val in = new MessageReader(Using.resource(newHost())(Native.core.survey(_, out.result)))
    val readFile = layout.fileReader(pieces, in)
    val zones = in.list {
      val piece = Piece(readFile(), in.number(), in.number(), in.number(), in.flag())
      Zone(if (piece.isLeftToSpark) Piece.all(piece.file, isLeftToSpark = true) else piece, in.bytes())
    }
    (zones, Counters.read(in))
  }

  /** A top-N's boundary, given the keys `found` so far, and the places of the zones within it, best first. */
  def rank(zones: Seq[Zone], found: Seq[Array[Byte]]): (Array[Byte], IndexedSeq[Int]) = {
    val out = requestMessage
    out.list(zones)(zone => out.bytes(zone.standing)).list(found)(out.bytes)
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
