package winnow.spark

import java.util

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.Dataset
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec

/** For `winnow.spark.scans` in Python. */
object Report extends AdaptiveSparkPlanHelper {

  /** The metrics of each of Winnow's scans in a dataset that has been collected. */
  def scans(dataset: Dataset[_]): util.List[util.Map[String, Long]] =
    collectWithSubqueries(dataset.queryExecution.executedPlan) {
      case scan: BatchScanExec if scan.scan.isInstanceOf[WinnowScan] =>
        val counted = Counters.metrics.map(metric => metric.name -> scan.metrics(metric.name).value).toMap
        (counted + ("rows_out" -> scan.metrics("numOutputRows").value)).asJava
    }.asJava

  /** The bytes that the tasks in this JVM hold outside its heap. */
  def liveBytes: Long = Native.core.liveBytes()
}
