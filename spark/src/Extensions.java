package winnow.spark;

import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import org.slf4j.LoggerFactory;
import scala.runtime.BoxedUnit;

/**
 * Adds Winnow's rules to a session. Spark finds this class in the jar by itself, and applying it twice is harmless. It
 * is in Java, so that it can be loaded by any Spark, with any Scala.
 */
public final class Extensions implements SparkSessionExtensionsProvider {
  private static final AtomicBoolean hasWarned = new AtomicBoolean();

  /** Returns why this jar can't run on this Spark, or null if it can. */
  static String mismatch() {
    String running = org.apache.spark.package$.MODULE$.SPARK_VERSION();
    String message = "This jar of Winnow is for Spark " + Target.SPARK + ", and this is " + running;
    return running.startsWith(Target.SPARK + ".") ? null : message;
  }

  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    if (mismatch() == null) {
      Rules.injectInto(extensions);
    } else if (!hasWarned.getAndSet(true)) {
      LoggerFactory.getLogger(Extensions.class).warn("{}. Spark runs as it would without it.", mismatch());
    }
    return BoxedUnit.UNIT;
  }
}
