package winnow.spark

import java.io.{FileNotFoundException, IOException}
import java.time.ZoneId

import scala.collection.mutable
import scala.util.Try

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{EtagSource, FSDataInputStream, FSDataOutputStream, FileStatus, FileSystem, Path}
import org.apache.hadoop.fs.permission.FsPermission
import org.apache.hadoop.util.functional.FutureIO
import org.apache.spark.sql.catalyst.util.DateTimeUtils
import org.apache.spark.sql.execution.SparkInternals
import org.apache.spark.unsafe.Platform

/**
 * Serves the file requests of src/jni/hadoop_store.hpp through Hadoop's `FileSystem`. The core calls these methods by
 * name through JNI, and each takes and returns a message. Only one thread may use it.
 */
class Store(configuration: => Configuration, zone: ZoneId) extends AutoCloseable {
  import Store._

  private lazy val hadoop = configuration
  private val streams = mutable.LinkedHashMap.empty[Path, FSDataInputStream]
  private var buffer = Array.emptyByteArray
  private var draft: Option[(Path, FSDataOutputStream)] = None

  def exists(call: Array[Byte]): Array[Byte] = onPath(call)((path, _, out) => out.flag(find(path).nonEmpty))

  def isFolder(call: Array[Byte]): Array[Byte] =
    onPath(call)((path, _, out) => out.flag(find(path).exists(_.isDirectory)))

  def list(call: Array[Byte]): Array[Byte] = onPath(call) { (path, _, out) =>
    val entries = find(path).filter(_.isDirectory).toSeq.flatMap(_ => filesOf(path).listStatus(path))
    out.list(entries) { entry =>
      out.text(entry.getPath.getName).number(entry.getLen).number(entry.getModificationTime).text(tagOf(entry))
    }
  }

  def version(call: Array[Byte]): Array[Byte] = onPath(call) { (path, _, out) =>
    val status = filesOf(path).getFileStatus(path)
    out.number(status.getLen).number(status.getModificationTime).text(tagOf(status))
  }

  def read(call: Array[Byte]): Array[Byte] = onPath(call) { (path, in, _) =>
    val stream = open(path, in.number(), in.number())
    val (offset, size, address) = (in.number(), in.number(), in.number())
    if (buffer.length < size.min(BytesPerRead)) buffer = new Array[Byte](size.min(BytesPerRead).toInt)
    for (done <- 0L until size by BytesPerRead.toLong) {
      val part = (size - done).min(BytesPerRead).toInt
      stream.readFully(offset + done, buffer, 0, part)
      Platform.copyMemory(buffer, Platform.BYTE_ARRAY_OFFSET, null, address + done, part)
    }
  }

  // These four write an index. A file has another name until it is whole.

  def create(call: Array[Byte]): Array[Byte] = onPath(call, "write") { (path, _, _) =>
    dropDraft()
    val name = path.suffix(".draft")
    draft = Some(name -> FileSystem.create(filesOf(path), name, OwnerOnly))
  }

  def append(call: Array[Byte]): Array[Byte] = onPath(call, "write")((_, in, _) => draft.get._2.write(in.bytes()))

  def publish(call: Array[Byte]): Array[Byte] = onPath(call, "write") { (path, _, _) =>
    val (name, stream) = draft.get
    stream.close()
    if (!filesOf(path).rename(name, path)) throw new IOException("its draft can't be renamed")
    draft = None
  }

  def remove(call: Array[Byte]): Array[Byte] =
    onPath(call, "remove")((path, _, _) => filesOf(path).delete(path, false))

  def credentials(call: Array[Byte]): Array[Byte] = answer(call)((_, out) => out.number(Credentials.digest(hadoop)))

  def offsetAt(call: Array[Byte]): Array[Byte] = answer(call) { (in, out) =>
    out.number(zone.getRules.getOffset(DateTimeUtils.microsToInstant(in.number())).getTotalSeconds * 1000000L)
  }

  def checkInterrupt(call: Array[Byte]): Array[Byte] = {
    SparkInternals.checkInterrupt()
    call
  }

  override def close(): Unit = {
    dropDraft()
    streams.values.foreach(_.close())
    streams.clear()
    buffer = Array.emptyByteArray // A task that coalesces partitions keeps all their readers.
  }

  protected def answer(call: Array[Byte])(work: (MessageReader, MessageWriter) => Any): Array[Byte] = {
    val out = new MessageWriter
    work(new MessageReader(call), out)
    out.result
  }

  private def filesOf(path: Path): FileSystem = ConnectorFiles.in(hadoop).getOrElse(path.getFileSystem(hadoop))

  private def dropDraft(): Unit = for ((name, stream) <- draft) {
    draft = None
    Try(stream.close())
    Try(filesOf(name).delete(name, false))
  }

  private def onPath(
      call: Array[Byte],
      verb: String = "read")(work: (Path, MessageReader, MessageWriter) => Any): Array[Byte] =
    answer(call) { (in, out) =>
      val name = in.text()
      try work(toPath(name), in, out)
      catch {
        case error: IOException =>
          SparkInternals.checkInterrupt()
          throw new WinnowException(s"Cannot $verb \"$name\": $error").initCause(error)
      }
    }

  private def find(path: Path): Option[FileStatus] =
    try Some(filesOf(path).getFileStatus(path))
    catch { case _: FileNotFoundException => None }

  private def open(path: Path, size: Long, modified: Long): FSDataInputStream = {
    if (!streams.contains(path)) {
      if (streams.size == MaxStreams) streams.remove(streams.head._1).foreach(_.close())
      val files = filesOf(path)
      val status = files.getFileStatus(path)
      requireUnchanged(status, size, modified)
      val options = files.openFile(path).withFileStatus(status).opt("fs.option.openfile.read.policy", "random")
      streams(path) = FutureIO.awaitFuture(options.build())
    }
    streams(path)
  }
}

object Store {

  /** An open stream spares opening its file again, but may hold one of the store's connections. */
  private val MaxStreams = 8

  /** A read is copied through a buffer of up to this size. A larger one would take fewer requests but more heap. */
  private val BytesPerRead = 4 << 20

  /** An index holds a table's values, and nothing is known here of who may read the table. */
  private val OwnerOnly = new FsPermission("600")

  /** Returns the store's own name for a version of a file, such as an ETag, or an empty string. */
  def tagOf(status: FileStatus): String = status match {
    case tagged: EtagSource => Option(tagged.getEtag).getOrElse("")
    case _ => ""
  }

  /** Returns the core's name for a path. A local path loses its scheme, which tells the core to read it directly. */
  def nameOf(qualified: Path): String =
    if (qualified.toUri.getScheme == "file") qualified.toUri.getPath else qualified.toString

  /** Returns the core's name for a path that may be relative. A full URL needs no file system of Hadoop's. */
  def qualify(location: String, hadoop: Configuration): String = new Path(location) match {
    case url if url.toUri.getAuthority != null && url.toUri.getScheme != null => nameOf(url)
    case path => nameOf(path.getFileSystem(hadoop).makeQualified(path))
  }

  def toPath(name: String): Path = if (name.startsWith("/")) new Path("file", "", name) else new Path(name)

  /** Compares times in whole seconds, as a store's listing may have milliseconds that the object's header lacks. */
  def requireUnchanged(now: FileStatus, size: Long, modified: Long): Unit =
    if (now.getLen != size || (modified != 0 && now.getModificationTime / 1000 != modified / 1000))
      throw changed(nameOf(now.getPath))

  def changed(name: String): WinnowException = new WinnowException(
    s"Cannot read \"$name\": it has changed since Spark listed it. Load the table again, or run REFRESH TABLE")
}
