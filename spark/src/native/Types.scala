package winnow.spark

import org.apache.spark.sql.types._

/** Which of Spark's types the core knows. */
object Types {

  /** Whether the core compares its values as Spark does. A collation it doesn't. */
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

  def isFloat(of: DataType): Boolean = of == FloatType || of == DoubleType

  /** As the core has them: a map is a list of pairs. */
  def children(of: DataType): Seq[DataType] = of match {
    case struct: StructType => struct.map(_.dataType)
    case ArrayType(element, _) => Seq(element)
    case MapType(key, value, _) => Seq(pair(key, value))
    case _ => Nil
  }

  def leaves(of: DataType): Seq[DataType] = if (children(of).isEmpty) Seq(of) else children(of).flatMap(leaves)

  /** A collation changes no bytes, and Spark converts only rows without one to columns. */
  def uncollated(of: DataType): DataType = of match {
    case _: StringType => StringType
    case struct: StructType => StructType(struct.map(field => field.copy(dataType = uncollated(field.dataType))))
    case list: ArrayType => list.copy(elementType = uncollated(list.elementType))
    case map: MapType => map.copy(keyType = uncollated(map.keyType), valueType = uncollated(map.valueType))
    case _ => of
  }

  def pair(key: DataType, value: DataType): StructType = new StructType().add("key", key).add("value", value)
}
