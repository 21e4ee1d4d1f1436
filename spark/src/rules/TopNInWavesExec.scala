package winnow.spark

import scala.collection.mutable

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.plans.physical.{Partitioning, SinglePartition}
import org.apache.spark.sql.catalyst.util.TypeUtils
import org.apache.spark.sql.execution.{LeafExecNode, QueryExecution, SparkPlan, SparkStrategy}

/** Runs the waves of a `TopNInWaves`, each as a query of its own. The last one has the whole scan. */
final case class TopNInWavesExec(output: Seq[Attribute], @transient topN: TopNInWaves) extends LeafExecNode {
  import TopNInWavesExec._

  /** The plans that have run. */
  @transient val waves: mutable.Buffer[SparkPlan] = mutable.Buffer.empty

  override def nodeName: String = "WinnowTopNInWaves"
  override def innerChildren: Seq[LogicalPlan] = Seq(topN.plan)
  override protected def stringArgs: Iterator[Any] = Iterator(topN.sliced.order)
  override def outputPartitioning: Partitioning = SinglePartition

  override def executeCollect(): Array[InternalRow] = rows.clone()
  override def executeTake(count: Int): Array[InternalRow] = rows.take(count)
  override protected def doExecute(): RDD[InternalRow] = sparkContext.parallelize(rows.toSeq, 1)

  @transient private lazy val rows: Array[InternalRow] = {
    val found = slices().iterator.map(runOn).find(_.length == topN.count).getOrElse(run(topN.plan, topN.settings))
    val toUnsafe = UnsafeProjection.create(schema)
    found.map(toUnsafe(_).copy())
  }

  /** Any threshold gives a right answer. These are the best values of the best zones, while few zones reach them. */
  private def slices(): Seq[Slice] = {
    val TopNInWaves.Sliced(_, scan, order, needsNoNulls) = topN.sliced
    val (key, isNullFirst) = (order.child, order.nullOrdering == NullsFirst)
    val ascending = TypeUtils.getInterpretedOrdering(key.dataType)
    val bestFirst = if (order.isAscending) ascending else ascending.reverse
    val surveyed = scan.plannerFor(Demand.TopN(Seq(order), Int.MaxValue, keepsTies = true)).surveyOnDriver()
    val zones = surveyed.map(zone => (zone.piece.bytes, zone.bounds(key.dataType)))
    def bestOf(bounds: Zone.Bounds) =
      (if (order.isAscending) bounds.lower else bounds.upper).filterNot(_ => isNullFirst && bounds.mayHaveNulls)
    val ranked = zones.flatMap(zone => bestOf(zone._2)).sorted(bestFirst)
    val thresholds = Iterator.iterate(FirstWidth)(_ * Growth).takeWhile(_ < ranked.size).map(_.toInt).map(ranked)
    if (needsNoNulls && zones.exists(_._2.mayHaveNulls)) Nil
    else
      thresholds.distinct.map { threshold =>
        val literal = Literal(threshold, key.dataType)
        val isGood = if (order.isAscending) LessThanOrEqual(key, literal) else GreaterThanOrEqual(key, literal)
        val reached = zones.filter(zone => bestOf(zone._2).forall(bestFirst.lteq(_, threshold)))
        Slice(if (isNullFirst) Or(IsNull(key), isGood) else isGood, reached.map(_._1).sum)
      }.takeWhile(_.bytes * MaxShare <= zones.map(_._1).sum).toSeq
  }

  private def runOn(slice: Slice): Array[InternalRow] = {
    val TopNInWaves.Sliced(relation, scan, _, _) = topN.sliced
    val plan =
      topN.plan.transformUp { case same if same eq relation => relation.copy(scan = scan.filtered(slice.filter)) }
    val isWorthAJob = slice.bytes >= topN.settings.joinFilterMinScan
    run(plan, if (isWorthAJob) topN.settings else topN.settings.without("join_filter"))
  }

  private def run(plan: LogicalPlan, settings: Settings): Array[InternalRow] = session.withActive {
    val served = DemandWalk.serve(plan, settings)
    val execution = new QueryExecution(session, served) {
      override def optimizedPlan: LogicalPlan = served
    }
    waves += execution.executedPlan
    execution.executedPlan.executeCollect()
  }
}

object TopNInWavesExec extends SparkStrategy {
  private final case class Slice(filter: Expression, bytes: Long)

  // A wave costs a job or two however little it reads, so waves grow fast. All together read little over an eighth.
  private val FirstWidth = 2L
  private val Growth = 16
  private val MaxShare = 8

  override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
    case topN: TopNInWaves => Seq(new TopNInWavesExec(topN.output, topN))
    case _ => Nil
  }
}
