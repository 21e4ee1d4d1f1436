package winnow.spark

import org.apache.spark.sql.types._

/** Says which of Spark's types the core can read and compare. */
object Types {

  /** Whether the core compares values of this type as Spark does. It doesn't for strings with a collation. */
  def isOrdered(of: DataType): Boolean = of match {
    case BooleanType | ByteType | ShortType | IntegerType | LongType | FloatType | DoubleType => true
    case DateType | TimestampType | TimestampNTZType | BinaryType | StringType => true
    case decimal: DecimalType => decimal.scale >= 0
    case _ => false
  }

  def isFlat(of: DataType): Boolean = isOrdered(of) || of.isInstanceOf[StringType]

  def isReadable(of: DataType): Boolean = of match {
    case StructType(fields) if fields.isEmpty => false
    case _ => isFlat(of) || (children(of).nonEmpty && children(of).forall(isReadable))
  }

  def isTime(of: DataType): Boolean = of == DateType || of == TimestampType || of == TimestampNTZType
  def isFloat(of: DataType): Boolean = of == FloatType || of == DoubleType

  /** Returns a type's children as the core sees them, for which a map is a list of pairs. */
  def children(of: DataType): Seq[DataType] = of match {
    case struct: StructType => struct.map(_.dataType)
    case ArrayType(element, _) => Seq(element)
    case MapType(key, value, _) => Seq(pair(key, value))
    case _ => Nil
  }

  def leaves(of: DataType): Seq[DataType] = if (children(of).isEmpty) Seq(of) else children(of).flatMap(leaves)

  /** Strips collations, which change no bytes. Spark's converter from rows to columns takes no type that has one. */
  def uncollated(of: DataType): DataType = of match {
    case _: StringType => StringType
    case struct: StructType => StructType(struct.map(field => field.copy(dataType = uncollated(field.dataType))))
    case list: ArrayType => list.copy(elementType = uncollated(list.elementType))
    case map: MapType => map.copy(keyType = uncollated(map.keyType), valueType = uncollated(map.valueType))
    case _ => of
  }

  def pair(key: DataType, value: DataType): StructType = new StructType().add("key", key).add("value", value)
}
