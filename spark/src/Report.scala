package winnow.spark

import java.util

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.Dataset
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec

/** Reports what scans have done. Python's `winnow.spark.scans` calls it. */
object Report extends AdaptiveSparkPlanHelper {

  /** Returns the metrics of each of Winnow's scans in a dataset that has been collected. */
  def scans(dataset: Dataset[_]): util.List[util.Map[String, Long]] =
    collectWithSubqueries(dataset.queryExecution.executedPlan) {
      case scan: BatchScanExec if scan.scan.isInstanceOf[WinnowScan] =>
        val counted = Counters.metrics.map(metric => metric.name -> scan.metrics(metric.name).value).toMap
        (counted + ("rows_out" -> scan.metrics("numOutputRows").value)).asJava
    }.asJava

  /** Returns the bytes that the tasks in this JVM hold outside its heap. */
  def liveBytes: Long = Native.core.liveBytes()
}
