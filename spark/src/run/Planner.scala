package winnow.spark

import org.apache.spark.sql.connector.read.InputPartition

/** Turns one run of a scan into tasks. It may run jobs of its own first: for join filters, footers and waves. */
final class Planner(
    source: Source,
    query: Query,
    joins: Seq[JoinFilter],
    files: IndexedSeq[DataFile],
    isAggregated: Boolean,
    settings: Settings) {
  import Planner._

  private val context = source.session.sparkContext
  private val packer = new Packer(
    source.session,
    isReducing = query.demand match {
      case Demand.AllRows | Demand.Limit(_) => false
      case _ => true
    })

  /** Spark's partitions cost a task each, however few rows are left in them, but a later `sample` may show them. */
  private val keepsSparksPartitions = source.isInstanceOf[ParquetSource] && !isAggregated && joins.isEmpty &&
    !query.demand.isInstanceOf[Demand.TopN] && !query.demand.isInstanceOf[Demand.GroupLimit]
  private val isLocal = source.isInstanceOf[ParquetSource] && files.forall(_.isLocal)
  private val zonesPerFile = (MostZones / files.size.max(1)).max(1)

  /** The work that planning has done. */
  var counters: Counters = Counters.Zero

  private lazy val work = Work(
    Request(query, joins.map(_.keys), source, settings),
    source.layout,
    Option.unless(isLocal)(source.sharedHadoop),
    Option.when(joins.nonEmpty)(context.broadcast(joins.map(_.built.filter))),
    settings.zone)

  private val topN = Some(query.demand).collect { case top: Demand.TopN => top }

  def plan(): Seq[InputPartition] = source match {
    case table: SnapshotSource if table.isSystemTable => Seq(Task(Some(work), None, query.demand, Vector.empty))
    case _: SnapshotSource => planZones(note(work.survey(Vector.empty, 1)), hasFooters = false)
    case _ =>
      val pieces = files.map(Piece.all(_))
      val areFew = files.size.toLong * (if (isLocal) 1 else RemoteFooterCost) <= settings.driverFooters
      val stopsAtOnce = query.demand.isInstanceOf[Demand.Limit] && query.filters.isEmpty
      if (areFew && !stopsAtOnce) planZones(note(work.survey(pieces, zonesPerFile)), hasFooters = true)
      else if (topN.nonEmpty) planZones(surveyOnExecutors(pieces), hasFooters = true)
      else tasks(Some(work), pieces, mayNeedSpark = true, countsFooters = true)
  }

  def leaveToSpark(): Seq[InputPartition] =
    tasks(None, files.map(Piece.all(_, isLeftToSpark = true)), mayNeedSpark = true, countsFooters = false)

  private def planZones(zones: IndexedSeq[Zone], hasFooters: Boolean): Seq[InputPartition] = {
    val (bounded, left) = topN.fold((work, zones)) { top =>
      val keys = Query(top.order.map(_.child), query.filters, query.hints, top.copy(keepsTies = false))
      val waves = new Waves(context, work.copy(request = Request(keys, Nil, source, settings)), top.count, settings)
      val (boundary, contenders) = waves.run(zones)
      counters += (if (hasFooters) waves.counters.without("files_opened") else waves.counters)
      (work.copy(boundary = boundary), contenders)
    }
    tasks(Some(bounded), left.map(_.piece), left.exists(_.piece.isLeftToSpark), countsFooters = !hasFooters)
  }

  /** Each task sends back only the zones that its own row counts leave. */
  private def surveyOnExecutors(pieces: IndexedSeq[Piece]): IndexedSeq[Zone] = {
    val filesPerTask = (pieces.size / context.defaultParallelism + 1).min(MostFilesPerSurvey)
    val (shares, shipped, mostPerFile) = (pieces.grouped(filesPerTask).toSeq, work, zonesPerFile)
    counters += Counters.of("survey_tasks", shares.size)
    val surveys = context.parallelize(shares, shares.size.max(1)).map { share =>
      val (zones, counted) = shipped.survey(share, mostPerFile)
      (shipped.rank(zones, Nil)._2.sorted.map(zones), counted)
    }
    surveys.collect().toVector.flatMap(note)
  }

  private def note(survey: (IndexedSeq[Zone], Counters)): IndexedSeq[Zone] = {
    counters += survey._2
    survey._1
  }

  private def tasks(work: Option[Work], pieces: Seq[Piece], mayNeedSpark: Boolean, countsFooters: Boolean) = {
    val sparkReader = Some(source).collect {
      case parquet: ParquetSource if mayNeedSpark =>
        counters = counters.without("files_total") + Counters.of("files_total", files.size)
        SparkReader(parquet, query)
    }
    val packed = if (keepsSparksPartitions) asSparkPacks(pieces, isLeftToSpark = work.isEmpty) else packer.pack(pieces)
    val shares = packed.map { share =>
      if (share.isEmpty) Task(None, None, query.demand, share)
      else Task(work, sparkReader, query.demand, share, countsFooters)
    }
    query.demand match {
      // Spark sums the counts, and a sum of none would be NULL.
      case Demand.Aggregates(Nil, _) =>
        val first = shares.headOption.getOrElse(Task(None, None, query.demand, Vector.empty))
        first.copy(addsZeros = true) +: shares.drop(1)
      case _ => shares
    }
  }

  /** The core itself hands back each file that it can't read when its turn comes, which keeps the rows in order. */
  private def asSparkPacks(left: Seq[Piece], isLeftToSpark: Boolean): Seq[IndexedSeq[Piece]] = {
    val isWanted = left.map(_.file.name).toSet
    val shares = SparksPartitions.of(source.session, files).map { share =>
      share.filter(piece => isWanted(piece.file.name)).map(_.copy(isLeftToSpark = isLeftToSpark))
    }
    // A limit takes the first rows, whichever partitions they are in.
    if (query.demand.isInstanceOf[Demand.Limit]) shares.filter(_.nonEmpty) else shares
  }
}

private object Planner {

  /** How many local footers are read in the time of one from a store. */
  private val RemoteFooterCost = 500
  private val MostFilesPerSurvey = 2000

  /** The driver holds no more zones than this, or than there are files, however many row groups those have. */
  private val MostZones = 100000
}
