package winnow.spark

import java.time.ZoneId
import java.util.Arrays

import scala.collection.mutable
import scala.util.Try

import org.apache.hadoop.conf.Configuration
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{BasePredicate, BoundReference, Predicate, UnsafeProjection}
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.unsafe.Platform

/**
 * Evaluates with Catalyst the expressions that the core has no kernel for. The core calls these methods by name through
 * JNI, and each takes and returns a message. Only one thread may use it.
 */
final class Host(request: Request, configuration: => Configuration, zone: ZoneId) extends Store(configuration, zone) {
  private val inputs = request.expressions.map(expression => new NativeVector.Batch(expression.inputs))
  private val filters = mutable.Map.empty[Int, BasePredicate]
  private val projections = mutable.Map.empty[Int, UnsafeProjection]
  private lazy val results = new RowBuffer

  /** Writes the positions of the rows that pass a filter into the core's memory, and returns their count. */
  def select(call: Array[Byte]): Array[Byte] = answer(call) { (in, out) =>
    val (id, batch) = readBatch(in)
    val positions = in.number()
    val filter = filters.getOrElseUpdate(id, Predicate.create(request.expressions(id).bound))
    var count = 0
    for (row <- 0 until batch.numRows) {
      if (filter.eval(batch.getRow(row))) {
        Platform.putInt(null, positions + 4L * count, row)
        count += 1
      }
    }
    out.number(count)
  }

  /** Computes a column for a batch, and returns its values as the bytes of a `RowBuffer`. */
  def evaluate(call: Array[Byte]): Array[Byte] = {
    val (id, batch) = readBatch(new MessageReader(call))
    val project = projections.getOrElseUpdate(id, UnsafeProjection.create(request.expressions(id).bound))
    results.clear()
    for (row <- 0 until batch.numRows) results.add(project(batch.getRow(row)))
    Arrays.copyOf(results.bytes, results.size)
  }

  /** Calls a function at a zone's bounds, where a failure only means that nothing is known. */
  def callFunction(call: Array[Byte]): Array[Byte] = answer(call) { (in, out) =>
    val function = request.functions(in.int())
    val values = Try {
      val arguments = function.children.collect { case parameter: BoundReference =>
        in.list(in.value(parameter.dataType))
      }
      arguments.transpose.map(row => function.eval(InternalRow.fromSeq(row)))
    }
    out.flag(values.isSuccess).list(values.getOrElse(Nil))(out.value(_, function.dataType))
  }

  private def readBatch(in: MessageReader): (Int, ColumnarBatch) = {
    val id = in.int()
    (id, inputs(id).at(in.number(), in.int()))
  }
}
