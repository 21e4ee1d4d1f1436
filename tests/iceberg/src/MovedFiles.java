import java.io.File;
import org.apache.iceberg.*;
import org.apache.iceberg.io.*;

/** Reads a table from a folder other than its location, under the paths that its metadata has. */
record MovedFiles(String location, String folder) implements FileIO {
    static Table load(String metadataFile, String folder) {
        TableMetadata metadata = TableMetadataParser.read(Files.localInput(metadataFile));
        return new BaseTable(new StaticTableOperations(metadata, new MovedFiles(metadata.location(), folder)), "moved");
    }

    @Override
    public InputFile newInputFile(String path) {
        InputFile file = Files.localInput(new File(folder + path.substring(path.indexOf(location) + location.length())));
        return new InputFile() {
            @Override
            public long getLength() {
                return file.getLength();
            }

            @Override
            public SeekableInputStream newStream() {
                return file.newStream();
            }

            @Override
            public String location() {
                return path;
            }

            @Override
            public boolean exists() {
                return file.exists();
            }
        };
    }

    @Override
    public OutputFile newOutputFile(String path) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void deleteFile(String path) {
        throw new UnsupportedOperationException();
    }
}
