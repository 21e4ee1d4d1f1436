package winnow.spark

import scala.util.Using

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Expression, UnsafeProjection}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.QueryExecution

/** A scan's `keys` must be among those of a join's other side. */
final case class JoinFilter(keys: Seq[Field], built: BuildSide)

/**
 * A join's small side, which is run once more to build a filter of its keys, whatever the join's strategy. It is run
 * with all its columns, as those may decide which rows of a CSV file are malformed.
 *
 * @param keys
 *   bound to the plan's output
 */
final class BuildSide(session: SparkSession, private val plan: LogicalPlan, private val keys: Seq[Expression]) {

  /** The serialized filter. Its first use runs a job, whose tasks each build a part, and merges the parts. */
  lazy val filter: Array[Byte] = {
    val bound = keys // The tasks must not capture the plan.
    val rows = QueryExecution.prepareExecutedPlan(session, plan).execute()
    val parts = if (rows.getNumPartitions > 0) rows else session.sparkContext.parallelize(Seq.empty[InternalRow], 1)
    parts.mapPartitions(part => Iterator(BuildSide.collect(part, bound))).treeReduce(BuildSide.merge)
  }

  override def equals(other: Any): Boolean = other match {
    case that: BuildSide => (this eq that) || (keys == that.keys && plan.sameResult(that.plan))
    case _ => false
  }

  override def hashCode(): Int = keys.hashCode()
}

private object BuildSide {
  private def collect(rows: Iterator[InternalRow], keys: Seq[Expression]): Array[Byte] = {
    val out = new MessageWriter
    Using.resource(new Handle(Native.core.openJoinKeys(out.list(keys.map(_.dataType))(out.dataType).result))) {
      handle =>
        val (toUnsafe, batch) = (UnsafeProjection.create(keys), new RowBuffer)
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
