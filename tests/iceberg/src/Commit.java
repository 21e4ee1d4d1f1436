import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.*;
import org.apache.iceberg.*;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.data.parquet.InternalWriter;
import org.apache.iceberg.deletes.*;
import org.apache.iceberg.io.*;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.util.StructLikeMap;
import org.apache.iceberg.util.StructProjection;

/** One commit, which may add rows, delete them by position or by value, and drop whole files. */
final class Commit {
    private final Table table;
    private final JsonNode request;
    private final String branch;
    private final OutputFileFactory parquet;
    private final List<DataFile> added = new ArrayList<>();
    private final List<DeleteFile> deletes = new ArrayList<>();
    private final List<DeleteFile> replaced = new ArrayList<>();

    Commit(Table table, JsonNode request) {
        this.table = table;
        this.request = request;
        this.branch = request.path("branch").asText("main");
        this.parquet = OutputFileFactory.builderFor(table, 0, 0).format(FileFormat.PARQUET).build();
    }

    /** Returns the new snapshot's id. */
    long run() throws IOException {
        for (JsonNode batch : request.path("append")) {
            writeRows(batch);
        }
        if (request.has("delete_by")) {
            writeEqualityDeletes();
        }
        if (request.has("delete_every")) {
            writePositionDeletes(request.get("delete_every").asInt());
        }
        if (request.has("drop_every")) {
            DeleteFiles drop = table.newDelete();
            List<FileScanTask> live = liveFiles();
            for (int i = 0; i < live.size(); i += request.get("drop_every").asInt()) {
                drop.deleteFile(live.get(i).file());
            }
            drop.toBranch(branch).commit();
        } else if (deletes.isEmpty()) {
            AppendFiles append = table.newAppend();
            added.forEach(append::appendFile);
            append.toBranch(branch).commit();
        } else {
            RowDelta delta = table.newRowDelta();
            if (table.snapshot(branch) != null) {
                delta.validateFromSnapshot(table.snapshot(branch).snapshotId());
            }
            added.forEach(delta::addRows);
            deletes.forEach(delta::addDeletes);
            replaced.forEach(delta::removeDeletes);
            delta.toBranch(branch).commit();
        }
        return table.snapshot(branch).snapshotId();
    }

    private Map<StructLike, List<StructLike>> byPartition(PartitionSpec spec, JsonNode rows) {
        Map<StructLike, List<StructLike>> groups = StructLikeMap.create(spec.partitionType());
        for (JsonNode json : rows) {
            StructLike row = (StructLike) Values.parse(table.schema().asStruct(), json);
            PartitionKey key = new PartitionKey(spec, table.schema());
            key.partition(row);
            groups.computeIfAbsent(key, unused -> new ArrayList<>()).add(row);
        }
        return groups;
    }

    private OutputFile newFile(PartitionSpec spec, StructLike partition) {
        return (spec.isUnpartitioned() ? parquet.newOutputFile() : parquet.newOutputFile(spec, partition))
                .encryptingOutputFile();
    }

    private void writeRows(JsonNode rows) throws IOException {
        for (var group : byPartition(table.spec(), rows).entrySet()) {
            DataWriter<StructLike> writer = Parquet.writeData(newFile(table.spec(), group.getKey()))
                    .forTable(table)
                    .withPartition(group.getKey())
                    .createWriterFunc(InternalWriter::createWriter)
                    .build();
            try (writer) {
                writer.write(group.getValue());
            }
            added.add(writer.toDataFile());
        }
    }

