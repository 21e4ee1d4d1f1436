package winnow.spark

import scala.collection.mutable
import scala.jdk.CollectionConverters._
import scala.util.Using

import org.apache.spark.SparkContext

/**
 * Finds a top-N's boundary before its tasks are planned. Where row counts leave many zones, as they do under a filter
 * that proves nothing, jobs read the keys of the best zones, and then of ever more, until few are left.
 *
 * @param search
 *   delivers only the keys
 */
final class Waves(context: SparkContext, search: Work, count: Int, settings: Settings) {
  import Waves._

  var counters: Counters = Counters.Zero

  /** The boundary, and the zones within it in the table's order. */
  def run(zones: IndexedSeq[Zone]): (Array[Byte], IndexedSeq[Zone]) = {
    val searched = mutable.BitSet.empty
    var found = Seq.empty[Array[Byte]]
    var (boundary, contenders) = search.rank(zones, found)
    var width = FirstWidth
    def unread = contenders.filterNot(zone => searched(zone) || zones(zone).piece.isLeftToSpark)

    // What a wave reads may be read again, so waves end well before they have read everything.
    val mayRun = settings.uses(Settings.Waves) && settings.uses("top_n_boundary") && count <= MostRows
    while (mayRun && unread.size > 2 * width && (searched.size + width) * 4 <= zones.size) {
      val wave = unread.take(width)
      searched ++= wave
      found ++= keysIn(wave.map(zones(_).piece), search.copy(boundary = boundary))
      val (tighter, left) = search.rank(zones, found)
      boundary = tighter
      contenders = left
      width *= Growth
    }
    (boundary, contenders.sorted.map(zones))
  }

  private def keysIn(pieces: IndexedSeq[Piece], work: Work): Seq[Array[Byte]] = {
    val tasks = context.defaultParallelism.min(pieces.size / FirstWidth).min(MostTasks)
    val shares = pieces.grouped((pieces.size - 1) / tasks + 1).toSeq
    val mostKeys = count + SpareKeys
    val results = context.parallelize(shares, shares.size).map(readKeys(work, _, mostKeys)).collect()
    counters = results.map(_._2).foldLeft(counters + Counters.of("waves", 1))(_ + _)
    results.toSeq.flatMap(_._1)
  }
}

private object Waves {
  private val FirstWidth = 4
  private val Growth = 8
  private val MostRows = 10000

  // These bound what the driver collects. Any of the rows prove a boundary, if a looser one.
  private val MostTasks = 64
  private val SpareKeys = 4096

  private def readKeys(work: Work, pieces: IndexedSeq[Piece], most: Int): (Seq[Array[Byte]], Counters) =
    Using.resource(new BatchReader(Task(Some(work), None, Demand.AllRows, pieces))) { reader =>
      val types = work.request.output
      val rows = Iterator.continually(reader.next()).takeWhile(identity).flatMap(_ => reader.get().rowIterator.asScala)
      val keys = rows.take(most).map { row =>
        val out = new MessageWriter
        out.list(types.indices)(key =>
          out.value(if (row.isNullAt(key)) null else row.get(key, types(key)), types(key))).result
      }
      (keys.toVector, reader.counters)
    }
}
