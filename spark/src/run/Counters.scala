package winnow.spark

import org.apache.spark.sql.connector.metric.{CustomMetric, CustomSumMetric, CustomTaskMetric}

/** Counts some of a scan's work, under the names of its SQL metrics. */
final case class Counters(values: Map[String, Long]) {
  def +(other: Counters): Counters = Counters(values ++ other.values.map { case (name, value) =>
    name -> (value + values.getOrElse(name, 0L))
  })

  def without(names: String*): Counters = Counters(values -- names)

  /** Leaves out what a survey of the same files has counted already. */
  def withoutFooters: Counters = without("files_opened", "files_not_indexed")

  def asMetrics: Array[CustomTaskMetric] = values.toArray.map { case (key, count) =>
    new CustomTaskMetric {
      override def name(): String = key
      override def value(): Long = count
    }
  }
}

object Counters {
  val Zero: Counters = Counters(Map.empty[String, Long])

  def of(name: String, value: Long): Counters = Counters(Map(name -> value))

  def read(in: MessageReader): Counters = Counters(in.list(in.text() -> in.number()).toMap)

  def metrics: Array[CustomMetric] = Array(
    "files_total",
    "files_opened",
    "files_read",
    "row_groups_read",
    "pages_read",
    "bytes_read",
    "manifests_read",
    "files_left_to_spark",
    "join_filter_rows_removed",
    "group_boundary_rows_removed",
    "footers_from_index",
    "row_groups_from_totals",
    "files_not_indexed",
    "index_problems",
    "survey_tasks",
    "waves").map(new CounterMetric(_))
}

final class CounterMetric(val name: String) extends CustomSumMetric {

  /** Spark's user interface creates an instance by reflection, only to add up values. */
  def this() = this("")

  override def description(): String = name.replace('_', ' ')
}
