package winnow.spark

import org.apache.spark.memory.{MemoryConsumer, MemoryMode, TaskMemoryManager}
import org.apache.spark.sql.execution.SparkInternals

/**
 * Takes what the core holds for a task out of Spark's off-heap memory, so that sorts and joins spill to make room. It
 * settles after each call, which does one bounded step of work.
 */
final class NativeMemory private (manager: TaskMemoryManager) extends MemoryConsumer(manager, MemoryMode.OFF_HEAP) {
  private var held = 0L

  def charging[T](call: => T): T = {
    val before = Native.core.bytesOfThread()
    val result = call
    held += Native.core.bytesOfThread() - before
    val wanted = (held.max(0) + NativeMemory.Step - 1) / NativeMemory.Step * NativeMemory.Step
    if (wanted > getUsed) acquireMemory(wanted - getUsed)
    else if (wanted + NativeMemory.Step < getUsed) freeMemory(getUsed - wanted)
    if (held > getUsed)
      throw new WinnowException(
        s"Winnow needs $held bytes for a task, and Spark has $getUsed to spare. Raise spark.memory.offHeap.size")
    result
  }

  def release(): Unit = freeMemory(getUsed)

  /** The pages that a scan holds are those that it is delivering. */
  override def spill(size: Long, trigger: MemoryConsumer): Long = 0
}

object NativeMemory {

  /** Asking Spark takes a lock that all tasks share, so memory is taken in steps of this size. */
  private val Step = 1L << 20

  /** Gives nothing if Spark has no off-heap memory. */
  def ofTask(): Option[NativeMemory] =
    Some(SparkInternals.taskMemory).filter(_.getTungstenMemoryMode == MemoryMode.OFF_HEAP).map(new NativeMemory(_))
}
