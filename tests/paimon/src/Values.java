import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.*;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.node.TextNode;
import org.apache.paimon.types.*;
import org.apache.paimon.utils.InternalRowUtils;

/** Paimon's values to and from JSON. A scalar is text that DuckDB casts to the same value. */
final class Values {
    private static final HexFormat BYTES = HexFormat.of().withPrefix("\\x");
    private static final DateTimeFormatter MICROS = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS");
    private static final DateTimeFormatter NANOS = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSSSSS");
    private static final long NANOS_PER_MILLI = 1_000_000;

    /** A ROW comes as an array, and a time with a local zone as one in UTC. */
    static Object parse(JsonNode json, DataType type) {
        if (json.isNull()) {
            return null;
        }
        String text = json.asText();
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> Boolean.valueOf(text);
            case TINYINT -> Byte.valueOf(text);
            case SMALLINT -> Short.valueOf(text);
            case INTEGER -> Integer.valueOf(text);
            case BIGINT -> Long.valueOf(text);
            case FLOAT -> Float.valueOf(text);
            case DOUBLE -> Double.valueOf(text);
            case DECIMAL -> Decimal.fromBigDecimal(
                    new BigDecimal(text), DataTypeChecks.getPrecision(type), DataTypeChecks.getScale(type));
            case CHAR, VARCHAR -> BinaryString.fromString(text);
            case BINARY, VARBINARY -> BYTES.parseHex(text);
            case DATE -> (int) LocalDate.parse(text).toEpochDay();
            case TIME_WITHOUT_TIME_ZONE -> (int) (LocalTime.parse(text).toNanoOfDay() / NANOS_PER_MILLI);
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                    Timestamp.fromLocalDateTime(LocalDateTime.parse(text.replace(' ', 'T')));
            case ARRAY -> {
                List<Object> elements = new ArrayList<>();
                json.forEach(element -> elements.add(parse(element, ((ArrayType) type).getElementType())));
                yield new GenericArray(elements.toArray());
            }
            case MAP, MULTISET -> {
                MapType map = asMap(type);
                Map<Object, Object> entries = new LinkedHashMap<>();
                json.fields().forEachRemaining(entry -> entries.put(
                        parse(new TextNode(entry.getKey()), map.getKeyType()),
                        parse(entry.getValue(), map.getValueType())));
                yield new GenericMap(entries);
            }
            case ROW -> {
                List<DataType> types = ((RowType) type).getFieldTypes();
                GenericRow row = new GenericRow(types.size());
                for (int i = 0; i < types.size(); i++) {
                    row.setField(i, parse(json.required(i), types.get(i)));
                }
                yield row;
            }
            default -> throw new IllegalArgumentException("no JSON for " + type);
        };
    }

    static Object print(Object value, DataType type) {
        if (value == null) {
            return null;
        }
        return switch (type.getTypeRoot()) {
            case BINARY, VARBINARY -> BYTES.formatHex((byte[]) value);
            case DATE -> LocalDate.ofEpochDay((int) value).toString();
            case TIME_WITHOUT_TIME_ZONE ->
                    LocalTime.ofNanoOfDay((int) value * NANOS_PER_MILLI).format(DateTimeFormatter.ISO_LOCAL_TIME);
            case TIMESTAMP_WITHOUT_TIME_ZONE -> printTimestamp(value, type);
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> printTimestamp(value, type) + "+00";
            case ARRAY -> printArray((InternalArray) value, ((ArrayType) type).getElementType());
            case MAP, MULTISET -> {
                List<Object> keys = printArray(((InternalMap) value).keyArray(), asMap(type).getKeyType());
                List<Object> values = printArray(((InternalMap) value).valueArray(), asMap(type).getValueType());
                Map<Object, Object> entries = new LinkedHashMap<>();
                for (int i = 0; i < keys.size(); i++) {
                    entries.put(keys.get(i), values.get(i));
                }
                yield entries;
            }
            case ROW -> {
                Map<String, Object> fields = new LinkedHashMap<>();
                for (DataField field : ((RowType) type).getFields()) {
                    Object child = InternalRowUtils.get((InternalRow) value, fields.size(), field.type());
                    fields.put(field.name(), print(child, field.type()));
                }
                yield fields;
            }
            default -> value.toString();
        };
    }

    private static String printTimestamp(Object value, DataType type) {
        return ((Timestamp) value).toLocalDateTime().format(DataTypeChecks.getPrecision(type) > 6 ? NANOS : MICROS);
    }

    private static List<Object> printArray(InternalArray array, DataType type) {
        InternalArray.ElementGetter getter = InternalArray.createElementGetter(type);
        List<Object> elements = new ArrayList<>();
        for (int i = 0; i < array.size(); i++) {
            elements.add(print(getter.getElementOrNull(array, i), type));
        }
        return elements;
    }

    private static MapType asMap(DataType type) {
        return type instanceof MultisetType set ? new MapType(set.getElementType(), new IntType()) : (MapType) type;
    }
}
