package winnow.spark

import java.io.{InputStream, IOException}
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, StandardCopyOption}

import scala.util.Using

import org.apache.spark.TaskContext

/** An error that the core has raised. It names the file, if there is one to blame. */
final class WinnowException(text: Array[Byte]) extends RuntimeException(new String(text, UTF_8)) {
  def this(text: String) = this(text.getBytes(UTF_8))
}

/**
 * The core's entry points, which src/jni/entry_points.cpp implements. A `store` is a `Store`, a `host` is a `Host`, and
 * a `handle` is the address that an `open` method has returned, which a `Handle` should own.
 */
final class Native private () {
  // These plan a scan. See `SnapshotSource.find`, `Work.survey` and `Work.rank`.
  @native def findTable(store: AnyRef, message: Array[Byte]): Array[Byte]
  @native def listFiles(host: AnyRef, message: Array[Byte]): Array[Byte]
  @native def survey(host: AnyRef, message: Array[Byte]): Array[Byte]
  @native def rank(host: AnyRef, message: Array[Byte]): Array[Byte]

  // These find tables by name. See `Catalog`.
  @native def openCatalog(store: AnyRef, message: Array[Byte]): Long
  @native def askCatalog(handle: Long, store: AnyRef, message: Array[Byte]): Array[Byte]

  // These find, use and build an index. See `Index`.
  @native def findIndex(store: AnyRef, message: Array[Byte]): Array[Byte]
  @native def countIndexed(host: AnyRef, message: Array[Byte]): Array[Byte]
  @native def buildIndex(host: AnyRef, message: Array[Byte]): Array[Byte]

  // These run one task's scan. See `CoreReader`.
  @native def openTask(host: AnyRef, message: Array[Byte]): Long
  @native def nextStep(handle: Long, step: Array[Long]): Long
  @native def taskCounters(handle: Long): Array[Byte]

  // These build a join filter in parts, and merge the parts. See `BuildSide`.
  @native def openJoinKeys(message: Array[Byte]): Long
  @native def addJoinKeys(handle: Long, rows: Array[Byte], size: Int, count: Int): Int
  @native def finishJoinKeys(handle: Long): Array[Byte]
  @native def mergeJoinFilters(message: Array[Byte]): Array[Byte]

  // These run a group limit on rows that come from Spark. See `WinnowGroupLimitExec`.
  @native def openGroupLimit(message: Array[Byte]): Long
  @native def offerToGroups(handle: Long, rows: Array[Byte], size: Int, count: Int, kept: Array[Int]): Int

  @native def free(handle: Long): Unit

  /** Returns the bytes that this thread has allocated in the core, less those that it has freed. */
  @native def bytesOfThread(): Long

  /** Returns the bytes that this JVM's tasks hold outside its heap. */
  @native def liveBytes(): Long
}

object Native {

  /** The maximum number of rows in a batch. It must equal the core's `kBatchRows`. */
  val BatchRows = 2048

  /** Holds the core, or the reason why its library can't be loaded. */
  lazy val loaded: Either[String, Native] = {
    val processor = System.getProperty("os.arch").replace("amd64", "x86_64")
    val platform = s"${System.getProperty("os.name")}-$processor"
    Option(getClass.getResourceAsStream(s"$platform/libwinnow_jni.so"))
      .toRight(s"Winnow's jar has no library for $platform")
      .flatMap { library =>
        try Using.resource(library)(load)
        catch {
          case error @ (_: IOException | _: UnsatisfiedLinkError) => Left(s"Winnow can't load its library: $error")
        }
      }
  }

  def core: Native = loaded.fold(cause => throw new WinnowException(cause), identity)

  private def load(library: InputStream): Either[String, Native] = {
    val copy = Files.createTempFile("libwinnow_jni", ".so")
    try {
      Files.copy(library, copy, StandardCopyOption.REPLACE_EXISTING)
      System.load(copy.toString)
      Right(new Native)
    } finally Files.delete(copy)
  }
}

/** Owns an object in the core. The object is freed on `close`, or else when the task that made it ends in any way. */
final class Handle(private var address: Long) extends AutoCloseable {
  private var borrower: Option[Thread] = None
  private val memory = NativeMemory.ofTask()
  TaskContext.get().addTaskCompletionListener[Unit](_ => close())

  def isOpen: Boolean = synchronized(address != 0)

  def use[T](call: (Native, Long) => T): T = synchronized {
    if (address == 0) throw new IllegalStateException("The task has ended")
    memory.fold(call(Native.core, address))(_.charging(call(Native.core, address)))
  }

  /**
   * Is like `use`, for a caller that goes on to read the object's memory. If another thread closes the handle, the
   * memory is kept until the caller's thread has ended.
   */
  def borrow[T](call: (Native, Long) => T): T = synchronized {
    borrower = Some(Thread.currentThread)
    use(call)
  }

  override def close(): Unit = synchronized {
    val closed = address
    address = 0
    memory.foreach(_.release())
    // The thread that feeds a script or a pipe may outlive its task by a moment.
    borrower.filter(thread => closed != 0 && thread.isAlive && thread != Thread.currentThread) match {
      case None => Native.core.free(closed)
      case Some(thread) =>
        val waiter = new Thread(() => { thread.join(); Native.core.free(closed) })
        waiter.setDaemon(true)
        waiter.start()
    }
  }
}
