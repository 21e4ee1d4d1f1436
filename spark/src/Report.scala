package winnow.spark

import java.util

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.classic.Dataset
import org.apache.spark.sql.execution.{SQLExecution, SparkPlan}
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec

/** Reports what scans have done, for Python's `winnow.spark.scans` and `winnow.explain`. */
object Report extends AdaptiveSparkPlanHelper {

  /** Returns the metrics of each of Winnow's scans in a dataset that has been collected. */
  def scans(dataset: Dataset[_]): util.List[util.Map[String, Long]] = scansIn(dataset).map { case (exec, _) =>
    val counted = Counters.metrics.map(metric => metric.name -> exec.metrics(metric.name).value).toMap
    (counted + ("rows_out" -> exec.metrics("numOutputRows").value)).asJava
  }.asJava

  /** Returns the table's name and the description of each of those scans. */
  def descriptions(dataset: Dataset[_]): util.List[util.List[String]] =
    scansIn(dataset).map { case (_, scan) => util.List.of(scan.source.name, scan.description()) }.asJava

  /** Returns why each scan that Winnow has left to a connector stays there. */
  def reasons(dataset: Dataset[_]): util.List[String] =
    nodesOf(dataset.queryExecution.executedPlan).collect { case left: LeftToConnectorExec => left.reason }.asJava

  /** Runs the dataset's own plan, so that it has metrics, and keeps none of its rows. Returns their number. */
  def run(dataset: Dataset[_]): Long =
    SQLExecution.withNewExecutionId(dataset.queryExecution, Some("explain"))(dataset.queryExecution.toRdd.count())

  /** Returns the bytes that the tasks in this JVM hold outside its heap. */
  def liveBytes: Long = Native.core.liveBytes()

  private def scansIn(dataset: Dataset[_]): Seq[(BatchScanExec, WinnowScan)] =
    nodesOf(dataset.queryExecution.executedPlan).collect { case exec: BatchScanExec => (exec, exec.scan) }.collect {
      case (exec, scan: WinnowScan) => (exec, scan)
    }

  private def nodesOf(plan: SparkPlan): Seq[SparkPlan] = collectWithSubqueries(plan) {
    case topN: TopNInWavesExec => topN.waves.toSeq.flatMap(nodesOf)
    case other => Seq(other)
  }.flatten
}
