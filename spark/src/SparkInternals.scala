package org.apache.spark.sql.execution

import org.apache.spark.TaskContext
import org.apache.spark.rdd.InputFileBlockHolder
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.execution.datasources.DataSourceStrategy
import org.apache.spark.sql.execution.vectorized.WritableColumnVector
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.StructType

/** Exposes the package-private parts of Spark that Winnow uses, which is why it is in one of Spark's packages. */
object SparkInternals {
  def checkInterrupt(): Unit = Option(TaskContext.get()) match {
    case Some(task) => task.killTaskIfInterrupted()
    case None => if (Thread.interrupted()) throw new InterruptedException
  }

  /** Sets what `input_file_name()` returns on this thread. */
  def setInputFile(url: String, size: Long): Unit = InputFileBlockHolder.set(url, 0, size)

  def toSourceFilter(filter: Expression): Option[Filter] =
    DataSourceStrategy.translateFilter(filter, supportNestedPredicatePushdown = true)

  def rowAppender(schema: StructType): (InternalRow, Array[WritableColumnVector]) => Unit =
    new RowToColumnConverter(schema).convert
}
