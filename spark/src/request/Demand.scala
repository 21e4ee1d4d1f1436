package winnow.spark

import org.apache.spark.sql.catalyst.expressions._

/** What the operators above a scan need of its rows, in terms of `Field`s. The scan may deliver more. */
sealed trait Demand

object Demand {
  case object AllRows extends Demand

  final case class Limit(count: Int) extends Demand

  final case class TopN(order: Seq[SortOrder], count: Int, keepsTies: Boolean) extends Demand {
    override def toString: String = s"Top $count${if (keepsTies) " with ties" else ""} by ${order.mkString(", ")}"
  }

  object TopN {

    /**
     * Makes a top-N on as many leading keys as the core can compare. `None` stands for a key that the scan can't
     * compute. If any key is left out, ties are kept, as that key may be what decides among them.
     */
    def of(order: Seq[Option[SortOrder]], count: Int, keepsTies: Boolean, settings: Settings): Option[TopN] = {
      val usable = order.takeWhile(_.exists(key => Field.isKey(key.child))).flatten
      val keys = if (settings.uses("top_n_further_keys")) usable else usable.take(1)
      Option.when(keys.nonEmpty && count > 0)(TopN(keys, count, keepsTies || keys.size < order.size))
    }
  }

  /** Only the rows that rank within `count` in their group are needed. */
  final case class GroupLimit(groups: Seq[Expression], order: Seq[SortOrder], count: Int, rank: Expression)
      extends Demand {
    def keys: Seq[Expression] = groups ++ order.map(_.child)

    override def toString: String = s"Top $count by ${order.mkString(", ")} of each ${groups.mkString("(", ", ", ")")}"

    /** Writes the limit as src/jni/task_group_limit.cpp reads it. The last number is the core's `RankKind`. */
    def write(out: MessageWriter): MessageWriter = {
      def writeKey(key: SortOrder) = writeDirection(key, out.dataType(key.dataType))
      out.list(groups.map(SortOrder(_, Ascending)))(writeKey).list(order)(writeKey).number(count)
      out.number(rank match {
        case _: RowNumber => 0
        case _: Rank => 1
        case _ => 2
      })
    }
  }

  /** A synthetic row may stand for many, and has a weight. See `Aggregation` in src/scan/request.hpp. */
  final case class Aggregates(
      constants: Seq[Expression],
      minima: Seq[Field],
      maxima: Seq[Field],
      counted: Seq[Field],
      summed: Seq[Field])
      extends Demand {
    def inputs: Seq[Field] = (constants.flatMap(Field.in) ++ minima ++ maxima ++ counted ++ summed).distinct

    override def toString: String = {
      val calls = Seq("min" -> minima, "max" -> maxima, "count" -> counted, "sum" -> summed)
      (constants.map(_.toString) ++ calls.flatMap { case (name, fields) =>
        fields.map(field => s"$name($field)")
      } :+ "count(*)")
        .mkString(", ")
    }
  }

  def writeDirection(key: SortOrder, out: MessageWriter): MessageWriter =
    out.flag(key.direction == Descending).flag(key.nullOrdering == NullsFirst)
}
