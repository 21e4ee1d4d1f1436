package winnow.spark

import scala.annotation.unused

import org.apache.spark.sql.catalyst.FileSourceOptions
import org.apache.spark.sql.catalyst.plans.logical.Sample

/** What differs in Spark 4.1. */
object Shims {

  /** Whether Spark tells a scan the value of a scalar subquery. */
  final val OffersScalars = false

  def readsArchives(@unused options: FileSourceOptions): Boolean = false

  /** This Spark draws a seed where the user gives none, and doesn't record which it was. */
  def isSeeded(@unused sample: Sample): Boolean = true
}

trait RuntimeFiltering extends PredicateFiltering
