package winnow.spark

import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.execution.vectorized.{ConstantColumnVector, OnHeapColumnVector}
import org.apache.spark.sql.types.{DataType, LongType}
import org.apache.spark.sql.vectorized.{ColumnarBatch, ColumnVector}

/**
 * Presents each row as the partial aggregates of the rows that it stands for. Spark merges them.
 *
 * @param owesZeros
 *   whether it must first deliver the aggregates of no rows: see `Task.addsZeros`
 */
final class AggregateReader(rows: BatchReader, aggregates: Demand.Aggregates, private var owesZeros: Boolean)
    extends PartitionReader[ColumnarBatch] {

  private val inputs = aggregates.inputs
  private val counts = aggregates.functions.map(_ => new OnHeapColumnVector(Native.BatchRows, LongType))
  private val onlyCountsRows = aggregates.functions.forall(_ == Demand.CountRows)
  private var batch: ColumnarBatch = _

  override def next(): Boolean = {
    if (owesZeros) batch = present(field => nulls(field.dataType), size = 1, weight = _ => 0)
    else if (rows.next()) {
      val read = rows.get()
      val column = (field: Field) => read.column(inputs.indexOf(field))
      // Groups are partition keys and a batch comes from one file, so all its rows are in one group.
      batch = if (onlyCountsRows) present(column, 1, _ => rows.totalWeight)
      else present(column, read.numRows, rows.weight)
    } else batch = null
    owesZeros = false
    batch != null
  }

  override def get(): ColumnarBatch = batch
  override def currentMetricsValues(): Array[CustomTaskMetric] = rows.currentMetricsValues()
  override def close(): Unit = rows.close()

  private def present(column: Field => ColumnVector, size: Int, weight: Int => Long): ColumnarBatch = {
    val results = aggregates.functions.lazyZip(counts).map {
      case (Demand.Min(of), _) => column(of)
      case (Demand.Max(of), _) => column(of)
      case (count, out) =>
        for (row <- 0 until size) out.putLong(row, weight(row))
        for (values <- count.input.map(column); row <- 0 until size) if (values.isNullAt(row)) out.putLong(row, 0)
        out
    }
    new ColumnarBatch((aggregates.groups.map(column) ++ results).toArray, size)
  }

  private def nulls(of: DataType): ColumnVector = {
    val vector = new ConstantColumnVector(1, of)
    vector.setNull()
    vector
  }
}
