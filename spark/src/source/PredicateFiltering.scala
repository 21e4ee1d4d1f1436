package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.connector.{expressions => v2}
import org.apache.spark.sql.connector.read.SupportsRuntimeV2Filtering

/** Takes the runtime filters of a Spark that can't offer them as Catalyst's own expressions. */
trait PredicateFiltering extends SupportsRuntimeV2Filtering {

  /** The filters are in terms of `Field`s. */
  protected def filterAtRunTime(offered: Seq[Expression]): Unit

  override def filter(offered: Array[v2.filter.Predicate]): Unit = filterAtRunTime(offered.toSeq.flatMap(convert))

  private def convert(predicate: v2.filter.Predicate): Option[Expression] = {
    val operands = predicate.children.toSeq.map {
      case column: v2.NamedReference => Field.find(readSchema(), column.fieldNames.toSeq)
      case constant: v2.Literal[_] => Some(Literal(constant.value, constant.dataType))
      case _ => None
    }
    val isUniform = operands.forall(_.nonEmpty) && operands.flatten.map(_.dataType).distinct.size == 1
    Some((predicate.name, operands.flatten)).filter(_ => isUniform).collect {
      case ("IN", (field: Field) +: values) if values.forall(_.foldable) => InSet(field, values.map(_.eval()).toSet)
      case ("=", Seq(left, right)) => EqualTo(left, right)
      case ("<", Seq(left, right)) => LessThan(left, right)
      case ("<=", Seq(left, right)) => LessThanOrEqual(left, right)
      case (">", Seq(left, right)) => GreaterThan(left, right)
      case (">=", Seq(left, right)) => GreaterThanOrEqual(left, right)
    }
  }
}
