import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Files;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FanoutDataWriter;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.shaded.org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.iceberg.shaded.org.apache.parquet.io.LocalInputFile;

/** Iceberg Java's side of the benchmarks. usage: JavaWorker.java THREADS */
public class JavaWorker {
  private static final TableIdentifier TABLE = TableIdentifier.of("bench", "orders");

  private final int threads;
  private JdbcCatalog catalog;
  private Table table;
  private final List<Record> rows = new ArrayList<>();

  JavaWorker(int threads) {
    this.threads = threads;
  }

  public static void main(String[] arguments) throws Exception {
    var worker = new JavaWorker(Integer.parseInt(arguments[0]));
    var requests = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = requests.readLine()) != null; ) {
      long start = System.nanoTime();
      List<?> cells = worker.serve(line.split("\t"));
      var reply = new StringBuilder().append((System.nanoTime() - start) / 1e9);
      cells.forEach(cell -> reply.append('\t').append(cell));
      System.out.println(reply);
    }
  }

  private List<?> serve(String[] request) throws IOException {
    return switch (request[0]) {
      case "open" -> open(request[1]);
      case "plan" -> plan(Long.parseLong(request[1]));
      case "create" -> create(request[1]);
      case "append" -> append();
      case "load" -> load(request[1], request[2], Arrays.copyOfRange(request, 3, request.length));
      case "lookup" -> lookup(Long.parseLong(request[1]));
      default -> throw new IllegalArgumentException("no such request: " + request[0]);
    };
  }

  private Table table() {
    if (table == null) {
      table = catalog.loadTable(TABLE);
    }
    return table;
  }

  private List<?> open(String warehouse) {
    if (table != null) {
      ManifestFiles.dropCache(table.io());
      catalog.close();
      table = null;
    }
    catalog = new JdbcCatalog(LocalFiles::new, null, true);
    catalog.initialize(
        "default",
        Map.of(
            "uri", "jdbc:sqlite:" + warehouse + "/catalog.db",
            "warehouse", warehouse,
            "jdbc.schema-version", "V1",
            "io.manifest.cache-enabled", "true",
            "io.manifest.cache.max-total-bytes", "1000000000"));
    return List.of();
  }

  private List<?> plan(long key) throws IOException {
    long files = 0;
    long records = 0;
    try (var tasks = table().newScan().filter(Expressions.equal("customer_id", key)).planFiles()) {
      for (FileScanTask task : tasks) {
        files++;
        records += task.file().recordCount();
      }
    }
    return List.of(files, records);
  }

  private List<?> create(String file) throws IOException {
    table = catalog.createTable(TABLE, schemaOf(file));
    try (var source = read(file, 0, 1)) {
      source.forEach(row -> rows.add(row.copy()));
    }
    return List.of();
  }

  private List<?> append() {
    commit(write(CloseableIterable.withNoopClose(rows)));
    return List.of(table.currentSnapshot().summary().get("total-records"));
  }

  /** Each thread copies its share of every file. Rows keep their order, which is by id. */
  private List<?> load(String layout, String level, String[] files) throws IOException {
    Schema schema = schemaOf(files[0]);
    PartitionSpec.Builder spec = PartitionSpec.builderFor(schema);
    if (layout.equals("partitioned")) {
      spec.month("ordered_at").identity("country");
    }
    var properties = Map.of(TableProperties.PARQUET_COMPRESSION_LEVEL, level);
    table = catalog.createTable(TABLE, schema, spec.build(), properties);
    commit(
        IntStream.range(0, threads * files.length)
            .parallel()
            .mapToObj(task -> write(read(files[task / threads], task % threads, threads)))
            .flatMap(List::stream)
            .toList());
    return List.of();
  }

  private List<?> lookup(long key) throws IOException {
    var cells = new ArrayList<Object>();
    var scan = IcebergGenerics.read(table()).where(Expressions.equal("id", key)).reuseContainers();
    try (var found = scan.build()) {
      for (Record row : found) {
        IntStream.range(0, row.size()).forEach(column -> cells.add(row.get(column)));
      }
    }
    return cells;
  }

  private static Schema schemaOf(String file) throws IOException {
    try (var reader = ParquetFileReader.open(new LocalInputFile(new File(file).toPath()))) {
      return ParquetSchemaUtil.convert(reader.getFileMetaData().getSchema());
    }
  }

  private CloseableIterable<Record> read(String file, int share, int shares) {
    long length = Math.ceilDiv(new File(file).length(), shares);
    return Parquet.read(Files.localInput(file))
        .project(table.schema())
        .split(share * length, length)
        .reuseContainers()
        .createReaderFunc(type -> GenericParquetReaders.buildReader(table.schema(), type))
        .build();
  }

  private List<DataFile> write(CloseableIterable<Record> source) {
    var writer =
        new FanoutDataWriter<>(
            new GenericFileWriterFactory.Builder(table).build(),
            OutputFileFactory.builderFor(table, 0, 0).build(),
            table.io(),
            TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT);
    PartitionSpec spec = table.spec();
    var key = new PartitionKey(spec, table.schema());
    var wrapper = new InternalRecordWrapper(table.schema().asStruct());
    try (source; writer) {
      for (Record row : source) {
        key.partition(wrapper.wrap(row));
        writer.write(row, spec, spec.isPartitioned() ? key : null);
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return writer.result().dataFiles();
  }

  private void commit(List<DataFile> files) {
    AppendFiles append = table.newAppend();
    files.forEach(append::appendFile);
    append.commit();
  }

  /** Spares Java the cost of Hadoop's local file system: checksum files and a chmod process. */
  private record LocalFiles(Map<String, String> properties) implements FileIO {
    @Override
    public InputFile newInputFile(String location) {
      return Files.localInput(pathOf(location));
    }

    @Override
    public OutputFile newOutputFile(String location) {
      return new BufferedFile(Files.localOutput(pathOf(location)));
    }

    @Override
    public void deleteFile(String location) {
      pathOf(location).delete();
    }

    private static File pathOf(String location) {
      return new File(location.replaceFirst("^file:", ""));
    }
  }

  private record BufferedFile(OutputFile file) implements OutputFile {
    @Override
    public PositionOutputStream create() {
      return new BufferedStream(file.create());
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
      return new BufferedStream(file.createOrOverwrite());
    }

    @Override
    public String location() {
      return file.location();
    }

    @Override
    public InputFile toInputFile() {
      return file.toInputFile();
    }
  }

  private static class BufferedStream extends PositionOutputStream {
    private final OutputStream out;
    private long position = 0;

    BufferedStream(OutputStream unbuffered) {
      out = new BufferedOutputStream(unbuffered, 1 << 16);
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void write(int value) throws IOException {
      out.write(value);
      position++;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      out.write(bytes, offset, length);
      position += length;
    }

    @Override
    public void close() throws IOException {
      out.close();
    }
  }
}
