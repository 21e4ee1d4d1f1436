package winnow.spark

import java.io.{FileNotFoundException, IOException, InputStream}
import java.net.URI
import java.nio.ByteBuffer
import java.util
import java.util.Base64

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs._
import org.apache.hadoop.fs.permission.FsPermission
import org.apache.hadoop.util.Progressable
import org.apache.spark.SparkEnv
import org.apache.spark.network.util.JavaUtils

/**
 * Shows an Iceberg table's `FileIO` as a file system that can only read files. That has whatever credentials the table's
 * catalog has given it, for any kind of store.
 */
final class ConnectorFiles private (io: Foreign) extends FileSystem {
  override def getFileStatus(path: Path): FileStatus = reading {
    val file = io("newInputFile", path.toString)
    if (!file("exists").as[java.lang.Boolean]) throw new FileNotFoundException(path.toString)
    new FileStatus(file("getLength").as[java.lang.Long], false, 0, 0, 0, path)
  }

  override def open(path: Path, bufferSize: Int): FSDataInputStream = reading {
    val stream = io("newInputFile", path.toString)("newStream")
    new FSDataInputStream(new FSInputStream {
      override def seek(position: Long): Unit = reading(stream("seek", Long.box(position))): Unit
      override def getPos: Long = stream("getPos").as[java.lang.Long]
      override def seekToNewSource(position: Long): Boolean = false
      override def read(): Int = reading(stream.as[InputStream].read())
      override def read(to: Array[Byte], at: Int, size: Int): Int = reading(stream.as[InputStream].read(to, at, size))
      override def close(): Unit = stream.as[InputStream].close()

      /** Going back to the old position afterwards, as Hadoop would, could cost a request. */
      override def readFully(position: Long, to: Array[Byte], at: Int, size: Int): Unit = {
        seek(position)
        if (readNBytes(to, at, size) < size) throw new IOException("it is cut short")
      }
    })
  }

  /** A `FileIO` reports its store's errors unchecked. */
  private def reading[T](work: => T): T =
    try work
    catch { case error: RuntimeException => throw new IOException(error) }

  override def getUri: URI = URI.create("iceberg:/")
  override def getWorkingDirectory: Path = new Path("/")
  override protected def checkPath(path: Path): Unit = ()
  override def makeQualified(path: Path): Path = path

  private def refuse(): Nothing = throw new IOException("a table's FileIO is used only to read its files")
  override def setWorkingDirectory(path: Path): Unit = refuse()
  override def listStatus(path: Path): Array[FileStatus] = refuse()
  override def mkdirs(path: Path, permission: FsPermission): Boolean = refuse()
  override def rename(from: Path, to: Path): Boolean = refuse()
  override def delete(path: Path, recursive: Boolean): Boolean = refuse()
  override def append(path: Path, bufferSize: Int, progress: Progressable): FSDataOutputStream = refuse()
  override def create(
      p: Path,
      m: FsPermission,
      o: Boolean,
      b: Int,
      r: Short,
      s: Long,
      g: Progressable): FSDataOutputStream =
    refuse()
}

object ConnectorFiles {

  /** The `FileIO` travels to the executors in Hadoop's configuration. Spark hides the value of a setting with this name. */
  val Setting = "fs.winnow.secret.io"

  /** Each has a client with connections of its own, so the latest are kept for the next task. */
  private val MaxKept = 16
  private val kept = new util.LinkedHashMap[String, ConnectorFiles](MaxKept, 0.75f, true) {
    override def removeEldestEntry(eldest: util.Map.Entry[String, ConnectorFiles]): Boolean = size > MaxKept
  }

  def optionsFor(io: Foreign): Map[String, String] =
    Map(Setting -> Base64.getEncoder.encodeToString(JavaUtils.bufferToArray(serializer.serialize(io.value))))

  def in(hadoop: Configuration): Option[FileSystem] = Option(hadoop.getRaw(Setting)).map { text =>
    kept.synchronized(kept.computeIfAbsent(text, restore(_, hadoop)))
  }

  private def restore(text: String, hadoop: Configuration): ConnectorFiles = {
    val files =
      new ConnectorFiles(new Foreign(serializer.deserialize[AnyRef](ByteBuffer.wrap(Base64.getDecoder.decode(text)))))
    files.setConf(hadoop)
    files
  }

  private def serializer = SparkEnv.get.closureSerializer.newInstance()
}
