package winnow.spark

import org.apache.spark.sql.catalyst.FileSourceOptions
import org.apache.spark.sql.catalyst.expressions.{Expression, InSet}
import org.apache.spark.sql.catalyst.plans.logical.Sample
import org.apache.spark.sql.execution.{InSubqueryExec, ScalarSubquery}
import org.apache.spark.sql.internal.connector.SupportsRuntimeCatalystFiltering

/** What differs in Spark 4.3. */
object Shims {

  /** Whether Spark tells a scan the value of a scalar subquery. */
  final val OffersScalars = true

  def readsArchives(options: FileSourceOptions): Boolean = options.archiveFormatEnabled
  def isSeeded(sample: Sample): Boolean = sample.seed.nonEmpty
}

trait RuntimeFiltering extends SupportsRuntimeCatalystFiltering {

  /** The filters are in terms of `Field`s. */
  protected def filterAtRunTime(offered: Seq[Expression]): Unit

  override def filter(offered: Array[Expression]): Unit = filterAtRunTime(offered.toSeq.map(_.transformUp {
    case scalar: ScalarSubquery => scalar.toLiteral
    case in: InSubqueryExec if in.values().nonEmpty => InSet(in.child, in.values().get.toSet)
  }).map(Field.replacing))
}
