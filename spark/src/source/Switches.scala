package winnow.spark

import org.apache.hadoop.conf.Configuration
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/**
 * The settings of Spark and of parquet-java that change which metadata Spark's reader trusts, or how it reads values.
 * Users set most of them to work around false metadata. The core relies on metadata far more than Spark does, so under
 * any of them the scan stays with Spark's reader.
 */
object Switches {

  /** Returns the first setting that affects a scan of `columns` and is not as the core assumes. */
  def changed(conf: SQLConf, hadoop: Configuration, columns: Seq[DataType]): Option[String] = {
    val types = columns.flatMap(Types.leaves)
    val hasInstants = types.contains(TimestampType)
    val sparks = Seq(
      SQLConf.PARQUET_FILTER_PUSHDOWN_ENABLED.key -> !conf.parquetFilterPushDown,
      SQLConf.PARQUET_FILTER_PUSHDOWN_INFILTERTHRESHOLD.key -> (conf.parquetFilterPushDownInFilterThreshold == 0),
      SQLConf.PARQUET_FILTER_PUSHDOWN_DATE_ENABLED.key ->
        (!conf.parquetFilterPushDownDate && types.contains(DateType)),
      SQLConf.PARQUET_FILTER_PUSHDOWN_TIMESTAMP_ENABLED.key ->
        (!conf.parquetFilterPushDownTimestamp && (hasInstants || types.contains(TimestampNTZType))),
      SQLConf.PARQUET_FILTER_PUSHDOWN_DECIMAL_ENABLED.key ->
        (!conf.parquetFilterPushDownDecimal && types.exists(_.isInstanceOf[DecimalType])),
      SQLConf.PARQUET_FILTER_PUSHDOWN_STRING_PREDICATE_ENABLED.key ->
        (!conf.parquetFilterPushDownStringPredicate && types.contains(StringType)),
      SQLConf.PARQUET_INT96_AS_TIMESTAMP.key -> (!conf.isParquetINT96AsTimestamp && hasInstants),
      SQLConf.PARQUET_INT96_TIMESTAMP_CONVERSION.key -> (conf.isParquetINT96TimestampConversion && hasInstants))
    sparks
      .collectFirst { case (name, true) => name }
      .orElse(Skipping.find(!hadoop.getBoolean(_, true)))
      .orElse(OwnFilters.find(hadoop.get(_) != null))
  }

  private val Skipping = Seq("stats", "columnindex", "bloom", "dictionary").map(kind => s"parquet.filter.$kind.enabled")

  /** With these settings, a user gives parquet-java a filter that Spark knows nothing of. */
  private val OwnFilters = Seq("parquet.read.filter", "parquet.private.read.filter.predicate")
}
