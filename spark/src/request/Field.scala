package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.{DataType, StructType}

/**
 * A table's column, or a field within its structs. Unlike an attribute it has only a name and no id, so two scans that
 * do the same work compare as equal.
 */
final case class Field(path: Seq[String], dataType: DataType) extends LeafExpression with Unevaluable {
  override def nullable: Boolean = true
  override def toString: String = path.mkString(".")
  override def sql: String = toString
}

object Field {
  def all(columns: StructType): Seq[Field] = columns.map(column => Field(Seq(column.name), column.dataType))

  def find(columns: StructType, path: Seq[String]): Option[Field] = path
    .foldLeft(Option[DataType](columns)) {
      case (Some(struct: StructType), name) => struct.find(_.name == name).map(_.dataType)
      case _ => None
    }
    .map(Field(path, _))

  def in(expression: Expression): Seq[Field] = expression.collect { case field: Field => field }.distinct

  /** Replaces attributes with fields. The attributes' names must be the table's own. */
  def replacing(expression: Expression): Expression = expression.transformUp {
    case column: AttributeReference => Field(Seq(column.name), column.dataType)
    case get @ GetStructField(Field(path, struct: StructType), ordinal, _) =>
      Field(path :+ struct(ordinal).name, get.dataType)
  }

  /** Replaces fields with the attributes in `columns`, which undoes `replacing`. */
  def resolving(expression: Expression, columns: Seq[Attribute]): Expression = expression.transformUp {
    case Field(path, _) =>
      path.tail.foldLeft[Expression](columns.find(_.name == path.head).get) { (struct, name) =>
        GetStructField(struct, struct.dataType.asInstanceOf[StructType].fieldIndex(name), Some(name))
      }
  }

  /** Whether a scan can evaluate the expression, on any rows and any number of times. */
  def isEvaluable(expression: Expression): Boolean = expression.deterministic && !expression.exists {
    case field: Field => !Types.isFlat(field.dataType)
    case _: Unevaluable | _: PlanExpression[_] | _: UserDefinedExpression | _: NonSQLExpression => true
    case _ => false
  }

  /** Whether a scan can evaluate the expression, and the core can compare its values. */
  def isKey(expression: Expression): Boolean = Types.isOrdered(expression.dataType) && isEvaluable(expression)
}
