package winnow.spark

import java.util

import scala.jdk.CollectionConverters._
import scala.util.Using

import org.apache.spark.sql.Dataset
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation

/** Finds a table's index, and builds it in a job. src/jni/index_job.hpp is the other end. */
object Index {
  final case class Place(root: String, folder: String) {
    def isLocal: Boolean = folder.startsWith("/")
  }

  private val Rules = Seq("index_catalog", "index_keys", "index_words", "index_totals")

  /** A task writes at least one segment, and the driver merges them all. So tasks are large, but can be retried. */
  private val BytesPerTask = 2L << 30

  def find(source: Source, settings: Settings): Option[Place] =
    if (source.isSystemTable || !Rules.exists(settings.uses)) None
    else {
      val in = ask(source, settings, None)
      Some(Place(in.text(), in.text())).filter(_ => in.flag())
    }

  /**
   * Indexes the new and changed files of a frame that `format("winnow")` has loaded. A list that is null stays as it
   * was. Python's `winnow.spark.index` calls it.
   */
  def build(
      frame: Dataset[_],
      keys: util.List[String],
      words: util.List[String],
      totals: util.List[String]): util.Map[String, Any] = {
    val source = frame.queryExecution.analyzed
      .collectFirst { case relation: DataSourceV2Relation => relation.table }
      .collect {
        case table: ParquetTable => table.source
        case table: SnapshotTable if !table.source.isSystemTable => table.source
      }
      .getOrElse(throw new IllegalArgumentException("Only a table that format(\"winnow\") has loaded can be indexed"))
    val settings = source.session.withActive(Settings.current)
    val in = ask(source, settings, Some(Seq(keys, words, totals).map(Option(_).map(_.asScala.toSeq))))
    val (place, _, definition, names) = (Place(in.text(), in.text()), in.flag(), in.bytes(), in.list(in.text()))
    require(
      place.folder.nonEmpty,
      s"${source.name} has no place beside it for an index: set spark.winnow.indexDirectory")
    val columns = Field.all(source.schema).filter(field => names.exists(_.equalsIgnoreCase(field.path.head)))
    val request = Request(Query(columns, Nil), Nil, source, settings)
    val work = Work(request, source.layout, Some(source.sharedHadoop), None, settings.zone, Some(place))

    val pieces = source match {
      case parquet: ParquetSource => parquet.files(Nil).map(Piece.all(_))
      case _ => work.survey(Vector.empty, 1)._1.map(_.piece.file).distinct.map(Piece.all(_))
    }
    val context = source.session.sparkContext
    val tasks = (pieces.map(_.file.size).sum / BytesPerTask).toInt.max(context.defaultParallelism)
    val shares = pieces.grouped(pieces.size / tasks + 1).toSeq
    val added = context.parallelize(shares, shares.size.max(1)).map(run(work, definition, _, None)._1).collect()
    // Given no pieces, a table format lists all its files itself.
    val all = if (source.isInstanceOf[ParquetSource]) pieces else Nil
    val (last, reason) = run(work, definition, all, Some(source.paths))
    val filesAdded = (added :+ last).map(_("files_added")).sum
    (last ++ Map[String, Any]("folder" -> place.folder, "files_added" -> filesAdded, "reason" -> reason.orNull)).asJava
  }

  /**
   * Returns the counts, and why a file isn't indexed. If `paths` are given, the pieces are all their files, and the
   * index is tidied.
   */
  private def run(work: Work, definition: Array[Byte], pieces: Seq[Piece], paths: Option[Seq[String]]) = {
    val out = work.message(pieces).append(definition).flag(paths.nonEmpty)
    paths.foreach(out.list(_)(out.text))
    val in = new MessageReader(Using.resource(work.newHost())(Native.core.buildIndex(_, out.result)))
    val counts = Seq("bytes", "files", "files_added", "files_forgotten", "files_not_indexed").map(_ -> in.number())
    (counts.toMap, Some(in.text()).filter(_.nonEmpty))
  }

  /** `change` has the new keys, words and totals, if an index is to be built. */
  private def ask(source: Source, settings: Settings, change: Option[Seq[Option[Seq[String]]]]): MessageReader = {
    val out = new MessageWriter
    out.list(source.paths)(out.text)
    out.text(Some(settings.indexDirectory).filter(_.nonEmpty).fold("")(Store.qualify(_, source.hadoop)))
    out.flag(change.nonEmpty)
    out.list(source.schema.fieldNames.toSeq)(out.text)
    for (texts <- change.getOrElse(Seq.fill(3)(None))) {
      out.flag(texts.nonEmpty)
      texts.foreach(out.list(_)(out.text))
    }
    new MessageReader(Using.resource(new Store(source.hadoop, settings.zone))(Native.core.findIndex(_, out.result)))
  }
}
