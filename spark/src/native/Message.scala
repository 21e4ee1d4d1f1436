package winnow.spark

import java.io.ByteArrayOutputStream
import java.math.{BigDecimal, BigInteger}
import java.nio.{ByteBuffer, ByteOrder}
import java.nio.charset.StandardCharsets.UTF_8

import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

// Messages are the byte arrays that cross JNI, and src/encoding/message.hpp is their other end. They have no field
// names, so both ends must agree on the order. Values are in Catalyst's internal forms.

private object ValueTag {
  final val Null = 0L
  final val Integer = 1L
  final val Float = 2L
  final val Bytes = 3L
}

final class MessageWriter {
  private val out = new ByteArrayOutputStream
  private val word = ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN)

  def result: Array[Byte] = out.toByteArray

  /** Appends bytes that another writer has produced, with no length before them. */
  def append(part: Array[Byte]): this.type = {
    out.writeBytes(part)
    this
  }

  def number(value: Long): this.type = append(word.putLong(0, value).array)
  def flag(value: Boolean): this.type = number(if (value) 1 else 0)
  def bytes(value: Array[Byte]): this.type = number(value.length).append(value)
  def text(value: String): this.type = bytes(value.getBytes(UTF_8))
  def numbers(values: Iterable[Int]): this.type = list(values)(number(_))

  def options(all: Map[String, String]): this.type = list(all) { case (name, value) => text(name).text(value) }

  def list[T](items: Iterable[T])(write: T => Any): this.type = {
    number(items.size)
    items.foreach(write)
    this
  }

  def value(value: Any, of: DataType): this.type = (value, of) match {
    case (null, _) => number(ValueTag.Null)
    case (truth: Boolean, _) => integer(if (truth) 1 else 0)
    case (string: UTF8String, _) => number(ValueTag.Bytes).bytes(string.getBytes)
    case (binary: Array[Byte], _) => number(ValueTag.Bytes).bytes(binary)
    case (decimal: Decimal, declared: DecimalType) =>
      val unscaled = decimal.toJavaBigDecimal.setScale(declared.scale).unscaledValue
      number(ValueTag.Integer).number(unscaled.longValue).number(unscaled.shiftRight(64).longValue)
    case (real: Number, FloatType | DoubleType) =>
      number(ValueTag.Float).number(java.lang.Double.doubleToLongBits(real.doubleValue))
    case _ => integer(value.asInstanceOf[Number].longValue)
  }

  def dataType(of: DataType): this.type = of match {
    case decimal: DecimalType => text("decimal").number(decimal.precision).number(decimal.scale).children(Nil, Nil)
    case StructType(fields) => named("struct").children(fields.map(_.name), fields.map(_.dataType))
    case ArrayType(element, _) => named("array").children(Nil, Seq(element))
    case MapType(key, value, _) => named("map").children(Nil, Seq(Types.pair(key, value)))
    case _: StringType => named("string").children(Nil, Nil)
    case _ => named(of.typeName).children(Nil, Nil)
  }

  private def integer(value: Long): this.type = number(ValueTag.Integer).number(value).number(value >> 63)
  private def named(name: String): this.type = text(name).number(0).number(0)
  private def children(names: Iterable[String], types: Iterable[DataType]): this.type =
    list(names)(text).list(types)(dataType)
}

final class MessageReader(message: Array[Byte]) {
  private val in = ByteBuffer.wrap(message).order(ByteOrder.LITTLE_ENDIAN)

  def number(): Long = in.getLong()
  def int(): Int = Math.toIntExact(number())
  def flag(): Boolean = number() != 0
  def text(): String = new String(bytes(), UTF_8)
  def list[T](read: => T): IndexedSeq[T] = Vector.fill(int())(read)

  def bytes(): Array[Byte] = {
    val read = new Array[Byte](int())
    in.get(read)
    read
  }

  /** Reads a number, a date or a time. Throws an `ArithmeticException` if the value lies outside its type. */
  def value(of: DataType): Any = number() match {
    case ValueTag.Null => null
    case ValueTag.Float =>
      val real = in.getDouble()
      if (of == FloatType) Float.box(real.toFloat) else Double.box(real)
    case _ =>
      val integer = new BigInteger(Array.fill(16)(in.get()).reverse)
      of match {
        case declared: DecimalType =>
          Decimal(new BigDecimal(integer, declared.scale), declared.precision, declared.scale)
        case ByteType => integer.byteValueExact
        case ShortType => integer.shortValueExact
        case IntegerType | DateType => integer.intValueExact
        case _ => integer.longValueExact
      }
  }

  def dataType(): DataType = (text(), int(), int(), list(text()), list(dataType())) match {
    case ("decimal", precision, scale, _, _) => DecimalType(precision, scale)
    case ("struct", _, _, names, types) => StructType(names.lazyZip(types).map(StructField(_, _)))
    case ("array", _, _, _, Seq(element)) => ArrayType(element)
    case ("map", _, _, _, Seq(pair: StructType)) => MapType(pair(0).dataType, pair(1).dataType)
    case (name, _, _, _, _) => DataType.fromJson(s"\"$name\"")
  }
}
