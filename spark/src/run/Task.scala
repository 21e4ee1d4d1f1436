package winnow.spark

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.read.{InputPartition, PartitionReader, PartitionReaderFactory}
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * One task's share of a scan. It depends on no other task and on no earlier attempt, so a retry gives the same rows.
 *
 * @param work
 *   absent if the core has nothing to read, as when all the pieces are left to Spark
 * @param countsFooters
 *   whether it counts the footers that it reads, which it doesn't if a survey has counted them
 */
final case class Task(
    work: Option[Work],
    sparkReader: Option[SparkReader],
    demand: Demand,
    pieces: IndexedSeq[Piece],
    countsFooters: Boolean = true)
    extends InputPartition {

  override def preferredLocations(): Array[String] =
    pieces.maxByOption(_.bytes).toArray.flatMap(_.file.hosts).filter(_ != "localhost")
}

final class Readers(isColumnar: Boolean) extends PartitionReaderFactory {
  override def supportColumnarReads(task: InputPartition): Boolean = isColumnar

  override def createColumnarReader(partition: InputPartition): PartitionReader[ColumnarBatch] = {
    val task = partition.asInstanceOf[Task]
    task.demand match {
      case _: Demand.Aggregates => new WeightedReader(new BatchReader(task))
      case _ => new BatchReader(task)
    }
  }

  /** Reads row by row, for a scan that has a column of a type that only Spark's reader supports. */
  override def createReader(partition: InputPartition): PartitionReader[InternalRow] =
    new PartitionReader[InternalRow] {
      private val task = partition.asInstanceOf[Task]
      private val rows = task.pieces.iterator.flatMap(task.sparkReader.get.rows)
      private var row: InternalRow = _

      override def next(): Boolean = rows.hasNext && { row = rows.next(); true }
      override def get(): InternalRow = row
      override def close(): Unit = ()
      override def currentMetricsValues(): Array[CustomTaskMetric] =
        Counters.of("files_left_to_spark", task.pieces.count(_.first == 0)).asMetrics
    }
}
