package winnow.spark

import scala.util.control.NonFatal

import org.apache.spark.broadcast.Broadcast
import org.apache.spark.paths.SparkPath
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.execution.SparkInternals
import org.apache.spark.sql.execution.datasources.{FileFormat, PartitionedFile}
import org.apache.spark.sql.execution.datasources.v2.FileDataSourceV2
import org.apache.spark.sql.execution.vectorized.{OnHeapColumnVector, WritableColumnVector}
import org.apache.spark.sql.types.{StructField, StructType}
import org.apache.spark.sql.vectorized.{ColumnarBatch, ColumnVector}
import org.apache.spark.util.SerializableConfiguration

/** Runs a query's filters and output on Spark's own reader, for the files that the core can't read exactly. */
final class SparkReader private (
    read: PartitionedFile => Iterator[InternalRow],
    filter: Expression,
    output: Seq[Expression],
    hadoop: Broadcast[SerializableConfiguration])
    extends Serializable {

  @transient private lazy val passes = Predicate.create(filter)
  @transient private lazy val project = UnsafeProjection.create(output)
  @transient private lazy val schema =
    StructType(output.map(column => StructField("", Types.uncollated(column.dataType))))
  @transient private lazy val vectors =
    OnHeapColumnVector.allocateColumns(Native.BatchRows, schema).toArray[WritableColumnVector]
  @transient private lazy val append = SparkInternals.rowAppender(schema)

  def rows(piece: Piece): Iterator[InternalRow] = stored(piece).filter(passes.eval).map(project)

  def batches(piece: Piece): Iterator[ColumnarBatch] = new Iterator[ColumnarBatch] {
    private val left = rows(piece)

    override def hasNext: Boolean = left.hasNext

    override def next(): ColumnarBatch = {
      vectors.foreach(_.reset())
      var count = 0
      while (count < Native.BatchRows && left.hasNext) {
        append(left.next(), vectors)
        count += 1
      }
      new ColumnarBatch(vectors.toArray[ColumnVector], count)
    }
  }

  private def stored(piece: Piece): Iterator[InternalRow] = new Iterator[InternalRow] {
    private val file = piece.file
    private val path = SparkPath.fromPath(Store.toPath(file.name))
    private lazy val opened = {
      val now = path.toPath.getFileSystem(hadoop.value.value).getFileStatus(path.toPath)
      Store.requireUnchanged(now, file.size, file.modified)
      // A survey has measured this piece in row groups, so the core could read the file then.
      if (piece.whole != file.size) throw Store.changed(file.name)
      SparkInternals.setInputFile(path.urlEncoded, file.size)
      read(PartitionedFile(file.partition, path, piece.first, piece.end - piece.first, fileSize = file.size))
    }

    override def hasNext: Boolean =
      try opened.hasNext
      catch { case NonFatal(error) => throw FileDataSourceV2.attachFilePath(path.urlEncoded, error) }

    override def next(): InternalRow = opened.next()
  }
}

object SparkReader {
  def apply(source: ParquetSource, query: Query): SparkReader = {
    val relation = source.relation
    val shown = query.output.collect { case Field(Seq(name), of) => source.schema(name).copy(dataType = of) }
    val others = (query.output ++ query.filters).flatMap(Field.in).map(field => source.schema(field.path.head))
    val stored =
      (shown ++ others).distinctBy(_.name).filterNot(column => source.partitionSchema.fieldNames.contains(column.name))
    val input = DataTypeUtils.toAttributes(StructType(stored ++ source.partitionSchema))
    def bind(expression: Expression) = BindReferences.bindReference(Field.resolving(expression, input), input)

    // Filters on floats aren't pushed down, as Spark's reader would trust bounds that leave NaN out.
    val skipsBy = query.filters.filterNot(Field.in(_).exists(field => Types.isFloat(field.dataType)))
    val read = relation.fileFormat.buildReaderWithPartitionValues(
      source.session,
      relation.dataSchema,
      source.partitionSchema,
      StructType(stored),
      skipsBy.flatMap(filter => SparkInternals.toSourceFilter(Field.resolving(filter, input))),
      relation.options + (FileFormat.OPTION_RETURNING_BATCH -> "false"),
      source.currentHadoop)
    val filter = query.filters.map(bind).reduceOption(And).getOrElse(Literal.TrueLiteral)
    new SparkReader(read, filter, query.output.map(bind), source.sharedHadoop)
  }
}