    /** They are for all partitions if the request says so and the table has had a spec with no fields. */
    private void writeEqualityDeletes() throws IOException {
        PartitionSpec spec = table.specs().values().stream()
                .filter(each -> request.path("globally").asBoolean() && each.fields().isEmpty())
                .findAny()
                .orElse(table.spec());
        List<String> names = Arrays.asList(Driver.JSON.convertValue(request.get("delete_by"), String[].class));
        Schema key = table.schema().select(names);
        for (var group : byPartition(spec, request.get("keys")).entrySet()) {
            EqualityDeleteWriter<StructLike> writer = Parquet.writeDeletes(newFile(spec, group.getKey()))
                    .forTable(table)
                    .rowSchema(key)
                    .withSpec(spec)
                    .withPartition(group.getKey())
                    .equalityFieldIds(names.stream().map(name -> key.findField(name).fieldId()).toList())
                    .createWriterFunc(InternalWriter::createWriter)
                    .buildEqualityWriter();
            try (writer) {
                group.getValue().forEach(row -> writer.write(StructProjection.create(table.schema(), key).wrap(row)));
            }
            deletes.add(writer.toDeleteFile());
        }
    }

    private List<FileScanTask> liveFiles() throws IOException {
        List<FileScanTask> tasks = new ArrayList<>();
        if (table.snapshot(branch) != null) {
            try (var planned = table.newScan().useRef(branch).planFiles()) {
                planned.forEach(tasks::add);
            }
        }
        tasks.sort(Comparator.comparing((FileScanTask task) -> task.file().dataSequenceNumber())
                .thenComparing(task -> task.file().partition().toString())
                .thenComparing(task -> task.file().pos()));
        return tasks;
    }

    /** Deletes every n-th row of each file, this commit's too, by vectors if the table's version has them. */
    private void writePositionDeletes(int every) throws IOException {
        Map<String, List<DeleteFile>> earlier = new HashMap<>();
        List<DataFile> files = new ArrayList<>(added);
        for (FileScanTask task : liveFiles()) {
            files.add(task.file());
            earlier.put(task.file().location(), task.deletes().stream()
                    .filter(file -> file.content() == FileContent.POSITION_DELETES).toList());
        }
        files.removeIf(file -> file.recordCount() < every);
        files.sort(Comparator.comparing(DataFile::location));
        if (TableUtil.formatVersion(table) >= 3) {
            writeVectors(files, every, earlier);
            return;
        }
        Map<String, List<DataFile>> groups = new HashMap<>();
        for (DataFile file : files) {
            String key = request.path("by_file").asBoolean() ? file.location()
                    : file.specId() + table.specs().get(file.specId()).partitionToPath(file.partition());
            groups.computeIfAbsent(key, unused -> new ArrayList<>()).add(file);
        }
        for (List<DataFile> group : groups.values()) {
            PartitionSpec spec = table.specs().get(group.get(0).specId());
            PositionDeleteWriter<StructLike> writer = Parquet.writeDeletes(parquet.newOutputFile().encryptingOutputFile())
                    .withSpec(spec)
                    .withPartition(group.get(0).partition())
                    .buildPositionWriter();
            try (writer) {
                for (DataFile file : group) {
                    for (long row = every - 1; row < file.recordCount(); row += every) {
                        writer.write(PositionDelete.<StructLike>create().set(file.location(), row));
                    }
                }
            }
            deletes.add(writer.toDeleteFile());
        }
    }

    private void writeVectors(List<DataFile> files, int every, Map<String, List<DeleteFile>> earlier) throws IOException {
        BaseDeleteLoader loader = new BaseDeleteLoader(file -> table.io().newInputFile(file));
        BaseDVFileWriter writer = new BaseDVFileWriter(
                OutputFileFactory.builderFor(table, 0, 0).format(FileFormat.PUFFIN).build(),
                path -> earlier.getOrDefault(path, List.of()).isEmpty() ? null : loader.loadPositionDeletes(earlier.get(path), path));
        try (writer) {
            for (DataFile file : files) {
                for (long row = every - 1; row < file.recordCount(); row += every) {
                    writer.delete(file.location(), row, table.specs().get(file.specId()), file.partition());
                }
            }
        }
        deletes.addAll(writer.result().deleteFiles());
        replaced.addAll(writer.result().rewrittenDeleteFiles());
    }
}
