package winnow.spark

import org.apache.spark.sql.{SparkSessionExtensions, SparkSessionExtensionsProvider}
import org.apache.spark.sql.classic.SparkSession

/** Adds Winnow's rules to a session. Spark finds this class in the jar by itself. Applying it twice is harmless. */
final class Extensions extends SparkSessionExtensionsProvider {
  override def apply(extensions: SparkSessionExtensions): Unit = {
    extensions.injectPreCBORule { session =>
      // Spark has no other hook after it has inferred window limits and turned subqueries into joins.
      val late = session.asInstanceOf[SparkSession].experimental
      late.synchronized(if (!late.extraOptimizations.contains(DemandWalk)) late.extraOptimizations :+= DemandWalk)
      Takeover
    }
    extensions.injectPlannerStrategy(_ => GroupLimitStrategy)
  }
}
