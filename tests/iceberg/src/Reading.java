import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.*;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.util.SnapshotUtil;

/** What Java reads, as a schema and rows of texts. */
final class Reading {
    private Reading() {}

    /** `version` is null, a snapshot's id, or a tag or branch. */
    static Map<String, Object> rows(Table table, JsonNode version) throws IOException {
        IcebergGenerics.ScanBuilder scan = IcebergGenerics.read(table);
        Schema schema = table.schema();
        if (version.isTextual()) {
            schema = SnapshotUtil.schemaFor(table, version.asText());
            scan.useSnapshot(table.snapshot(version.asText()).snapshotId());
        } else if (version.isNumber()) {
            schema = SnapshotUtil.schemaFor(table, version.asLong());
            scan.useSnapshot(version.asLong());
        }
        List<Object> rows = new ArrayList<>();
        try (var records = scan.project(schema).build()) {
            for (StructLike record : records) {
                rows.add(Values.show(schema.asStruct(), record));
            }
        }
        return Map.of("schema", Driver.JSON.readTree(SchemaParser.toJson(schema)), "rows", rows);
    }

    static Map<String, Object> metadata(Table table, String name) throws IOException {
        Table described = MetadataTableUtils.createMetadataTableInstance(table, MetadataTableType.from(name));
        List<String> columns = described.schema().columns().stream()
                .map(column -> column.name()).filter(column -> !column.equals("readable_metrics")).toList();
        TableScan scan = described.newScan().select(columns);
        List<Object> rows = new ArrayList<>();
        try (var tasks = scan.planFiles()) {
            for (FileScanTask task : tasks) {
                try (var records = task.asDataTask().rows()) {
                    records.forEach(record -> rows.add(Values.show(scan.schema().asStruct(), record)));
                }
            }
        }
        return Map.of("schema", Driver.JSON.readTree(SchemaParser.toJson(scan.schema())), "rows", rows);
    }
}
