import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.logging.LogManager;
import org.apache.paimon.catalog.*;
import org.apache.paimon.consumer.Consumer;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.options.Options;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.core.type.TypeReference;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.Table;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.types.DataTypeJsonParser;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.JsonSerdeUtil;

/** Answers each line of JSON on its input with a line that holds a "result" or an "error", until the input ends. */
public final class Driver {
    private static final ObjectMapper JSON = JsonSerdeUtil.OBJECT_MAPPER_INSTANCE;
    private static final ObjectMapper REPLIES = new ObjectMapper(); // Paimon's may leave NULLs out.
    private static final TypeReference<List<String>> NAMES = new TypeReference<>() {};
    private static final TypeReference<Map<String, String>> OPTIONS = new TypeReference<>() {};

    private final Map<JsonNode, Catalog> catalogs = new HashMap<>();
    private final Map<String, RestServer> servers = new HashMap<>();

    public static void main(String[] arguments) throws Exception {
        LogManager.getLogManager().reset(); // The REST server would log each request.
        PrintStream replies = new PrintStream(System.out, true, UTF_8);
        System.setOut(System.err);
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        Driver driver = new Driver();
        for (String line; (line = requests.readLine()) != null; ) {
            Map<String, Object> reply;
            try {
                reply = Collections.singletonMap("result", driver.answer(JSON.readTree(line)));
            } catch (Exception | LinkageError error) {
                StringWriter trace = new StringWriter();
                error.printStackTrace(new PrintWriter(trace));
                reply = Map.of("error", trace.toString());
            }
            replies.println(REPLIES.writeValueAsString(reply));
        }
        System.exit(0); // The servers' threads would keep the process alive.
    }

    private Object answer(JsonNode request) throws Exception {
        return switch (request.get("do").asText()) {
            case "serve" -> serve(request);
            case "count_requests" -> servers.get(request.get("url").asText()).requests();
            case "read" -> {
                Table table = table(request);
                yield Map.of(
                        "type", JSON.readTree(JSON.writeValueAsString(table.rowType())),
                        "rows", Tables.read(table, request.get("partitions")));
            }
            case "time" -> Tables.time(table(request), request.get("partitions"));
            case "create" -> create(request);
            default -> {
                change((FileStoreTable) table(request), request);
                yield null;
            }
        };
    }

    private String serve(JsonNode request) throws Exception {
        RestServer server = new RestServer(
                request.get("folder").asText(), request.get("token").asText(), request.get("warehouse").asText());
        servers.put(server.url(), server);
        return server.url();
    }

    /** Returns the table's folder. */
    private String create(JsonNode request) throws Exception {
        RowType type = (RowType) DataTypeJsonParser.parseDataType(request.get("type"));
        Schema schema = new Schema(
                type.getFields(),
                JSON.convertValue(request.get("partition_keys"), NAMES),
                JSON.convertValue(request.get("primary_keys"), NAMES),
                JSON.convertValue(request.get("table_options"), OPTIONS),
                null);
        catalog(request).createDatabase(identifier(request).getDatabaseName(), true);
        catalog(request).createTable(identifier(request), schema, false);
        return ((FileStoreTable) table(request)).location().toUri().getPath();
    }

    private void change(FileStoreTable table, JsonNode request) throws Exception {
        String name = request.path("name").asText();
        long snapshot = request.path("snapshot").asLong();
        switch (request.get("do").asText()) {
            case "write" -> Tables.write(table, request.get("batches"), request.get("overwrite").asBoolean());
            case "compact" -> Tables.compact(table, request.get("full").asBoolean());
            case "delete_positions" -> Tables.deletePositions(table, request.get("positions"));
            case "alter" -> {
                SchemaChange[] changes = JSON.treeToValue(request.get("changes"), SchemaChange[].class);
                catalog(request).alterTable(identifier(request), List.of(changes), false);
            }
            case "drop_partition" -> {
                try (BatchTableCommit commit = table.newBatchWriteBuilder().newCommit()) {
                    commit.truncatePartitions(List.of(JSON.convertValue(request.get("spec"), OPTIONS)));
                }
            }
            case "tag" -> {
                String retain = request.get("retain").textValue();
                table.createTag(name, snapshot, retain == null ? null : Duration.parse(retain));
            }
            case "branch" -> {
                if (request.hasNonNull("tag")) {
                    table.createBranch(name, request.get("tag").asText());
                } else {
                    table.createBranch(name);
                }
            }
            case "consume" -> table.consumerManager().resetConsumer(name, new Consumer(snapshot));
            case "roll_back" -> table.rollbackTo(snapshot);
            case "expire" -> table.newExpireSnapshots()
                    .config(ExpireConfig.builder().snapshotRetainMin(1).snapshotRetainMax(1).build())
                    .expire();
            default -> throw new IllegalArgumentException("unknown request " + request.get("do"));
        }
    }

    private Catalog catalog(JsonNode request) {
        return catalogs.computeIfAbsent(request.get("catalog"), json -> {
            Options options = Options.fromMap(JSON.convertValue(json, OPTIONS));
            return CatalogFactory.createCatalog(CatalogContext.create(options));
        });
    }

    private static Identifier identifier(JsonNode request) {
        return Identifier.create(request.get("database").asText(), request.get("table").asText());
    }

    private Table table(JsonNode request) throws Exception {
        Table table = catalog(request).getTable(identifier(request));
        JsonNode options = request.path("options");
        return options.isEmpty() ? table : table.copy(JSON.convertValue(options, OPTIONS));
    }
}
