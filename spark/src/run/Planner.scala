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

  /**
   * Whether to partition as Spark's reader does. Each partition then costs a task, however few of its rows are left,
   * but a later `sample` may depend on them: see `Partitions`.
   */
  private val keepsSparksPartitions = source.isInstanceOf[ParquetSource] && !isAggregated && joins.isEmpty &&
    !query.demand.isInstanceOf[Demand.TopN] && !query.demand.isInstanceOf[Demand.GroupLimit]
  private val isLocal = source.isInstanceOf[ParquetSource] && files.forall(_.isLocal)
  private val zonesPerFile = (MaxZones / files.size.max(1)).max(1)

  /** The work that planning has done. */
  var counters: Counters = Counters.Zero

  private lazy val index = Index.find(source, settings)

  private lazy val work = Work(
    Request(query, joins.map(_.keys), source, settings),
    source.layout,
    Option.unless(isLocal && index.forall(_.isLocal))(source.sharedHadoop),
    Option.when(joins.nonEmpty)(context.broadcast(BuildSide.filtersOf(joins.map(_.built)))),
    settings.zone,
    index)

  private val topN = Some(query.demand).collect { case top: Demand.TopN => top }

  private lazy val pieces = files.map(Piece.all(_))

  private def fitDriver(footers: Int) =
    footers.toLong * (if (isLocal) 1 else RemoteFooterCost) <= settings.driverFooters
  private def areFew =
    fitDriver(files.size) || (settings.uses("index_catalog") && fitDriver(files.size - work.countIndexed(pieces)))

  def requireReadable(): Unit = work.requireReadable()

  /** Returns the zones that the filters leave, or none if it would take a job to find them. */
  def surveyOnDriver(): IndexedSeq[Zone] = if (areFew) recordSurvey(work.survey(pieces, zonesPerFile)) else Vector.empty

  def plan(): Seq[InputPartition] = source match {
    case table: SnapshotSource if table.isSystemTable => Seq(Task(Some(work), None, query.demand, Vector.empty))
    case _: SnapshotSource => planZones(recordSurvey(work.survey(Vector.empty, 1)), hasFooters = false)
    case _ =>
      val stopsAtOnce = query.demand.isInstanceOf[Demand.Limit] && query.filters.isEmpty
      if (!stopsAtOnce && areFew) planZones(recordSurvey(work.survey(pieces, zonesPerFile)), hasFooters = true)
      else if (topN.nonEmpty) planZones(surveyOnExecutors(), hasFooters = true)
      else tasks(Some(work), pieces, mayNeedSpark = true, countsFooters = true)
  }

  def leaveToSpark(): Seq[InputPartition] =
    tasks(None, files.map(Piece.all(_, isLeftToSpark = true)), mayNeedSpark = true, countsFooters = false)

  private def planZones(zones: IndexedSeq[Zone], hasFooters: Boolean): Seq[InputPartition] = {
    val (bounded, left) = topN.fold((work, zones)) { top =>
      val keys = Query(top.order.map(_.child), query.filters, query.hints, top.copy(keepsTies = false))
      val waves = new Waves(context, work.copy(request = Request(keys, Nil, source, settings)), top.count, settings)
      val (boundary, candidates) = waves.run(zones)
      counters += (if (hasFooters) waves.counters.withoutFooters else waves.counters)
      (work.copy(boundary = boundary), candidates)
    }
    tasks(Some(bounded), left.map(_.piece), left.exists(_.piece.isLeftToSpark), countsFooters = !hasFooters)
  }

  /** Reads the footers in a job. Each task sends back only the zones that its own row counts can't rule out. */
  private def surveyOnExecutors(): IndexedSeq[Zone] = {
    val filesPerTask = (pieces.size / context.defaultParallelism + 1).min(MaxFilesPerSurvey)
    val (shares, shipped, maxPerFile) = (pieces.grouped(filesPerTask).toSeq, work, zonesPerFile)
    counters += Counters.of("survey_tasks", shares.size)
    val surveys = context.parallelize(shares, shares.size.max(1)).map { share =>
      val (zones, counted) = shipped.survey(share, maxPerFile)
      (shipped.rank(zones, Nil)._2.sorted.map(zones), counted)
    }
    surveys.collect().toVector.flatMap(recordSurvey)
  }

  private def recordSurvey(survey: (IndexedSeq[Zone], Counters)): IndexedSeq[Zone] = {
    counters += survey._2
    survey._1
  }

  private def tasks(work: Option[Work], pieces: Seq[Piece], mayNeedSpark: Boolean, countsFooters: Boolean) = {
    val sparkReader = Some(source).collect {
      case parquet: ParquetSource if mayNeedSpark =>
        counters = counters.without("files_total") + Counters.of("files_total", files.size)
        SparkReader(parquet, query)
    }
    val packed = if (keepsSparksPartitions) packLikeSpark(pieces, isLeftToSpark = work.isEmpty) else packer.pack(pieces)
    packed.map { share =>
      if (share.isEmpty) Task(None, None, query.demand, share)
      else Task(work, sparkReader, query.demand, share, countsFooters)
    }
  }

  /**
   * Gives Spark's own partitions, without the files that were skipped. Files that the core can't read aren't marked
   * here: the core hands each back when its turn comes, which keeps the rows in order.
   */
  private def packLikeSpark(left: Seq[Piece], isLeftToSpark: Boolean): Seq[IndexedSeq[Piece]] = {
    val isWanted = left.map(_.file.name).toSet
    val shares = SparksPartitions.of(source.session, files).map { share =>
      share.filter(piece => isWanted(piece.file.name)).map(_.copy(isLeftToSpark = isLeftToSpark))
    }
    // A limit takes the first rows, whichever partitions they are in.
    if (query.demand.isInstanceOf[Demand.Limit]) shares.filter(_.nonEmpty) else shares
  }
}

private object Planner {

  /** A remote footer counts as this many local ones towards `driverFooters`, as the driver waits for each request. */
  private val RemoteFooterCost = 500

  /**
   * A survey task reads its footers one by one. More files would spread the cost of starting the task, but make it
   * slower to finish or retry, and its result larger.
   */
  private val MaxFilesPerSurvey = 2000

  /**
   * The driver holds at most this many zones, or one for each file if that is more. Past it, neighbouring row groups
   * share a zone, which saves the driver's memory but ranks them less finely.
   */
  private val MaxZones = 100000
}
