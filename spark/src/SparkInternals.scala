package org.apache.spark.sql.execution

import org.apache.spark.TaskContext
import org.apache.spark.memory.TaskMemoryManager
import org.apache.spark.rdd.InputFileBlockHolder
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.execution.datasources.DataSourceStrategy
import org.apache.spark.sql.execution.vectorized.WritableColumnVector
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.{DataType, StructType}

/** Exposes the package-private parts of Spark that Winnow uses, which is why it is in one of Spark's packages. */
object SparkInternals {
  def checkInterrupt(): Unit = Option(TaskContext.get()) match {
    case Some(task) => task.killTaskIfInterrupted()
    case None => if (Thread.interrupted()) throw new InterruptedException
  }

  def taskMemory: TaskMemoryManager = TaskContext.get().taskMemoryManager()

  /** Whether two types differ at most in what may be NULL. */
  def isSameType(a: DataType, b: DataType): Boolean = DataType.equalsIgnoreNullability(a, b)

  /** Sets what `input_file_name()` returns on this thread. */
  def setInputFile(url: String, size: Long): Unit = InputFileBlockHolder.set(url, 0, size)

  def toSourceFilter(filter: Expression): Option[Filter] =
    DataSourceStrategy.translateFilter(filter, supportNestedPredicatePushdown = true)

  def rowAppender(schema: StructType): (InternalRow, Array[WritableColumnVector]) => Unit =
    new RowToColumnConverter(schema).convert
}
