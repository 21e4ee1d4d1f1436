package winnow.spark

import scala.annotation.unused

import org.apache.spark.sql.catalyst.FileSourceOptions
import org.apache.spark.sql.catalyst.plans.logical.Sample

/** What differs in Spark 4.2. */
object Shims {

  /** Whether Spark tells a scan the value of a scalar subquery. */
  final val OffersScalars = true

  def readsArchives(@unused options: FileSourceOptions): Boolean = false
  def isSeeded(sample: Sample): Boolean = sample.seed.nonEmpty
}

trait RuntimeFiltering extends PredicateFiltering
