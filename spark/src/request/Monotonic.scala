package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types._

/** Knows the shapes of Catalyst's functions, by which their range in a zone follows from the zone's bounds. */
object Monotonic {

  /** How a function's result goes as one argument grows. src/jni/request_reader.cpp knows these names. */
  sealed abstract class Shape(val name: String, val detail: Option[Long] = None)
  private case object Steady extends Shape("steady")
  private case object Divisor extends Shape("divisor")
  private case object TurningAtZero extends Shape("turning")
  private final case class Periodic(period: Int) extends Shape("periodic", Some(period.toLong))
  private final case class RemainderBy(divisor: Long) extends Shape("remainder", Some(divisor))

  // These are values of the core's `Period`.
  private val Seq(ofMinute, ofHour, ofDay, fromSunday, fromMonday, ofMonth, ofYear, ofIsoYear) =
    (0 until 8).map(Periodic): @unchecked

  /**
   * An argument that is not a literal. If the function goes by a local clock, `clock` converts such an argument to
   * local time, or from it.
   */
  final case class Parameter(argument: Expression, shape: Shape, clock: Option[Expression])

  /** `function` takes the arguments that are not literals as `BoundReference`s. */
  final case class Call(function: Expression, parameters: Seq[Parameter])

  private val MaxDaysAdded = 1000000000 // Adding more could overflow a date's 32 bits, which would wrap round.

  def callOf(expression: Expression): Option[Call] = strictForm(expression).flatMap { function =>
    val places = function.children.indices.filterNot(function.children(_).isInstanceOf[Literal])
    val parameters = places.map { place =>
      val argument = function.children(place)
      Parameter(argument, shapeOf(function, place), clockOf(function, argument))
    }
    val bound = function.children.zipWithIndex.map { case (child, place) =>
      if (places.contains(place)) BoundReference(places.indexOf(place), child.dataType, nullable = true) else child
    }
    val isSound = parameters.nonEmpty && parameters.forall(parameter => isNumberOrTime(parameter.argument.dataType))
    Option.when(isSound && isNumberOrTime(function.dataType))(Call(function.withNewChildren(bound), parameters))
  }

  def hasRange(expression: Expression): Boolean = expression match {
    case _: Field => true
    case _: CaseWhen | _: If => Field.isKey(expression)
    case _ => callOf(expression).exists(_.parameters.forall(each => hasRange(each.argument)))
  }

  private def shapeOf(function: Expression, place: Int): Shape = function match {
    case Remainder(_, Literal(divisor: Number, _), _) => RemainderBy(divisor.longValue)
    case _: DivModLike if place == 1 => Divisor
    case _: Abs => TurningAtZero
    case _ => Periods.applyOrElse(function, (_: Expression) => Steady)
  }

  private val Periods: PartialFunction[Expression, Shape] = {
    case _: Second => ofMinute
    case _: Minute => ofHour
    case _: Hour => ofDay
    case _: DayOfWeek => fromSunday
    case _: WeekDay => fromMonday
    case _: DayOfMonth => ofMonth
    case _: DayOfYear | _: Month | _: Quarter => ofYear
    case _: WeekOfYear => ofIsoYear
  }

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
    case cast: Cast if Types.isTime(cast.child.dataType) == Types.isTime(cast.dataType) =>
      cast.copy(evalMode = EvalMode.ANSI)
    case DateAdd(_, IntegerLiteral(days)) if days.toLong.abs < MaxDaysAdded => expression
    case DateSub(_, IntegerLiteral(days)) if days.toLong.abs < MaxDaysAdded => expression
    case _: Divide | _: Floor | _: Ceil | _: Sqrt | _: Year | _: TruncDate | _: TruncTimestamp => expression
    case _: UnixDate | _: UnixSeconds | _: UnixMillis | _: UnixMicros | _: DateDiff => expression
    case Remainder(_, Literal(divisor: Number, ByteType | ShortType | IntegerType | LongType), _)
        if divisor.longValue > 0 =>
      expression
    case _ if Periods.isDefinedAt(expression) => expression
  }

  /** A clock matters if it sometimes goes back, as when summer time ends, or if it says when a period starts. */
  private def clockOf(function: Expression, argument: Expression): Option[Expression] = Some(function).collect {
    case zoned: TimeZoneAwareExpression
        if argument.dataType != DateType && Seq(argument, function).exists(_.dataType == TimestampType) &&
          (Periods.isDefinedAt(function) || !zoned.zoneId.getRules.isFixedOffset) =>
      val other = if (argument.dataType == TimestampType) TimestampNTZType else TimestampType
      Cast(BoundReference(0, argument.dataType, nullable = true), other, zoned.timeZoneId)
  }

  private def isNumberOrTime(of: DataType): Boolean =
    Types.isOrdered(of) && (Types.isTime(of) || of.isInstanceOf[NumericType])
}
