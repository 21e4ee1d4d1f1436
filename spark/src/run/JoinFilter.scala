package winnow.spark

import scala.util.Using

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.QueryExecution
import org.apache.spark.sql.types.DataType

/** A scan's `keys` must be among the rows of `buildSide`, which is run apart from the join, whatever its strategy. */
final class JoinFilter(val keys: Seq[Field], private val buildSide: LogicalPlan) {

  /** Each task makes a filter of its own rows, and they are merged. Gives the wire format. */
  def build(session: SparkSession): Array[Byte] = {
    val types = buildSide.output.map(_.dataType)
    val rows = QueryExecution.prepareExecutedPlan(session, buildSide).execute()
    val parts = if (rows.getNumPartitions > 0) rows else session.sparkContext.parallelize(Seq.empty[InternalRow], 1)
    parts.mapPartitions(part => Iterator(JoinFilter.collect(part, types))).treeReduce(JoinFilter.merge)
  }

  override def equals(other: Any): Boolean = other match {
    case that: JoinFilter => keys == that.keys && buildSide.sameResult(that.buildSide)
    case _ => false
  }

  override def hashCode(): Int = keys.hashCode()
}

private object JoinFilter {
  private def collect(rows: Iterator[InternalRow], types: Seq[DataType]): Array[Byte] = {
    val out = new MessageWriter
    Using.resource(new Handle(Native.core.openJoinKeys(out.list(types)(out.dataType).result))) { handle =>
      val (toUnsafe, batch) = (UnsafeProjection.create(types.toArray), new RowBuffer)
      while (rows.hasNext) {
        batch.clear()
        while (!batch.isFull && rows.hasNext) batch.add(toUnsafe(rows.next()))
        handle.use(_.addJoinKeys(_, batch.bytes, batch.size, batch.count))
      }
      handle.use(_.finishJoinKeys(_))
    }
  }

  private def merge(a: Array[Byte], b: Array[Byte]): Array[Byte] =
    Native.core.mergeJoinFilters(new MessageWriter().bytes(a).bytes(b).result)
}
