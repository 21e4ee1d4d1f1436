import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.*;
import java.time.format.DateTimeFormatter;
import java.util.*;
import org.apache.iceberg.SingleValueParser;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.UUIDUtil;

/** Turns JSON into Iceberg's internal values, and what it reads into text that DuckDB can cast. */
final class Values {
    private Values() {}

    /** A struct is an object by its fields' names, and a map is a list of pairs. A float may be text, as NaN must. */
    static Object parse(Type type, JsonNode json) {
        if (json == null || json.isNull()) {
            return null;
        }
        switch (type.typeId()) {
            case FLOAT:
                return Float.valueOf(json.asText());
            case DOUBLE:
                return Double.valueOf(json.asText());
            case STRUCT:
                GenericRecord record = GenericRecord.create(type.asStructType());
                for (Types.NestedField field : type.asStructType().fields()) {
                    record.setField(field.name(), parse(field.type(), json.get(field.name())));
                }
                return record;
            case LIST:
                List<Object> list = new ArrayList<>();
                json.forEach(element -> list.add(parse(type.asListType().elementType(), element)));
                return list;
            case MAP:
                Map<Object, Object> map = new LinkedHashMap<>();
                json.forEach(pair -> map.put(
                        parse(type.asMapType().keyType(), pair.get(0)), parse(type.asMapType().valueType(), pair.get(1))));
                return map;
            default:
                return SingleValueParser.fromJson(type, json);
        }
    }

    static Object show(Type type, Object value) {
        if (value == null) {
            return null;
        }
        Map<Object, Object> members = new LinkedHashMap<>();
        switch (type.typeId()) {
            case STRUCT:
                List<Types.NestedField> fields = type.asStructType().fields();
                for (int i = 0; i < fields.size(); i++) {
                    members.put(fields.get(i).name(), show(fields.get(i).type(), ((StructLike) value).get(i, Object.class)));
                }
                return members;
            case LIST:
                return ((List<?>) value).stream().map(element -> show(type.asListType().elementType(), element)).toList();
            case MAP:
                ((Map<?, ?>) value).forEach((key, entry) ->
                        members.put(show(type.asMapType().keyType(), key), show(type.asMapType().valueType(), entry)));
                return members;
            case UUID: // A default comes as bytes.
                return (value instanceof ByteBuffer bytes ? UUIDUtil.convert(bytes.duplicate())
                        : value instanceof byte[] bytes ? UUIDUtil.convert(bytes) : value).toString();
            default: // The metadata tables have times as numbers.
                return showPrimitive(value instanceof Number ? GenericDataUtil.internalToGeneric(type, value) : value);
        }
    }

    private static String showPrimitive(Object value) {
        if (value instanceof ByteBuffer buffer) {
            return showPrimitive(ByteBuffers.toByteArray(buffer));
        } else if (value instanceof byte[] bytes) {
            return HexFormat.of().withPrefix("\\x").formatHex(bytes);
        } else if (value instanceof BigDecimal decimal) {
            return decimal.toPlainString();
        } else if (value instanceof LocalTime time) {
            return time.format(DateTimeFormatter.ISO_LOCAL_TIME);
        } else if (value instanceof LocalDateTime time) {
            return time.format(DateTimeFormatter.ISO_LOCAL_DATE_TIME);
        } else if (value instanceof OffsetDateTime time) {
            return time.format(DateTimeFormatter.ISO_OFFSET_DATE_TIME);
        }
        return value.toString();
    }
}
