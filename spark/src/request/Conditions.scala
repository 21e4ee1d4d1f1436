package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.{BooleanType, StringType}
import org.apache.spark.unsafe.types.UTF8String

/**
 * Writes a filter as the core's `Condition`: see src/prune/condition.hpp. `columnOf` gives the column number of each
 * expression that the filter tests.
 */
final class Conditions(out: MessageWriter, columnOf: Expression => Int) extends PredicateHelper {
  import Conditions._

  def write(filter: Expression): MessageWriter = filter match {
    case _: And => out.text("and").list(splitConjunctivePredicates(filter))(write)
    case _: Or => out.text("or").list(splitDisjunctivePredicates(filter))(write)
    case Not(child) =>
      out.text("not")
      write(child)
    case IsNotNull(child) => write(Not(IsNull(child)))
    case IsNull(Ranged(tested)) => test("<=>", tested).value(null, tested.dataType)
    case EqualNullSafe(Ranged(tested), Literal(value, of)) => test("<=>", tested).value(value, of)
    case comparison @ BinaryComparison(Ranged(tested), Literal(value, of)) if Comparisons.contains(comparison.symbol) =>
      test("compare", tested).value(value, of).number(Comparisons.indexOf(comparison.symbol))
    case Reversed(comparison) => write(comparison)
    case In(Ranged(tested), list) if list.nonEmpty && list.forall(_.isInstanceOf[Literal]) =>
      test("in", tested).list(list)(item => out.value(item.eval(), tested.dataType))
    case InSet(Ranged(tested), values) if values.nonEmpty =>
      test("in", tested).list(values)(out.value(_, tested.dataType))
    case StartsWith(tested @ Field(_, StringType), Literal(prefix: UTF8String, _)) =>
      test("starts with", tested).bytes(prefix.getBytes)
    case Field(_, BooleanType) => write(EqualTo(filter, Literal.TrueLiteral))
    case Literal.FalseLiteral => out.text("or").numbers(Nil)
    case _ => out.text("opaque")
  }

  private def test(kind: String, tested: Expression): MessageWriter = out.text(kind).number(columnOf(tested))
}

object Conditions extends PredicateHelper {

  /** These are in the order of the core's `Comparison`. */
  private val Comparisons = Seq("=", "<>", "<", "<=", ">", ">=")

  def anyOf(filters: Seq[Expression]): Expression =
    if (filters.isEmpty) Literal.FalseLiteral else buildBalancedPredicate(filters, Or)

  /** Whether a filter can't raise an error, and so may see rows that an earlier filter would have dropped. */
  def cannotFail(filter: Expression): Boolean = !filter.exists {
    case _: Field | _: Literal | _: BoundReference | _: And | _: Or | _: Not | _: IsNull | _: IsNotNull => false
    case cast: Cast => !Cast.canUpCast(cast.child.dataType, cast.dataType)
    case _: BinaryComparison | _: In | _: InSet | _: StringPredicate => false
    case _ => true
  }

  /** Matches an expression whose range in a zone follows from the zone's bounds, or that an index may know. */
  private object Ranged {
    def unapply(tested: Expression): Option[Expression] =
      Option.when(Types.isOrdered(tested.dataType) && (Monotonic.hasRange(tested) || Searches.isTransform(tested)))(
        tested)
  }

  /** Matches a comparison that has its literal on the left, and swaps the sides. */
  private object Reversed {
    def unapply(filter: Expression): Option[Expression] = Some(filter).collect {
      case EqualTo(constant: Literal, Ranged(tested)) => EqualTo(tested, constant)
      case EqualNullSafe(constant: Literal, Ranged(tested)) => EqualNullSafe(tested, constant)
      case LessThan(constant: Literal, Ranged(tested)) => GreaterThan(tested, constant)
      case LessThanOrEqual(constant: Literal, Ranged(tested)) => GreaterThanOrEqual(tested, constant)
      case GreaterThan(constant: Literal, Ranged(tested)) => LessThan(tested, constant)
      case GreaterThanOrEqual(constant: Literal, Ranged(tested)) => LessThanOrEqual(tested, constant)
    }
  }
}
