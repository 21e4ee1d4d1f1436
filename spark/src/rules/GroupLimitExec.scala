package winnow.spark

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, WindowGroupLimit}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{SparkPlan, SparkStrategy, UnaryExecNode}
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.execution.window.{Final, Partial, WindowGroupLimitExec}

/**
 * The rule `group_limit`. Spark's own limit per group first sorts all of a task's rows, so this puts the core's limit
 * below that sort. It isn't needed where the scan itself applies the limit.
 *
 * {{{
 * SELECT * FROM (SELECT *, rank() OVER (PARTITION BY k ORDER BY v) AS r FROM a JOIN b USING (id)) WHERE r <= 3
 *
 * Before                          After
 * WindowGroupLimit 3, Final       WindowGroupLimit 3, Final
 *   Sort, Exchange                  Sort, Exchange
 *     WindowGroupLimit 3, Partial     WindowGroupLimit 3, Partial
 *       Sort k, v                       Sort k, v
 *         Join                            WinnowGroupLimit 3
 *                                           Join
 * }}}
 */
object GroupLimitStrategy extends SparkStrategy {
  override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
    case WindowGroupLimit(groups, order, rank, count, child)
        if applies(groups ++ order.map(_.child), order, count, child) =>
      val thinned = WinnowGroupLimitExec(groups, order, rank, count, planLater(child))
      val partial = WindowGroupLimitExec(groups, order, rank, count, Partial, thinned)
      Seq(WindowGroupLimitExec(groups, order, rank, count, Final, partial))
    case _ => Nil
  }

  private def applies(keys: Seq[Expression], order: Seq[SortOrder], count: Int, child: LogicalPlan): Boolean = {
    val settings = Settings.current
    settings.isEnabled && settings.uses("group_limit") && count <= settings.groupLimitThreshold && order.nonEmpty &&
    keys.forall(key => Field.isKey(Field.replacing(key))) && !DemandWalk.isServed(child) && Native.loaded.isRight
  }
}

/** Passes on the rows that are among their group's best so far: see src/jni/task_group_limit.hpp. */
final case class WinnowGroupLimitExec(
    groups: Seq[Expression],
    order: Seq[SortOrder],
    rank: Expression,
    count: Int,
    child: SparkPlan)
    extends UnaryExecNode {

  override def output: Seq[Attribute] = child.output
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)

  override lazy val metrics: Map[String, SQLMetric] =
    Map("numOutputRows" -> SQLMetrics.createMetric(sparkContext, "number of output rows"))

  override protected def doExecute(): RDD[InternalRow] = {
    val limit = Demand.GroupLimit(groups, order, count, rank)
    val (message, keys) = (limit.write(new MessageWriter).result, BindReferences.bindReferences(limit.keys, output))
    val (width, passed) = (output.size, longMetric("numOutputRows"))
    child.execute().mapPartitions(new BestSoFar(_, message, keys, width, passed), preservesPartitioning = true)
  }
}

/** Buffers a task's rows a batch at a time, sends their keys to the core, and delivers the rows that it keeps. */
private final class BestSoFar(
    input: Iterator[InternalRow],
    limit: Array[Byte],
    keys: Seq[Expression],
    width: Int,
    passed: SQLMetric)
    extends Iterator[InternalRow] {

  private val handle = new Handle(Native.core.openGroupLimit(limit))
  private val keysOf = UnsafeProjection.create(keys)
  private val (rows, keyRows) = (new RowBuffer, new RowBuffer)
  private val row = new UnsafeRow(width)
  private val kept = new Array[Int](Native.BatchRows)
  private var keptCount = 0
  private var delivered = 0

  override def hasNext: Boolean = {
    while (delivered == keptCount && input.hasNext) offerBatch()
    if (delivered == keptCount) handle.close()
    delivered < keptCount
  }

  override def next(): InternalRow = {
    if (!hasNext) throw new NoSuchElementException
    delivered += 1
    rows.point(row, kept(delivered - 1))
  }

  private def offerBatch(): Unit = {
    rows.clear()
    keyRows.clear()
    while (!rows.isFull && input.hasNext) {
      val next = input.next().asInstanceOf[UnsafeRow]
      rows.add(next)
      keyRows.add(keysOf(next))
    }
    keptCount = handle.use(_.offerToGroups(_, keyRows.bytes, keyRows.size, keyRows.count, kept))
    delivered = 0
    passed += keptCount
  }
}
