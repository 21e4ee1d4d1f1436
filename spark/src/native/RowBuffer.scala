package winnow.spark

import java.util.Arrays

import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.unsafe.Platform

/** Holds copies of up to a batch of rows, in the form that src/jni/unsafe_rows.hpp reads. */
final class RowBuffer {
  private val starts = new Array[Int](Native.BatchRows)
  var bytes = new Array[Byte](1 << 16)
  var size = 0
  var count = 0

  def isFull: Boolean = count == Native.BatchRows || size > RowBuffer.EnoughBytes

  def add(row: UnsafeRow): Unit = {
    val end = Math.addExact(size + 8, row.getSizeInBytes)
    if (end > bytes.length) bytes = Arrays.copyOf(bytes, end max (end + end / 2))
    Platform.putLong(bytes, address(size), row.getSizeInBytes)
    row.writeToMemory(bytes, address(size + 8))
    starts(count) = size
    count += 1
    size = end
  }

  def point(row: UnsafeRow, at: Int): UnsafeRow = {
    row.pointTo(bytes, address(starts(at) + 8), Platform.getInt(bytes, address(starts(at))))
    row
  }

  def clear(): Unit = {
    size = 0
    count = 0
  }

  private def address(offset: Int): Long = Platform.BYTE_ARRAY_OFFSET.toLong + offset
}

private object RowBuffer {

  /** A batch of wide rows ends early at this size, which bounds the buffer at the cost of more calls to the core. */
  private val EnoughBytes = 4 << 20
}
