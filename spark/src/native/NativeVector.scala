package winnow.spark

import java.math.{BigDecimal, BigInteger}

import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.{ColumnarArray, ColumnarBatch, ColumnarMap, ColumnVector}
import org.apache.spark.unsafe.Platform
import org.apache.spark.unsafe.types.UTF8String

/** Reads a column in place, as the core has decoded it: see src/jni/batch.hpp, and src/types for the layouts. */
final class NativeVector(of: DataType) extends ColumnVector(of) {
  import NativeVector._

  private val children = Types.children(of).map(new NativeVector(_)).toArray
  private var values = 0L
  private var validity = 0L
  private var count = 0

  /** Points this vector and its children at consecutive slots, and returns the address of the next slot. */
  private def attach(slot: Long): Long = {
    values = Platform.getLong(null, slot)
    validity = Platform.getLong(null, slot + 8)
    count = Platform.getInt(null, slot + 16)
    children.foldLeft(slot + SlotBytes)((next, child) => child.attach(next))
  }

  override def hasNull: Boolean = validity != 0
  override def numNulls: Int = if (validity == 0) 0 else (0 until count).count(isNullAt)
  override def isNullAt(row: Int): Boolean =
    validity != 0 && (Platform.getByte(null, validity + (row >> 3)) >> (row & 7) & 1) == 0

  override def getBoolean(row: Int): Boolean = getByte(row) != 0
  override def getByte(row: Int): Byte = Platform.getByte(null, values + row)
  override def getShort(row: Int): Short = Platform.getShort(null, values + 2L * row)
  override def getInt(row: Int): Int = Platform.getInt(null, values + 4L * row)
  override def getLong(row: Int): Long = Platform.getLong(null, values + 8L * row)
  override def getFloat(row: Int): Float = Platform.getFloat(null, values + 4L * row)
  override def getDouble(row: Int): Double = Platform.getDouble(null, values + 8L * row)

  override def getDecimal(row: Int, precision: Int, scale: Int): Decimal =
    if (isNullAt(row)) null
    else if (precision <= 4) Decimal.createUnsafe(getShort(row), precision, scale)
    else if (precision <= 9) Decimal.createUnsafe(getInt(row), precision, scale)
    else if (precision <= 18) Decimal.createUnsafe(getLong(row), precision, scale)
    else {
      val (low, high) = (getLong(2 * row), getLong(2 * row + 1))
      val unscaled =
        if (high == low >> 63) BigDecimal.valueOf(low, scale)
        else new BigDecimal(new BigInteger(Array.tabulate(16)(i => getByte(16 * row + 15 - i))), scale)
      Decimal(unscaled, precision, scale)
    }

  override def getUTF8String(row: Int): UTF8String =
    if (isNullAt(row)) null
    else {
      val string = values + 16L * row
      val size = Platform.getInt(null, string)
      UTF8String.fromAddress(null, if (size <= InlineBytes) string + 4 else Platform.getLong(null, string + 8), size)
    }

  override def getBinary(row: Int): Array[Byte] = if (isNullAt(row)) null else getUTF8String(row).getBytes

  override def getArray(row: Int): ColumnarArray =
    if (isNullAt(row)) null else new ColumnarArray(children(0), getLong(2 * row).toInt, getLong(2 * row + 1).toInt)

  override def getMap(row: Int): ColumnarMap =
    if (isNullAt(row)) null
    else {
      val pairs = children(0)
      new ColumnarMap(pairs.getChild(0), pairs.getChild(1), getLong(2 * row).toInt, getLong(2 * row + 1).toInt)
    }

  override def getChild(ordinal: Int): ColumnVector = children(ordinal)

  /** There is nothing to free, as the core owns the memory. */
  override def close(): Unit = ()
}

object NativeVector {
  private final val SlotBytes = 24 // The size of a `Slot` in src/jni/batch.hpp.
  private final val InlineBytes = 12 // The core's `StringRef` holds a string up to this size in place of a pointer.

  /** Shows the core's batches to Spark, one at a time. Each call of `at` reuses the same `ColumnarBatch`. */
  final class Batch(types: Seq[DataType]) {
    private val vectors = types.map(new NativeVector(_)).toArray
    private val batch = new ColumnarBatch(vectors.toArray[ColumnVector])

    def at(slots: Long, rows: Int): ColumnarBatch = {
      vectors.foldLeft(slots)((next, vector) => vector.attach(next))
      batch.setNumRows(rows)
      batch
    }
  }
}
