package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types._

/** Knows which of Catalyst's functions are monotonic, so that their range in a zone follows from the zone's bounds. */
object Monotonic {

  /** An argument that is not a literal. The core makes a `Function::Parameter` of it, with a domain and a margin. */
  final case class Parameter(argument: Expression, goesByLocalTime: Boolean, isDivisor: Boolean, turnsAtZero: Boolean)

  /** `function` takes the arguments that are not literals as `BoundReference`s. */
  final case class Call(function: Expression, parameters: Seq[Parameter])

  private val MaxDaysAdded = 1000000000 // Adding more could overflow a date's 32 bits, which would wrap round.

  def callOf(expression: Expression): Option[Call] = strictForm(expression).flatMap { function =>
    val places = function.children.indices.filterNot(function.children(_).isInstanceOf[Literal])
    val parameters = places.map { place =>
      val argument = function.children(place)
      val isDivisor = place == 1 && function.isInstanceOf[DivModLike]
      Parameter(argument, goesByLocalTime(function, argument), isDivisor, turnsAtZero = function.isInstanceOf[Abs])
    }
    val bound = function.children.zipWithIndex.map { case (child, place) =>
      if (places.contains(place)) BoundReference(places.indexOf(place), child.dataType, nullable = true) else child
    }
    val isSound = parameters.nonEmpty && parameters.forall(parameter => isNumberOrTime(parameter.argument.dataType))
    Option.when(isSound && isNumberOrTime(function.dataType))(Call(function.withNewChildren(bound), parameters))
  }

  def hasRange(expression: Expression): Boolean =
    expression.isInstanceOf[Field] || callOf(expression).exists(_.parameters.forall(each => hasRange(each.argument)))

  /**
   * Returns a form of a monotonic function that throws where the original would wrap round or give NULL. If that form
   * throws at none of a zone's bounds, the two agree everywhere between them.
   */
  private def strictForm(expression: Expression): Option[Expression] = Some(expression).collect {
    case add: Add => add.copy(evalContext = add.evalContext.copy(evalMode = EvalMode.ANSI))
    case subtract: Subtract => subtract.copy(evalContext = subtract.evalContext.copy(evalMode = EvalMode.ANSI))
    case multiply: Multiply => multiply.copy(evalContext = multiply.evalContext.copy(evalMode = EvalMode.ANSI))
    case divide: IntegralDivide if divide.left.dataType == LongType => // On decimals, it wraps round in any mode.
      divide.copy(evalContext = divide.evalContext.copy(evalMode = EvalMode.ANSI))
    case minus: UnaryMinus => minus.copy(failOnError = true)
    case abs: Abs => abs.copy(failOnError = true)
    case cast: Cast if isTime(cast.child.dataType) == isTime(cast.dataType) => cast.copy(evalMode = EvalMode.ANSI)
    case DateAdd(_, IntegerLiteral(days)) if days.toLong.abs < MaxDaysAdded => expression
    case DateSub(_, IntegerLiteral(days)) if days.toLong.abs < MaxDaysAdded => expression
    case _: Divide | _: Floor | _: Ceil | _: Sqrt | _: Year | _: TruncDate | _: TruncTimestamp => expression
    case _: UnixDate | _: UnixSeconds | _: UnixMillis | _: UnixMicros => expression
  }

  /** Whether the function uses a local clock that sometimes goes back, as it does when summer time ends. */
  private def goesByLocalTime(function: Expression, argument: Expression): Boolean = function match {
    case zoned: TimeZoneAwareExpression
        if argument.dataType != DateType && Seq(argument, function).exists(_.dataType == TimestampType) =>
      !zoned.zoneId.getRules.isFixedOffset
    case _ => false
  }

  private def isTime(of: DataType): Boolean = of == DateType || of == TimestampType || of == TimestampNTZType
  private def isNumberOrTime(of: DataType): Boolean =
    Types.isOrdered(of) && (isTime(of) || of.isInstanceOf[NumericType])
}
