package winnow.spark;

import java.util.Map;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * The source behind {@code spark.read.format("winnow")}. Spark makes an instance to look up any format at all, so like
 * {@link Extensions} it must load on any Spark.
 */
public final class Provider implements TableProvider, DataSourceRegister {
  private TableProvider loader;

  @Override
  public String shortName() {
    return "winnow";
  }

  @Override
  public boolean supportsExternalMetadata() {
    return true;
  }

  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    return loader().inferSchema(options);
  }

  @Override
  public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> options) {
    return loader().getTable(schema, partitioning, options);
  }

  private TableProvider loader() {
    if (Extensions.mismatch() != null) {
      throw new UnsupportedOperationException(Extensions.mismatch());
    }
    if (loader == null) {
      loader = new Loader();
    }
    return loader;
  }
}
