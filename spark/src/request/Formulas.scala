package winnow.spark

import scala.collection.mutable

import org.apache.spark.sql.catalyst.expressions._

/** Writes expressions as the core's `Formula`s, from which it finds their range in a zone. */
final class Formulas(columnOf: Expression => Int) {

  /** The functions that the core may ask the `Host` to call at a zone's bounds. */
  val functions: mutable.Buffer[Expression] = mutable.Buffer.empty

  def write(expression: Expression, out: MessageWriter): MessageWriter = expression match {
    case field: Field => out.text("column").number(columnOf(field))
    case Literal(value, of) if Types.isOrdered(of) && !Types.isFloat(of) => out.text("constant").value(value, of)
    case If(condition, yes, no) => write(CaseWhen(Seq(condition -> yes), no), out)
    case CaseWhen(branches, otherwise) =>
      out.text("case").list(branches.map(_._2) :+ otherwise.getOrElse(Literal(null, expression.dataType)))(write(
        _,
        out))
      out.list(branches.map(_._1))(new Conditions(out, columnOf).write)
    case _ => Monotonic.callOf(expression).fold[MessageWriter](out.text("unknown"))(writeCall(_, out))
  }

  private def writeCall(call: Monotonic.Call, out: MessageWriter): MessageWriter = {
    out.text("call").number(add(call.function)).flag(Types.isFloat(call.function.dataType))
    out.list(call.parameters) { case Monotonic.Parameter(argument, shape, clock) =>
      out.dataType(argument.dataType).flag(clock.nonEmpty)
      clock.map(add).foreach(out.number)
      out.text(shape.name)
      shape.detail.foreach(out.number)
      write(argument, out)
    }
  }

  private def add(function: Expression): Long = (functions += function).size - 1L
}
