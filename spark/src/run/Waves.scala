package winnow.spark

import scala.collection.mutable
import scala.jdk.CollectionConverters._
import scala.util.Using

import org.apache.spark.SparkContext

/**
 * Finds a top-N's boundary before its tasks are planned. Row counts alone may leave many candidate zones, as they do
 * under a filter that statistics can't decide. Small jobs, called waves, then read the keys of the best zones. Each
 * wave is larger than the last, until few candidates are left.
 *
 * @param search
 *   the same scan, with only the sort keys as its output
 */
final class Waves(context: SparkContext, search: Work, count: Int, settings: Settings) {
  import Waves._

  var counters: Counters = Counters.Zero

  /** Returns the boundary, and the zones that may hold a row of the top-N, in the table's order. */
  def run(zones: IndexedSeq[Zone]): (Array[Byte], IndexedSeq[Zone]) = {
    val searched = mutable.BitSet.empty
    var found = Seq.empty[Array[Byte]]
    var (boundary, candidates) = search.rank(zones, found)
    var width = FirstWidth
    def unread = candidates.filterNot(zone => searched(zone) || zones(zone).piece.isLeftToSpark)

    // What a wave reads may be read again, so waves end well before they have read everything.
    val mayRun = settings.uses(Settings.Waves) && settings.uses("top_n_boundary") && count <= MaxRows
    while (mayRun && unread.size > 2 * width && (searched.size + width) * 4 <= zones.size) {
      val wave = unread.take(width)
      searched ++= wave
      found ++= runWave(wave.map(zones(_).piece), search.copy(boundary = boundary))
      val (tighter, left) = search.rank(zones, found)
      boundary = tighter
      candidates = left
      width *= Growth
    }
    (boundary, candidates.sorted.map(zones))
  }

  private def runWave(pieces: IndexedSeq[Piece], work: Work): Seq[Array[Byte]] = {
    val tasks = context.defaultParallelism.min(pieces.size / FirstWidth).min(MaxTasks)
    val shares = pieces.grouped((pieces.size - 1) / tasks + 1).toSeq
    val maxKeys = count + SpareKeys
    val results = context.parallelize(shares, shares.size).map(readKeys(work, _, maxKeys)).collect()
    counters = results.map(_._2).foldLeft(counters + Counters.of("waves", 1))(_ + _)
    results.toSeq.flatMap(_._1)
  }
}

private object Waves {

  /**
   * The zones in the first wave, and the fewest that are worth a task. The best few zones often fix the boundary. A
   * wider wave would more often spare a second job, but read more in vain.
   */
  private val FirstWidth = 4

  /** Each wave has this many times the zones of the last. Faster growth takes fewer jobs, but overshoots further. */
  private val Growth = 8

  /** A top-N of more rows gets no waves, as the driver would have to collect and rank that many keys from each task. */
  private val MaxRows = 10000

  // These bound the keys that the driver collects from a wave: `count + SpareKeys` from each of `MaxTasks` tasks.
  // Leaving keys out is safe, as any `count` matching rows prove a boundary, though perhaps a looser one.
  private val MaxTasks = 64
  private val SpareKeys = 4096

  private def readKeys(work: Work, pieces: IndexedSeq[Piece], maxKeys: Int): (Seq[Array[Byte]], Counters) =
    Using.resource(new BatchReader(Task(Some(work), None, Demand.AllRows, pieces))) { reader =>
      val types = work.request.output
      val rows = Iterator.continually(reader.next()).takeWhile(identity).flatMap(_ => reader.get().rowIterator.asScala)
      val keys = rows.take(maxKeys).map { row =>
        val out = new MessageWriter
        out.list(types.indices)(key =>
          out.value(if (row.isNullAt(key)) null else row.get(key, types(key)), types(key))).result
      }
      (keys.toVector, reader.counters)
    }
}
