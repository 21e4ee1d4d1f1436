package winnow.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.StringType
import org.apache.spark.unsafe.types.UTF8String

/** Tells the core what a filter looks for in text, by which it searches whole pages and looks into an index. */
object Searches {

  /** Whether an index can have the expression as a key. */
  def isTransform(expression: Expression): Boolean = expression match {
    case Lower(Text(_) | Lookup(_)) | Lookup(_) => true
    case _ => false
  }

  def writeTransform(expression: Expression, out: MessageWriter): MessageWriter = expression match {
    case Lower(Text(_)) => out.flag(true).flag(true).flag(false)
    case Lower(Lookup(path)) => out.flag(true).flag(true).flag(true).bytes(path.getBytes)
    case Lookup(path) => out.flag(true).flag(false).flag(true).bytes(path.getBytes)
    case _ => out.flag(false)
  }

  /** Writes the text or the pattern that a row must match to pass the filter. */
  def writeNeedles(filter: Expression, columnOf: Expression => Int, out: MessageWriter): MessageWriter = {
    def start(kind: String, field: Field, text: UTF8String) =
      out.text(kind).number(columnOf(field)).bytes(text.getBytes)
    filter match {
      case Contains(Searched(field, isLowered), Sought(text)) => start("piece", field, text).flag(isLowered)
      case EndsWith(Searched(field, isLowered), Sought(text)) => start("piece", field, text).flag(isLowered)
      case StartsWith(Searched(field, isLowered), Sought(text)) => start("piece", field, text).flag(isLowered)
      case EqualTo(Searched(field, true), Sought(text)) => start("piece", field, text).flag(true)
      case Like(Searched(field, isLowered), Sought(pattern), escape) if escape < 128 =>
        start("like", field, pattern).number(escape.toLong).flag(isLowered)
      case RLike(Searched(field, isLowered), Sought(pattern)) if NestedClass.findFirstIn(pattern.toString).isEmpty =>
        start("regular expression", field, pattern).flag(isLowered)
      case _ => out.text("none")
    }
  }

  /** Java has classes of characters within classes. RE2, whose syntax the core reads, doesn't. */
  private val NestedClass = """(?s)\[\^?\]?(?:[^\]\\]|\\.)*?\[""".r

  private object Text {
    def unapply(expression: Expression): Option[Field] = Some(expression).collect { case field @ Field(_, StringType) =>
      field
    }
  }

  private object Lookup {
    def unapply(expression: Expression): Option[UTF8String] = Some(expression).collect {
      case GetJsonObject(Text(_), Literal(path: UTF8String, _)) => path
    }
  }

  private object Searched {
    def unapply(expression: Expression): Option[(Field, Boolean)] = Some(expression).collect {
      case Text(field) => (field, false)
      case Lower(Text(field)) => (field, true)
    }
  }

  /** Java reads bytes that are no text as U+FFFD, so a needle with that character could match without being there. */
  private object Sought {
    def unapply(expression: Expression): Option[UTF8String] = Some(expression).collect {
      case Literal(text: UTF8String, StringType) if !text.toString.contains('\ufffd') => text
    }
  }
}
