package winnow.spark

import scala.collection.mutable

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.plans.logical.{Aggregate, LogicalPlan, Project}
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation
import org.apache.spark.sql.types._

/**
 * The rules `metadata_aggregates` and `scan_aggregates` let a scan deliver a few synthetic rows for each group, each
 * with the number of rows that it stands for. A row that is delivered as it was read has the weight 1.
 *
 * {{{
 * SELECT country, count(*), sum(bytes) FROM events GROUP BY country
 *
 * Before                                     After
 * Aggregate country, count(1), sum(bytes)    Aggregate country, coalesce(sum(weight), 0), sum(bytes * weight)
 *   WinnowScan                                 WinnowScan Demand: [country, sum(bytes)]
 * }}}
 *
 * Spark's own pushdown of aggregates won't do. It casts a partial sum back to its column's type, which overflows.
 */
object ScanAggregates extends AliasHelper {
  def apply(aggregate: Aggregate, settings: Settings): LogicalPlan = aggregate.child match {
    case project: Project if project.projectList.forall(_.deterministic) =>
      val aliases = getAliasMap(project)
      val inlined = aggregate.copy(
        groupingExpressions = aggregate.groupingExpressions.map(replaceAlias(_, aliases)),
        aggregateExpressions = aggregate.aggregateExpressions.map(replaceAliasButKeepName(_, aliases)),
        child = project.child)
      Some(apply(inlined, settings)).filter(_ ne inlined).getOrElse(aggregate)
    case Scanned(relation, scan) if scan.demand == Demand.AllRows && aggregate.missingInput.isEmpty =>
      new Rewrite(relation, scan, settings.uses("scan_aggregates")).of(aggregate).getOrElse(aggregate)
    case _ => aggregate
  }

  private final class Rewrite(relation: DataSourceV2ScanRelation, scan: WinnowScan, takesSums: Boolean) {
    private val weight = AttributeReference("weight", LongType, nullable = false)()
    private val constants = mutable.LinkedHashSet.empty[Expression]
    private val minima, maxima, counted, summed = mutable.LinkedHashSet.empty[Field]

    /** Gives nothing unless synthetic rows can serve all of the aggregate. */
    def of(aggregate: Aggregate): Option[Aggregate] = {
      val groups = aggregate.groupingExpressions.map(Scanned.inFields(_, relation))
      val results = aggregate.aggregateExpressions.map(Scanned.inFields(_, relation))
      constants ++= groups
      val weighted = results.flatMap(_.collect { case call: AggregateExpression => call -> weigh(call) }).toMap
      val demand = Demand.Aggregates(
        constants.toSeq.filterNot(_.foldable),
        minima.toSeq,
        maxima.toSeq,
        counted.toSeq,
        summed.toSeq)
      val isServed = weighted.values.forall(_.nonEmpty) && (demand.constants ++ demand.inputs).forall(Field.isKey) &&
        results.forall(Field.in(_).forall(demand.inputs.contains)) &&
        !results.exists(_.exists(part => part.isInstanceOf[PlanExpression[_]] || part.isInstanceOf[PythonUDF]))
      Option.when(isServed) {
        val columns = demand.inputs.map(field => field -> attributeFor(field))
        def resolve(expression: Expression) = expression.transform { case field: Field => columns.toMap.apply(field) }
        val named = aggregate.aggregateExpressions.lazyZip(results).map { (old, result) =>
          val value = resolve(trimAliases(result).transformUp { case call: AggregateExpression => weighted(call).get })
          Alias(value, old.name)(old.exprId, old.qualifier, Some(old.metadata))
        }
        aggregate.copy(
          groupingExpressions = groups.map(resolve),
          aggregateExpressions =
            aggregate.aggregateExpressions.lazyZip(named).map((old, now) => if (now.child == old) old else now),
          child = relation.copy(scan = scan.copy(demand = demand), output = columns.map(_._2) :+ weight))
      }
    }

    private def attributeFor(field: Field): AttributeReference = relation.output
      .find(column => field.path == Seq(column.name))
      .getOrElse(AttributeReference(field.toString, field.dataType)())

    /** Notes what a call needs of the synthetic rows, and returns what gives its result from them. */
    private def weigh(call: AggregateExpression): Option[Expression] = {
      def total(function: AggregateFunction) = function.toAggregateExpression(isDistinct = false, call.filter)
      def weightOf(values: Seq[Expression]) = total(Sum(values.foldLeft[Expression](weight) { (rest, value) =>
        If(IsNull(value), Literal(null, LongType), rest)
      }))
      def times(value: Expression, in: DataType) = Multiply(Cast(value, in), Cast(weight, in))
      // Each synthetic column is right only by itself, so all else that a call looks at must be constant in a group.
      constants ++= call.filter
      call.aggregateFunction match {
        case function @ (_: Min | _: Max) =>
          add(function.children.head, if (function.isInstanceOf[Min]) minima else maxima)
          Some(call)
        case Count(values) if call.isDistinct =>
          constants ++= values
          Some(call)
        case Count(Seq(value)) =>
          add(value, counted)
          Some(Coalesce(Seq(weightOf(Seq(value).filter(_.nullable)), Literal(0L))))
        case sum: Sum if !call.isDistinct && addSummed(sum.child) =>
          Some(total(sum.copy(child = times(sum.child, sum.dataType))))
        case average: Average if !call.isDistinct && addSummed(average.child) =>
          Some(Divide(total(Sum(times(average.child, DoubleType))), Cast(weightOf(Seq(average.child)), DoubleType)))
        case _ => None
      }
    }

    private def add(value: Expression, fields: mutable.Set[Field]): Unit = value match {
      case field: Field => fields += field
      case _ => constants += value
    }

    /** Spark sums a short decimal as a long. The core keeps a value times its weight within a long. */
    private def addSummed(value: Expression): Boolean = takesSums && (value match {
      case UnscaledValue(field: Field) => summed += field; true
      case field @ Field(_, ByteType | ShortType | IntegerType | LongType | DoubleType) => summed += field; true
      case _ => false
    })
  }
}
