package winnow.spark

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.classic.SparkSession

/** Adds Winnow's rules to a session, once `Extensions` has found that the jar fits this Spark. */
object Rules {
  def injectInto(extensions: SparkSessionExtensions): Unit = {
    extensions.injectPreCBORule { session =>
      // Spark has no other hook after it has inferred window limits and turned subqueries into joins.
      val late = session.asInstanceOf[SparkSession].experimental
      late.synchronized(if (!late.extraOptimizations.contains(DemandWalk)) late.extraOptimizations :+= DemandWalk)
      Takeover
    }
    extensions.injectPreCBORule(session => ConnectorTakeover(session.asInstanceOf[SparkSession]))
    extensions.injectPlannerStrategy(_ => GroupLimitStrategy)
    extensions.injectPlannerStrategy(_ => TopNInWavesExec)
    extensions.injectColumnar(_ => LeftToConnectorExec.Rule)
  }
}
