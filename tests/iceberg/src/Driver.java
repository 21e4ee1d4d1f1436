import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.iceberg.*;
import org.apache.iceberg.catalog.*;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;

/** Answers each line of JSON on its input with a line that holds a "result" or an "error", until the input ends. */
public final class Driver {
    static final ObjectMapper JSON = new ObjectMapper();
    private static final TypeReference<Map<String, String>> OPTIONS = new TypeReference<>() {};

    private final Map<JsonNode, Catalog> catalogs = new HashMap<>();

    /** Without its native library, Hadoop would start a process to set each file's permissions. */
    public static final class LocalFiles extends RawLocalFileSystem {
        @Override
        public void setPermission(org.apache.hadoop.fs.Path path, org.apache.hadoop.fs.permission.FsPermission mode) {}
    }

    public static void main(String[] arguments) throws Exception {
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
            replies.println(JSON.writeValueAsString(reply));
        }
        System.exit(0); // The servers' threads would keep the process alive.
    }

    private Object answer(JsonNode request) throws Exception {
        if (request.get("do").asText().equals("read_moved")) {
            return Reading.rows(MovedFiles.load(request.get("file").asText(), request.get("folder").asText()), JSON.nullNode());
        }
        Catalog catalog = catalog(request.get("catalog"));
        if (request.get("do").asText().equals("serve")) {
            return serve(catalog);
        }
        TableIdentifier name = TableIdentifier.of(JSON.convertValue(request.get("table"), String[].class));
        return switch (request.get("do").asText()) {
            case "create" -> create(catalog, name, request);
            case "read" -> Reading.rows(catalog.loadTable(name), request.get("version"));
            case "describe" -> Reading.metadata(catalog.loadTable(name), request.get("name").asText());
            case "commit" -> new Commit(catalog.loadTable(name), request).run();
            default -> Changes.apply(catalog.loadTable(name), request);
        };
    }

    private Catalog catalog(JsonNode options) {
        return catalogs.computeIfAbsent(options, json -> {
            Configuration hadoop = new Configuration();
            hadoop.set("fs.file.impl", LocalFiles.class.getName());
            return CatalogUtil.buildIcebergCatalog("tests", JSON.convertValue(json, OPTIONS), hadoop);
        });
    }

    /** Starts Iceberg's own REST server on the loopback interface, and returns its URL. */
    private static String serve(Catalog catalog) throws Exception {
        ServletContextHandler context = new ServletContextHandler(ServletContextHandler.NO_SESSIONS);
        context.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(catalog))), "/*");
        Server server = new Server(new InetSocketAddress("127.0.0.1", 0));
        server.setHandler(context);
        server.start();
        return "http://127.0.0.1:" + server.getURI().getPort();
    }

    /** Returns the table's folder. */
    private static String create(Catalog catalog, TableIdentifier name, JsonNode request) {
        SupportsNamespaces namespaces = (SupportsNamespaces) catalog;
        for (int levels = 1; levels <= name.namespace().length(); levels++) {
            Namespace namespace = Namespace.of(Arrays.copyOf(name.namespace().levels(), levels));
            if (!namespaces.namespaceExists(namespace)) {
                namespaces.createNamespace(namespace);
            }
        }
        Schema schema = SchemaParser.fromJson(request.get("schema"));
        PartitionSpec.Builder spec = PartitionSpec.builderFor(schema);
        for (JsonNode field : request.get("partition")) {
            String source = field.get(1).asText();
            switch (field.get(0).asText()) {
                case "identity" -> spec.identity(source);
                case "year" -> spec.year(source);
                case "month" -> spec.month(source);
                case "day" -> spec.day(source);
                case "hour" -> spec.hour(source);
                case "bucket" -> spec.bucket(source, field.get(2).asInt());
                case "truncate" -> spec.truncate(source, field.get(2).asInt());
                default -> spec.alwaysNull(source);
            }
        }
        return catalog.createTable(name, schema, spec.build(), JSON.convertValue(request.get("properties"), OPTIONS))
                .location();
    }
}
