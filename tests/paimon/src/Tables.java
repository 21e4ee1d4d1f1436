import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.deletionvectors.append.BaseAppendDeleteFileMaintainer;
import org.apache.paimon.deletionvectors.BitmapDeletionVector;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.BucketEntry;
import org.apache.paimon.manifest.FileKind;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.Table;
import org.apache.paimon.table.sink.*;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;

/** Writes and reads rows. */
final class Tables {
    private static final IOManager SPILL = IOManager.create(System.getProperty("java.io.tmpdir"));

    /** One commit, in which each batch gets files of its own. */
    static void write(FileStoreTable table, JsonNode batches, boolean overwrite) throws Exception {
        List<CommitMessage> messages = new ArrayList<>();
        try (TableWriteImpl<?> write = newWrite(table)) {
            for (JsonNode batch : batches) {
                for (JsonNode change : batch) {
                    JsonNode values = change.isArray() ? change : change.get("row");
                    InternalRow row = (InternalRow) Values.parse(values, table.rowType());
                    row.setRowKind(RowKind.fromShortString(change.path("kind").asText("+I")));
                    if (change.has("bucket")) {
                        write.write(row, change.get("bucket").asInt());
                    } else {
                        write.write(row);
                    }
                }
                messages.addAll(write.prepareCommit(true, 1));
            }
        }
        commit(table, messages, overwrite);
    }

    static void compact(FileStoreTable table, boolean full) throws Exception {
        try (TableWriteImpl<?> write = newWrite(table.copy(Map.of("write-only", "false")))) {
            for (BucketEntry bucket : table.newSnapshotReader().bucketEntries()) {
                write.compact(bucket.partition(), bucket.bucket(), full);
            }
            commit(table, write.prepareCommit(true, 1), false);
        }
    }

    /** Puts the same positions into the deletion vector of each file of an append table. */
    static void deletePositions(FileStoreTable table, JsonNode positions) throws Exception {
        List<CommitMessage> messages = new ArrayList<>();
        for (DataSplit split : table.newSnapshotReader().read().dataSplits()) {
            var vectors = BaseAppendDeleteFileMaintainer.forUnawareAppend(
                    table.store().newIndexFileHandler(), table.latestSnapshot().orElseThrow(), split.partition());
            for (var file : split.dataFiles()) {
                var vector = new BitmapDeletionVector();
                positions.forEach(position -> vector.delete(position.asLong()));
                vectors.notifyNewDeletionVector(file.fileName(), vector);
            }
            List<IndexFileMeta> added = new ArrayList<>();
            List<IndexFileMeta> deleted = new ArrayList<>();
            vectors.persist().forEach(entry -> (entry.kind() == FileKind.ADD ? added : deleted).add(entry.indexFile()));
            messages.add(new CommitMessageImpl(split.partition(), split.bucket(), split.totalBuckets(),
                    new DataIncrement(List.of(), List.of(), List.of(), added, deleted),
                    CompactIncrement.emptyIncrement()));
        }
        commit(table, messages, false);
    }

    static List<Object> read(Table table, JsonNode partitions) throws Exception {
        List<Object> rows = new ArrayList<>();
        RowType type = table.rowType();
        reader(table, partitions).forEachRemaining(row -> rows.add(Values.print(row, type)));
        return rows;
    }

    /** The seconds that planning and reading take. Nothing is done with the rows. */
    static double time(Table table, JsonNode partitions) throws Exception {
        long start = System.nanoTime();
        reader(table, partitions).forEachRemaining(row -> {});
        return (System.nanoTime() - start) / 1e9;
    }

    /** With any partitions, a system table is filtered by = or IN on its first column. */
    private static RecordReader<InternalRow> reader(Table table, JsonNode partitions) throws Exception {
        ReadBuilder builder = table.newReadBuilder();
        List<Object> names = new ArrayList<>();
        partitions.forEach(name -> names.add(Values.parse(name, table.rowType().getTypeAt(0))));
        if (!names.isEmpty()) {
            builder.withFilter(new PredicateBuilder(table.rowType()).in(0, names));
        }
        return builder.newRead().executeFilter().createReader(builder.newScan().plan());
    }

    private static TableWriteImpl<?> newWrite(FileStoreTable table) {
        return table.newWrite(UUID.randomUUID().toString()).withIOManager(SPILL);
    }

    private static void commit(FileStoreTable table, List<CommitMessage> messages, boolean overwrite) throws Exception {
        try (TableCommitImpl commit = table.newCommit(UUID.randomUUID().toString())) {
            commit.withOverwrite(overwrite ? Map.of() : null).commit(BatchWriteBuilder.COMMIT_IDENTIFIER, messages);
        }
    }
}
