package winnow.spark

import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.planning.PhysicalOperation
import org.apache.spark.sql.catalyst.plans.logical.{Command, LogicalPlan}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.SparkInternals
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

/**
 * The rule `connector_scans` replaces the scans of Iceberg's and Delta's connectors, as `Takeover` does Parquet's.
 *
 * {{{
 * SELECT * FROM lake.db.events WHERE status = 500
 *
 * Before                                After
 * Filter status = 500                   Filter status = 500
 *   DataSourceV2Relation (Iceberg's)      DataSourceV2Relation (SnapshotTable)
 * }}}
 */
final case class ConnectorTakeover(session: SparkSession) extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = {
    lazy val settings = Settings.current
    lazy val ofPlan = obstacleIn(plan)
    if (!plan.exists(ConnectorScan.unapply(_).nonEmpty) || !settings.isEnabled || !settings.uses(
        Settings.ConnectorScans)) plan
    else
      plan.transformDown {
        case whole @ PhysicalOperation(projections, filters, leaf @ ConnectorScan(scan))
            if leaf.getTagValue(LeftToConnectorExec.Reason).isEmpty =>
          val used = leaf.output.filter(AttributeSet(projections ++ filters).contains)
          val surroundings = Takeover.surroundingsOf(leaf, filters, plan)
          val table = ofPlan.toLeft(()).flatMap(_ =>
            refusing(scan.open(session).flatMap(fit(_, leaf, used, filters, surroundings))))
          val replacement = table match {
            case Right(own) =>
              val output = leaf.output.collect {
                case column: AttributeReference if own.schema.fieldNames.contains(column.name) => column
              }
              DataSourceV2Relation(own, output, None, None, CaseInsensitiveStringMap.empty)
            case Left(reason) =>
              val left = if (isWrite(plan)) leaf else refusing(Right(scan.pinned)).getOrElse(leaf)
              left.setTagValue(LeftToConnectorExec.Reason, reason)
              left
          }
          whole.transformUp { case ConnectorScan(_) => replacement }
      }
  }

  private def isWrite(plan: LogicalPlan) = plan.exists(_.isInstanceOf[Command])

  private def obstacleIn(plan: LogicalPlan): Option[String] = Seq(
    isWrite(plan) -> "it is part of a write",
    plan.isStreaming -> "it is part of a stream",
    (Partitions.affectResult(plan) || Partitions.areCached) -> "the result may depend on its partitions",
    plan.exists(
      _.expressions.exists(_.exists(_.prettyName.startsWith("input_file_")))) -> "the query asks for its files")
    .collectFirst { case (true, reason) => reason }
    .orElse(Native.loaded.left.toOption)

  /** Gives the table the connector's own columns, and makes sure that the core reads what the scan needs. */
  private def fit(
      opened: SnapshotSource,
      leaf: LogicalPlan,
      used: Seq[Attribute],
      filters: Seq[Expression],
      surroundings: Surroundings): Either[String, SnapshotTable] = {
    def isSame(column: Attribute) = !MetadataAttribute.isValid(column.metadata) &&
      opened.schema.find(_.name == column.name).exists(own => SparkInternals.isSameType(own.dataType, column.dataType))
    val switch = Switches.changed(conf, opened.hadoop, used.map(_.dataType)).filter(_ => opened.replaced.nonEmpty)
    val obstacle = used.find(!isSame(_)).map(column => s"Winnow can't read ${column.name} as the connector does")
    obstacle.orElse(switch.map(name => s"$name is set")).toLeft {
      val columns = DataTypeUtils.fromAttributes(leaf.output.filter(isSame))
      val keys = StructType(opened.partitionSchema.flatMap(key => columns.find(_.name == key.name)))
      val table = SnapshotTable(opened.copy(schema = columns, partitionSchema = keys), surroundings)
      // Only Iceberg has files that aren't Parquet, and only its manifests tell.
      if (opened.replaced.isEmpty) {
        val pushdown = new Pushdown(table.source, surroundings)
        pushdown.pushFilters(filters.filterNot(SubqueryExpression.hasSubquery))
        pushdown.pruneColumns(DataTypeUtils.fromAttributes(used))
        pushdown.build().plannerFor(Demand.AllRows).requireReadable()
      }
      table
    }
  }

  /** Whatever the core refuses is the connector's to read, or to report. So is a connector that has changed. */
  private def refusing[T](work: => Either[String, T]): Either[String, T] =
    try work
    catch {
      case error: WinnowException => Left(error.getMessage)
      case error: ReflectiveOperationException => Left(s"Winnow doesn't know this release of the connector: $error")
    }
}
