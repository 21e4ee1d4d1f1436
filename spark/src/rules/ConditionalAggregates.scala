package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.plans.logical.{Aggregate, LogicalPlan, Project}

/**
 * The rule `conditional_aggregates`: if each aggregate has a condition, rows that meet none of them don't matter. With a
 * GROUP BY they would still show which groups exist, so it leaves those alone.
 *
 * {{{
 * SELECT count(*) FILTER (WHERE id < 10), sum(CASE WHEN id > 990 THEN bytes END) FROM events
 *
 * Before          After
 * Aggregate       Aggregate
 *   WinnowScan      WinnowScan Filters: [id < 10 OR id > 990]
 * }}}
 */
object ConditionalAggregates extends AliasHelper {
  def apply(aggregate: Aggregate): Aggregate = {
    val calls = aggregate.aggregateExpressions.flatMap(_.collect { case call: AggregateExpression => call })
    val conditions = calls.map(conditionOf)
    val isKnown = calls.nonEmpty && conditions.forall(_.nonEmpty) && aggregate.expressions.forall(_.deterministic) &&
      !aggregate.expressions.exists(_.exists(_.isInstanceOf[PythonFuncExpression]))
    if (aggregate.groupingExpressions.nonEmpty || !isKnown) aggregate
    else aggregate.copy(child = hint(aggregate.child, Conditions.anyOf(conditions.flatten.distinct)))
  }

  private def conditionOf(call: AggregateExpression): Option[Expression] =
    call.filter.orElse(Some(call.aggregateFunction).collect {
      case ignoringNulls @ (_: Count | _: Sum | _: Min | _: Max | _: Average) => ignoringNulls.children.head
    }.flatMap(whereNotNull))

  private def whereNotNull(value: Expression): Option[Expression] = value match {
    case CaseWhen(branches, None | Some(Literal(null, _))) => Some(Conditions.anyOf(branches.map(_._1)))
    case If(condition, _, Literal(null, _)) => Some(condition)
    case _ => None
  }

  private def hint(plan: LogicalPlan, condition: Expression): LogicalPlan = plan match {
    case project: Project if project.projectList.forall(_.deterministic) =>
      project.copy(child = hint(project.child, replaceAlias(condition, getAliasMap(project))))
    case Scanned(relation, scan) if scan.demand == Demand.AllRows && scan.hints.isEmpty =>
      Some(Scanned.inFields(condition, relation))
        .filter(each => Field.isEvaluable(each) && Conditions.cannotFail(each))
        .fold(plan)(each => relation.copy(scan = scan.copy(hints = Seq(each))))
    case _ => plan
  }
}
