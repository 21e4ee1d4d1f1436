package winnow.spark

import org.apache.spark.TaskContext
import org.apache.spark.paths.SparkPath
import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.execution.SparkInternals
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.unsafe.Platform

/** Delivers a task's rows: the core's batches in place, and Spark's own for the files that the core leaves to it. */
final class BatchReader(task: Task) extends PartitionReader[ColumnarBatch] {
  private val (leftToSpark, pieces) = task.pieces.partition(_.isLeftToSpark)
  private val core = task.work.filter(_ => pieces.nonEmpty || leftToSpark.isEmpty).map(new CoreReader(_, pieces))
  private var ownCounters = Counters.Zero
  private var fromSpark = leftToSpark.iterator.flatMap(readBySpark)
  private var batch: ColumnarBatch = _

  private var weights = 0L // The address of the batch's weights, or 0 if it has none.

  /** Returns how many rows a row of the batch stands for. Only a synthetic row stands for more than itself. */
  def weight(row: Int): Long = if (weights == 0) 1 else Platform.getLong(null, weights + 8L * row)

  override def get(): ColumnarBatch = batch

  @scala.annotation.tailrec
  override def next(): Boolean =
    if (fromSpark.hasNext) deliver(fromSpark.next(), 0)
    else
      core.flatMap(_.next()) match {
        case Some(CoreReader.Rows(rows, address)) => deliver(rows, address)
        case Some(CoreReader.LeftToSpark(piece)) =>
          fromSpark = readBySpark(piece)
          next()
        case None => false
      }

  def counters: Counters = {
    val all = core.fold(ownCounters)(_.counters + ownCounters).without("files_total")
    if (task.countsFooters) all else all.withoutFooters
  }

  override def currentMetricsValues(): Array[CustomTaskMetric] = counters.asMetrics
  override def close(): Unit = core.foreach(_.close())

  private def deliver(rows: ColumnarBatch, addressOfWeights: Long): Boolean = {
    batch = rows
    weights = addressOfWeights
    true
  }

  private def readBySpark(piece: Piece): Iterator[ColumnarBatch] = {
    if (piece.first == 0) ownCounters += Counters.of("files_left_to_spark", 1)
    task.sparkReader.getOrElse(throw Store.changed(piece.file.name)).batches(piece)
  }
}

/** Reads some pieces through the core's `Task`, which is in src/jni/task.hpp. */
private final class CoreReader(work: Work, pieces: IndexedSeq[Piece]) extends AutoCloseable {
  import CoreReader._

  private val host = work.newHost()
  private val handle =
    try new Handle(Native.core.openTask(host, work.message(pieces).result))
    finally host.close() // This leaks no stream if opening fails. The host reopens those that it needs.
  // Listeners run in reverse order, so this one saves the counters before the handle's own listener frees it.
  TaskContext.get().addTaskCompletionListener[Unit](_ => close())
  private val view = new NativeVector.Batch(work.request.output)
  private val step = new Array[Long](4)
  private var currentFile = -1
  private var lastCounters = Counters.Zero

  @scala.annotation.tailrec
  def next(): Option[Step] = {
    SparkInternals.checkInterrupt()
    val slots = handle.borrow(_.nextStep(_, step))
    val (rows, file, weights) = (step(1).toInt, step(2).toInt, step(3))
    step(0) match {
      case HasRows if rows == 0 => next()
      case HasRows =>
        if (file != currentFile && work.layout.isInstanceOf[ParquetLayout]) {
          val input = pieces(file).file
          SparkInternals.setInputFile(SparkPath.fromPath(Store.toPath(input.name)).urlEncoded, input.size)
        }
        currentFile = file
        Some(Rows(view.at(slots, rows), weights))
      case HasHostFile =>
        currentFile = file
        Some(LeftToSpark(pieces(file)))
      case _ => None
    }
  }

  def counters: Counters =
    if (handle.isOpen) Counters.read(new MessageReader(handle.use(_.taskCounters(_)))) else lastCounters

  override def close(): Unit = {
    lastCounters = counters
    handle.close()
    host.close()
  }
}

private object CoreReader {
  sealed trait Step

  /** `weights` is the address of a long for each row, or 0 if each row stands for itself. */
  final case class Rows(batch: ColumnarBatch, weights: Long) extends Step
  final case class LeftToSpark(piece: Piece) extends Step

  // These are values of the core's `Scan::Step::Kind`.
  private final val HasRows = 0L
  private final val HasHostFile = 1L
}
