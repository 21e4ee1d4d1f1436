import com.fasterxml.jackson.databind.JsonNode;
import org.apache.iceberg.*;
import org.apache.iceberg.expressions.*;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** The changes to a table that write no rows. */
final class Changes {
    private Changes() {}

    /** Returns the path of the table's metadata file. */
    static String apply(Table table, JsonNode request) {
        String name = request.path("name").asText();
        long snapshot = request.path("snapshot").asLong();
        switch (request.get("do").asText()) {
            case "locate" -> {}
            case "add_column" -> addColumn(table, request);
            case "drop_column" -> table.updateSchema().deleteColumn(name).commit();
            case "rename" -> table.updateSchema().renameColumn(name, request.get("to").asText()).commit();
            case "move_first" -> table.updateSchema().moveFirst(name).commit();
            case "promote" -> table.updateSchema()
                    .updateColumn(name, Types.fromPrimitiveString(request.get("to").asText()))
                    .commit();
            case "partition_by" -> partitionBy(table, request.get("fields"));
            case "set" -> table.updateProperties().set(name, request.get("to").asText()).commit();
            case "tag" -> table.manageSnapshots().createTag(name, snapshot).commit();
            case "branch" -> table.manageSnapshots().createBranch(name, snapshot).commit();
            case "roll_back" -> table.manageSnapshots().rollbackTo(snapshot).commit();
            case "expire" -> table.expireSnapshots().expireSnapshotId(snapshot).commit();
            case "rewrite_manifests" -> table.rewriteManifests()
                    .clusterBy(file -> file.recordCount() % 2)
                    .commit();
            default -> throw new IllegalArgumentException("unknown request " + request.get("do"));
        }
        return ((HasTableOperations) table).operations().current().metadataFileLocation();
    }

    private static void addColumn(Table table, JsonNode request) {
        Type type = Types.fromTypeName(request.get("type").asText());
        String parent = request.get("parent").textValue();
        String name = request.get("name").asText();
        Object value = Values.parse(type, request.get("default"));
        Literal<?> initial = value == null ? null
                : type.typeId() == Type.TypeID.TIMESTAMP_NANO ? Expressions.nanos((Long) value)
                : Expressions.lit(value).to(type);
        table.updateSchema().addColumn(parent, name, type, null, initial).commit();
    }

    /** Replaces all the fields of the table's spec. */
    private static void partitionBy(Table table, JsonNode fields) {
        UpdatePartitionSpec update = table.updateSpec();
        table.spec().fields().stream().filter(field -> !field.transform().isVoid())
                .forEach(field -> update.removeField(field.name()));
        for (JsonNode field : fields) {
            String source = field.get(1).asText();
            update.addField(switch (field.get(0).asText()) {
                case "year" -> Expressions.year(source);
                case "month" -> Expressions.month(source);
                case "day" -> Expressions.day(source);
                case "hour" -> Expressions.hour(source);
                case "bucket" -> Expressions.bucket(source, field.get(2).asInt());
                case "truncate" -> Expressions.truncate(source, field.get(2).asInt());
                default -> Expressions.ref(source);
            });
        }
        update.commit();
    }
}
