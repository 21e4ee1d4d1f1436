package winnow.spark

import scala.collection.mutable

import org.apache.spark.sql.classic.SparkSession

/**
 * Shares pieces among tasks by Spark's own `spark.sql.files` settings, and keeps them in order. The exception is that
 * the files of a split that has several are gathered at the first of them, and stay in one task.
 *
 * @param isReducing
 *   whether a task delivers few rows however much it is given, so that fewer and larger tasks do less work in all
 */
final class Packer(session: SparkSession, isReducing: Boolean) {
  private val conf = session.sessionState.conf

  def pack(pieces: Seq[Piece]): Seq[IndexedSeq[Piece]] = {
    val joined = Packer.joinNeighbours(Packer.gatherSplits(pieces))
    val total = joined.map(cost).sum
    val minTasks = conf.filesMinPartitionNum.getOrElse(session.sparkContext.defaultParallelism)
    val largest =
      if (isReducing) conf.filesMaxPartitionBytes.min(Long.MaxValue / Packer.ReducingFactor) * Packer.ReducingFactor
      else conf.filesMaxPartitionBytes
    val even = (total / minTasks + 1).max(conf.filesOpenCostInBytes).min(largest)
    val target = even.max(conf.filesMaxPartitionNum.fold(1L)(total / _ + 1))

    val tasks = mutable.Buffer.empty[mutable.Buffer[Piece]]
    val merged = joined.map(_.file).distinct.groupBy(_.split).collect { case (Some(split), Seq(_, _, _*)) =>
      split
    }.toSet
    var room = 0L
    for (piece <- joined.flatMap(split(_, target))) {
      val continuesSplit =
        piece.file.split.exists(merged) && tasks.lastOption.exists(_.last.file.split == piece.file.split)
      // A piece joins the current task if at least half of it fits.
      if (!continuesSplit && (room <= 0 || piece.bytes > 2 * room.min(Long.MaxValue / 2))) {
        tasks += mutable.Buffer.empty
        room = target
      }
      tasks.last += piece
      room -= cost(piece)
    }
    tasks.map(_.toVector).toSeq
  }

  private def cost(piece: Piece): Long = piece.bytes + conf.filesOpenCostInBytes

  private def split(piece: Piece, target: Long): Seq[Piece] = {
    val length = piece.end - piece.first
    val parts = ((piece.bytes - 1) / target + 1).min(length).max(1)
    val cuts = (0L to parts).map(part => piece.first + (BigInt(length) * part / parts).toLong)
    cuts.lazyZip(cuts.tail).map((first, end) => piece.copy(first = first, end = end))
  }
}

object Packer {

  /**
   * A reducing task may get this many times `maxPartitionBytes`. Tasks share no boundary while they run, so a larger
   * task skips more of its input. But it also runs longer where nothing can be skipped, and costs more to retry.
   */
  private val ReducingFactor = 32

  private def gatherSplits(pieces: Seq[Piece]): Seq[Piece] = {
    val firstPlaces = mutable.Map.empty[Split, Int]
    val places = pieces.zipWithIndex.map { case (piece, place) =>
      piece -> piece.file.split.fold(place)(firstPlaces.getOrElseUpdate(_, place))
    }
    places.sortBy(_._2).map(_._1)
  }

  private def joinNeighbours(pieces: Seq[Piece]): Seq[Piece] = pieces.foldLeft(Vector.empty[Piece]) {
    case (earlier :+ last, next)
        if last.file.name == next.file.name && last.file.split == next.file.split && last.end == next.first =>
      earlier :+ last.copy(end = next.end)
    case (earlier, next) => earlier :+ next
  }
}
