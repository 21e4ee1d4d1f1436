package winnow.spark

import scala.collection.mutable

import org.apache.spark.sql.catalyst.expressions.{BoundReference, Expression}
import org.apache.spark.sql.types.DataType

/** What a scan is to do, in terms of `Field`s. The scan must apply `filters` exactly. Spark applies `hints` again. */
final case class Query(
    output: Seq[Expression],
    filters: Seq[Expression],
    hints: Seq[Expression] = Nil,
    demand: Demand = Demand.AllRows)

/** A query as src/jni/request_reader.cpp reads it, and the parts of it that the core leaves to the `Host`. */
final class Request(
    val message: Array[Byte],
    val output: Seq[DataType],
    val joinColumns: Seq[Seq[Int]],
    val expressions: IndexedSeq[Request.Evaluated],
    val functions: IndexedSeq[Expression])
    extends Serializable

object Request {

  /** A filter or computed column that the `Host` evaluates. It is bound to a row that has only its `inputs`. */
  final case class Evaluated(bound: Expression, inputs: Seq[DataType])

  def apply(query: Query, joinKeys: Seq[Seq[Field]], source: Source, settings: Settings): Request =
    new Builder(source, settings).build(query, joinKeys)

  // These are values of the core's `ScanColumn::Source`.
  private val Stored = 0
  private val FileConstant = 1
  private val Computed = 4

  private final class Builder(source: Source, settings: Settings) {
    private val columnNumbers = mutable.Map.empty[Expression, Int]
    private val columns = mutable.Buffer.empty[Array[Byte]]
    private val expressions = mutable.Buffer.empty[(Evaluated, Seq[Int])]
    private val formulas = new Formulas(columnOf)

    def build(query: Query, joinKeys: Seq[Seq[Field]]): Request = {
      // The core finds a system table's columns by position, so all of them come first, whether used or not.
      if (source.isSystemTable) Field.all(source.schema).foreach(columnOf)
      val joinColumns = joinKeys.map(_.map(columnOf))
      val body = new MessageWriter().numbers(query.output.map(columnOf))
      body.list(query.filters.map((_, false)) ++ query.hints.map((_, true))) { case (filter, isHint) =>
        new Conditions(body.number(addExpression(filter)), columnOf).write(filter).flag(isHint)
        Searches.writeNeedles(filter, columnOf, body)
      }
      writeDemand(query.demand, body)

      val out = new MessageWriter().text(settings.disabledInCore).flag(!settings.canHaveNan)
      out.list(expressions)(each => out.numbers(each._2)).list(columns)(out.append).append(body.result)
      new Request(
        out.result,
        query.output.map(_.dataType),
        joinColumns,
        expressions.map(_._1).toVector,
        formulas.functions.toVector)
    }

    private def writeDemand(demand: Demand, out: MessageWriter): MessageWriter = {
      def writeColumns(keys: Seq[Expression]) = out.numbers(keys.map(columnOf))
      demand match {
        case Demand.AllRows => out.text("all")
        case Demand.Limit(count) => out.text("limit").number(count)
        case Demand.TopN(order, count, keepsTies) =>
          out.text("top").list(order)(key => Demand.writeDirection(key, out.number(columnOf(key.child))))
          out.number(count).flag(keepsTies)
        case limit: Demand.GroupLimit =>
          limit.write(out.text("groups"))
          writeColumns(limit.groups)
          writeColumns(limit.order.map(_.child))
        case Demand.Aggregates(constants, minima, maxima, counted, summed) =>
          Seq(constants, minima, maxima, counted, summed).foldLeft(out.text("aggregation"))((_, of) => writeColumns(of))
      }
    }

    /** Returns an expression's column number, and adds the column if it is new. Its inputs are added before it. */
    private def columnOf(expression: Expression): Int = {
      if (!columnNumbers.contains(expression)) {
        val out = new MessageWriter
        expression match {
          case field: Field =>
            out.text(field.path.head).dataType(field.dataType)
            out.number(if (source.isPartitionKey(field)) FileConstant else Stored).list(field.path.tail)(out.text)
          case _ =>
            out.text("").dataType(expression.dataType).number(Computed).numbers(Nil).number(addExpression(expression))
            Searches.writeTransform(expression, formulas.write(expression, out))
        }
        columnNumbers(expression) = columns.size
        columns += out.result
      }
      columnNumbers(expression)
    }

    private def addExpression(expression: Expression): Int = {
      val inputs = Field.in(expression)
      val bound = expression.transform { case field: Field =>
        BoundReference(inputs.indexOf(field), field.dataType, nullable = true)
      }
      expressions += Evaluated(bound, inputs.map(_.dataType)) -> inputs.map(columnOf)
      expressions.size - 1
    }
  }
}
