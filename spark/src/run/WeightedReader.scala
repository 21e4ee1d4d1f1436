package winnow.spark

import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector
import org.apache.spark.sql.types.LongType
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Adds a last column to each batch, with the number of rows that each row stands for: see `ScanAggregates`. */
final class WeightedReader(rows: BatchReader) extends PartitionReader[ColumnarBatch] {
  private val weights = new OnHeapColumnVector(Native.BatchRows, LongType)
  private var batch: ColumnarBatch = _

  override def next(): Boolean = rows.next() && {
    val read = rows.get()
    // With no other column, the rows differ in nothing, and one can stand for them all.
    val size = if (read.numCols == 0) 1 else read.numRows
    if (read.numCols == 0) weights.putLong(0, (0 until read.numRows).map(rows.weight).sum)
    else for (row <- 0 until size) weights.putLong(row, rows.weight(row))
    batch = new ColumnarBatch(Array.tabulate(read.numCols)(read.column) :+ weights, size)
    true
  }

  override def get(): ColumnarBatch = batch
  override def currentMetricsValues(): Array[CustomTaskMetric] = rows.currentMetricsValues()
  override def close(): Unit = rows.close()
}
