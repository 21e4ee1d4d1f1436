package winnow.spark

import java.util.IdentityHashMap

import org.apache.spark.paths.SparkPath
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.datasources.{FilePartition, PartitionedFile}

/** Shares files among tasks exactly as Spark's own scan does: see `Partitions`. */
object SparksPartitions {
  def of(session: SparkSession, files: Seq[DataFile]): Seq[IndexedSeq[Piece]] = {
    val openCost = session.sessionState.conf.filesOpenCostInBytes
    val largest = FilePartition.maxSplitBytes(session, files.map(_.size + openCost).sum)
    val pieces = new IdentityHashMap[PartitionedFile, Piece]
    val splits = for (file <- files; first <- 0L until file.size by largest) yield {
      val length = largest.min(file.size - first)
      val split = PartitionedFile(file.partition, SparkPath.fromUrlString(file.name), first, length)
      pieces.put(split, Piece(file, first, first + length, file.size))
      split
    }
    FilePartition.getFilePartitions(session, splits.sortBy(-_.length), largest).map(_.files.toVector.map(pieces.get))
  }
}
