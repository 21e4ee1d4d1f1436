package winnow.spark

import java.util.concurrent.{ExecutionException, Executors, Future}

import scala.util.{Try, Using}

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{BoundReference, Expression, Literal, UnsafeProjection}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.{QueryExecution, SQLExecution}

/** A scan's `keys` must be among those of a join's other side. */
final case class JoinFilter(keys: Seq[Field], built: BuildSide)

/**
 * A scan's rows matter only if `condition` holds with some row of `built`. The condition has `Field`s of the scan, and
 * `BoundReference`s to that side's keys.
 */
final case class RowHint(condition: Expression, built: BuildSide) {

  /** Runs the side. It gives nothing if that has too many rows. */
  def evaluate(): Option[Expression] = built.fewRows.map { rows =>
    val alternatives =
      rows.map(row => condition.transform { case key: BoundReference => Literal(key.eval(row), key.dataType) })
    Conditions.anyOf(alternatives.distinct)
  }
}

/**
 * A join's small side, which is run once more to build a filter of its keys, whatever the join's strategy. It is run
 * with all its columns, as those may decide which rows of a CSV file are malformed.
 *
 * @param keys
 *   bound to the plan's output
 */
final class BuildSide(session: SparkSession, val plan: LogicalPlan, private val keys: Seq[Expression]) {

  /** The sides of the same query's other joins. Spark plans one scan at a time, so the first starts all their jobs. */
  var siblings: Iterable[BuildSide] = Nil

  // Scala holds the object's lock while it computes a lazy value, so these only start their work.
  private lazy val job: Future[Array[Byte]] = start(build())
  private lazy val sample: Future[Option[Seq[InternalRow]]] = start(takeFewRows())

  private def start[T](work: => T): Future[T] = SQLExecution.withThreadLocalCaptured(session, BuildSide.Threads)(work)

  /** The keys of each row, if there are only a few. */
  def fewRows: Option[Seq[InternalRow]] = BuildSide.await(sample)

  private def takeFewRows(): Option[Seq[InternalRow]] = {
    val rows = QueryExecution.prepareExecutedPlan(session, plan).executeTake(BuildSide.FewRows + 1).toSeq
    // The join might never compute a key that fails.
    Try(rows.map(row => InternalRow.fromSeq(keys.map(_.eval(row))).copy())).toOption.filter(_.size <= BuildSide.FewRows)
  }

  /** Returns the serialized filter. It runs a job, whose tasks each build a part, and merges the parts. */
  private def build(): Array[Byte] = {
    val bound = keys // The tasks must not capture the plan.
    val rows = QueryExecution.prepareExecutedPlan(session, plan).execute()
    val parts = if (rows.getNumPartitions > 0) rows else session.sparkContext.parallelize(Seq.empty[InternalRow], 1)
    val count = parts.getNumPartitions
    parts.mapPartitions(part => Iterator(BuildSide.collect(part, bound, count))).treeReduce(BuildSide.merge)
  }

  override def equals(other: Any): Boolean = other match {
    case that: BuildSide => (this eq that) || (keys == that.keys && plan.sameResult(that.plan))
    case _ => false
  }

  override def hashCode(): Int = keys.hashCode()
}

object BuildSide {

  /** A scan tests each zone, and perhaps each row, against this many ranges at most. */
  private val FewRows = 256

  /** A side may wait for the filter of a scan within it, so the number of threads has no bound. */
  private lazy val Threads = Executors.newCachedThreadPool { (work: Runnable) =>
    val thread = new Thread(work, "winnow-join-filter")
    thread.setDaemon(true)
    thread
  }

  /** Runs the jobs side by side. */
  def filtersOf(sides: Seq[BuildSide]): Seq[Array[Byte]] = {
    (sides ++ sides.flatMap(_.siblings)).foreach(_.job)
    sides.map(side => await(side.job))
  }

  private def await[T](job: Future[T]): T =
    try job.get()
    catch { case error: ExecutionException => throw error.getCause }

  private def collect(rows: Iterator[InternalRow], keys: Seq[Expression], parts: Int): Array[Byte] = {
    val out = new MessageWriter
    out.list(keys.map(_.dataType))(out.dataType).number(parts)
    Using.resource(new Handle(Native.core.openJoinKeys(out.result))) {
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
