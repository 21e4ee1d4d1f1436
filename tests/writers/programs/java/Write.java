import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetOutputFormat;
import org.apache.parquet.hadoop.example.GroupWriteSupport;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/** Writes the columns on standard input. Options go by name, as Spark passes them, so each release takes those it has. */
public class Write {
  private static final Map<String, String> FIELDS = Map.ofEntries(
      Map.entry("int8", "int32 %s (INT_8);"),
      Map.entry("int32", "int32 %s;"),
      Map.entry("int64", "int64 %s;"),
      Map.entry("uint32", "int32 %s (UINT_32);"),
      Map.entry("uint64", "int64 %s (UINT_64);"),
      Map.entry("float", "float %s;"),
      Map.entry("double", "double %s;"),
      Map.entry("boolean", "boolean %s;"),
      Map.entry("text", "binary %s (UTF8);"),
      Map.entry("category", "binary %s (ENUM);"),
      Map.entry("blob", "binary %s;"),
      Map.entry("uuid", "fixed_len_byte_array(16) %s" + (hasUuids() ? " (UUID);" : ";")),
      Map.entry("decimal9", "int32 %s (DECIMAL(9,2));"),
      Map.entry("decimal18", "binary %s (DECIMAL(18,2));"),
      Map.entry("decimal30", "fixed_len_byte_array(13) %s (DECIMAL(30,2));"),
      Map.entry("date", "int32 %s (DATE);"),
      Map.entry("timestamp", "int96 %s;"),
      Map.entry("time", "int32 %s (TIME_MILLIS);"),
      Map.entry("interval", "fixed_len_byte_array(12) %s (INTERVAL);"),
      Map.entry("interval_struct", "group %s { optional fixed_len_byte_array(12) span (INTERVAL); }"),
      Map.entry("struct", "group %s { optional int32 n; }"),
      Map.entry("list", "group %s (LIST) { repeated group list { optional int32 element; } }"));
  private static final long MICROS_PER_DAY = 86_400_000_000L;
  private static final int JULIAN_EPOCH = 2_440_588;

  public static void main(String[] arguments) throws Exception {
    List<String[]> columns =
        new String(System.in.readAllBytes(), UTF_8).lines().map(line -> line.split("\t", -1)).toList();
    // Sizes are checked every so many rows, and half as often for row groups once one has been ended.
    String[] pages = {
      "block.size=24000", "block.row.count.limit=256", "page.row.count.limit=64", "page.size=256",
      "page.size.row.check.min=64", "page.size.row.check.max=64", "page.size.check.estimate=false"
    };
    write("defaults", columns, new String[0]);
    write("pages", columns, pages);
    write("plain", columns, pages, "enable.dictionary=false", "writer.version=v2", "statistics.truncate.length=16");
    write("bloom", columns, pages, "bloom.filter.enabled=true", "bloom.filter.max.bytes=256");
  }

  private static boolean hasUuids() {
    return Write.class.getResource("org/apache/parquet/schema/LogicalTypeAnnotation$UUIDLogicalTypeAnnotation.class")
        != null;
  }

  private static void write(String layout, List<String[]> columns, String[] options, String... more)
      throws IOException, InterruptedException {
    StringBuilder fields = new StringBuilder();
    columns.forEach(column -> fields.append(" optional ").append(FIELDS.get(column[1]).formatted(column[0])));
    MessageType schema = MessageTypeParser.parseMessageType("message m {" + fields + "}");

    Configuration configuration = new Configuration();
    GroupWriteSupport.setSchema(schema, configuration);
    for (String[] some : List.of(options, more)) {
      Arrays.stream(some).map(option -> option.split("=")).forEach(o -> configuration.set("parquet." + o[0], o[1]));
    }
    RecordWriter<Void, Group> writer = new ParquetOutputFormat<Group>(new GroupWriteSupport())
        .getRecordWriter(configuration, new Path(layout + ".parquet"), CompressionCodecName.GZIP);
    for (int at = 2; at < columns.get(0).length; at++) {
      Group row = new SimpleGroup(schema);
      for (String[] column : columns) {
        if (!column[at].equals("\\N")) {
          add(row, column[0], column[1], column[at]);
        }
      }
      writer.write(null, row);
    }
    writer.close(null);
  }

  private static void add(Group row, String name, String type, String text) {
    switch (type) {
      case "int8", "int32", "uint32", "decimal9", "date" -> row.add(name, new BigInteger(text).intValue());
      case "int64", "uint64" -> row.add(name, new BigInteger(text).longValue());
      case "float" -> row.add(name, Float.parseFloat(text));
      case "double" -> row.add(name, Double.parseDouble(text));
      case "boolean" -> row.add(name, Boolean.parseBoolean(text));
      case "text", "category" -> row.add(name, text);
      case "blob", "uuid" -> row.add(name, binary(HexFormat.of().parseHex(text)));
      case "decimal18" -> row.add(name, binary(new BigInteger(text).toByteArray()));
      case "decimal30" -> row.add(name, binary(widened(new BigInteger(text), 13)));
      case "time" -> row.add(name, (int) (Long.parseLong(text) / 1000));
      case "timestamp" -> row.add(name, binary(twelveBytes()
          .putLong(Math.floorMod(Long.parseLong(text), MICROS_PER_DAY) * 1000)
          .putInt(JULIAN_EPOCH + (int) Math.floorDiv(Long.parseLong(text), MICROS_PER_DAY))
          .array()));
      case "interval" -> row.add(name, binary(twelveBytes().putInt(4, Integer.parseInt(text)).array()));
      case "interval_struct" -> add(row.addGroup(name), "span", "interval", text);
      case "struct" -> {
        Group box = row.addGroup(name);
        integers(text).forEach(n -> box.add("n", n));
      }
      case "list" -> {
        Group list = row.addGroup(name);
        integers(text).forEach(n -> list.addGroup("list").add("element", n));
      }
      default -> throw new IllegalArgumentException(type);
    }
  }

  private static List<Integer> integers(String text) {
    return text.isEmpty() ? List.of() : Arrays.stream(text.split(",")).map(Integer::valueOf).toList();
  }

  private static ByteBuffer twelveBytes() {
    return ByteBuffer.allocate(12).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static byte[] widened(BigInteger number, int size) {
    byte[] bytes = new byte[size];
    for (int i = 0; i < size; i++) {
      bytes[size - 1 - i] = number.shiftRight(8 * i).byteValue();
    }
    return bytes;
  }

  private static Binary binary(byte[] bytes) {
    return Binary.fromConstantByteArray(bytes);
  }
}
