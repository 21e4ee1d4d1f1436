package winnow.spark

import java.nio.ByteBuffer
import java.security.MessageDigest

import scala.jdk.CollectionConverters._

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.security.UserGroupInformation

/** Tells apart those who may be allowed to read different files, so that they share nothing in the core's caches. */
object Credentials {

  /** Each file system has its own settings for a login, so all settings of file systems count. */
  def digest(hadoop: Configuration): Long = {
    val settings = hadoop.iterator.asScala
      .filter(entry => Seq("fs.", "dfs.", "hadoop.security.").exists(entry.getKey.startsWith))
      .map(entry => entry.getKey -> entry.getValue)
    val out = new MessageWriter().text(UserGroupInformation.getCurrentUser.getUserName)
    out.list(settings.toSeq.sorted) { case (name, value) => out.text(name).text(value) }
    ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(out.result)).getLong
  }
}
