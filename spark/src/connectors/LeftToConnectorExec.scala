package winnow.spark

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.{rules, InternalRow}
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.{ColumnarRule, FileSourceScanExec, SparkPlan, UnaryExecNode}
import org.apache.spark.sql.execution.datasources.v2.{BatchScanExec, DataSourceV2ScanRelation}
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Stands above a connector's scan only to say, in the plan, why Winnow has not taken it over. */
final case class LeftToConnectorExec(reason: String, child: SparkPlan) extends UnaryExecNode {
  override def nodeName: String = "WinnowLeftToConnector"
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering
  override def supportsColumnar: Boolean = child.supportsColumnar
  override def vectorTypes: Option[Seq[String]] = child.vectorTypes

  override protected def doExecute(): RDD[InternalRow] = child.execute()
  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = child.executeColumnar()
  override protected def withNewChildInternal(other: SparkPlan): SparkPlan = copy(child = other)
}

object LeftToConnectorExec {
  val Reason: TreeNodeTag[String] = TreeNodeTag("winnow_left_to_connector")

  /** This is Spark's last hook, so none of its rules has to see through the node. */
  object Rule extends ColumnarRule {
    override def postColumnarTransitions: rules.Rule[SparkPlan] = mark(_)
  }

  private def mark(plan: SparkPlan): SparkPlan = plan match {
    case _: LeftToConnectorExec => plan
    case _: BatchScanExec | _: FileSourceScanExec =>
      val relations = plan.logicalLink.toSeq.flatMap(_.collectLeaves()).map {
        case scan: DataSourceV2ScanRelation => scan.relation
        case other => other
      }
      relations.flatMap(_.getTagValue(Reason)).headOption.fold(plan)(LeftToConnectorExec(_, plan))
    case _ => plan.mapChildren(mark)
  }
}
