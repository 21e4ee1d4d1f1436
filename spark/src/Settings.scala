package winnow.spark

import java.time.ZoneId
import java.util.Locale

import org.apache.spark.network.util.JavaUtils
import org.apache.spark.sql.catalyst.util.DateTimeUtils
import org.apache.spark.sql.internal.SQLConf

/** The session's `spark.winnow` settings, as they were when a query was planned. docs/spark.md describes them. */
final case class Settings(
    isEnabled: Boolean,
    disabledRules: Set[String],
    canHaveNan: Boolean,
    groupLimitThreshold: Int,
    driverFooters: Int,
    joinFilterMinScan: Long,
    joinFilterMaxBuild: Long,
    indexDirectory: String,
    zone: ZoneId) {

  def uses(rule: String): Boolean = !disabledRules(rule)

  def without(rule: String): Settings = copy(disabledRules = disabledRules + rule)

  /** Lists the disabled rules for the core. It leaves out Spark's own rules, as the core refuses an unknown name. */
  def disabledInCore: String = (disabledRules - Settings.Waves - Settings.ConnectorScans).mkString(",")
}

object Settings {

  // Only Spark has these two rules.
  val Waves = "top_n_waves"
  val ConnectorScans = "connector_scans"

  def current: Settings = {
    val conf = SQLConf.get
    def get[T](name: String, default: String)(parse: String => T): T = {
      val text = conf.getConfString(s"spark.winnow.$name", default)
      try parse(text.trim)
      catch {
        case _: IllegalArgumentException =>
          throw new IllegalArgumentException(s"spark.winnow.$name can't be \"$text\". Its default is \"$default\".")
      }
    }
    Settings(
      isEnabled = get("enabled", "true")(_.toBoolean),
      disabledRules = get("disabledRules", "")(_.toLowerCase(Locale.ROOT).split("[,\\s]+").toSet - ""),
      canHaveNan = get("canHaveNan", "true")(_.toBoolean),
      groupLimitThreshold = get("groupLimitThreshold", "10000")(_.toInt),
      driverFooters = get("driverFooters", "10000")(_.toInt),
      joinFilterMinScan = get("joinFilter.minScanSize", "32m")(JavaUtils.byteStringAsBytes),
      joinFilterMaxBuild = get("joinFilter.maxBuildSize", "256m")(JavaUtils.byteStringAsBytes),
      indexDirectory = get("indexDirectory", "")(identity),
      zone = DateTimeUtils.getZoneId(conf.sessionLocalTimeZone))
  }
}
