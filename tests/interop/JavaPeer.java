import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.io.FanoutDataWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.iceberg.shaded.org.apache.datasketches.memory.Memory;
import org.apache.iceberg.shaded.org.apache.datasketches.theta.CompactSketch;
import org.apache.iceberg.shaded.org.apache.datasketches.theta.Sketch;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.variants.Variant;

/** Iceberg's Java API, for what Spark's SQL cannot do. Values travel as JSON, in model.py's form. */
public class JavaPeer {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final HexFormat HEX = HexFormat.of();

  public static void append(Table table, String rows) throws IOException {
    AppendFiles append = table.newAppend();
    write(table, rows).forEach(append::appendFile);
    append.commit();
  }

  /**
   * Commits new rows with one equality delete file. That lies in the partition of the row
   * `beside`, or, if that is null, under the table's first spec, which must have no fields.
   */
  public static void upsert(Table table, String keys, String rows, String beside)
      throws IOException {
    var names = new ArrayList<String>();
    JSON.readTree(keys).get(0).fieldNames().forEachRemaining(names::add);
    Schema keySchema = table.schema().select(names);
    int[] keyIds =
        keySchema.idToName().keySet().stream()
            .filter(id -> keySchema.findType(id).isPrimitiveType())
            .mapToInt(id -> id)
            .toArray();
    var neighbour = (Record) fromJson(table.schema().asStruct(), JSON.readTree(beside));
    PartitionSpec spec = neighbour == null ? table.specs().get(0) : table.spec();
    PartitionKey partition = neighbour == null ? null : partitionOf(table, spec, neighbour);
    var writer =
        new GenericFileWriterFactory.Builder(table)
            .equalityDeleteRowSchema(keySchema)
            .equalityFieldIds(keyIds)
            .build()
            .newEqualityDeleteWriter(newFiles(table).newOutputFile(), spec, partition);
    try (writer) {
      writer.write(records(keySchema, keys));
    }
    RowDelta delta = table.newRowDelta().addDeletes(writer.toDeleteFile());
    write(table, rows).forEach(delta::addRows);
    delta.commit();
  }

  public static String read(Table table, Expression filter) throws IOException {
    var rows = new ArrayList<Object>();
    try (var found = IcebergGenerics.read(table).where(filter).build()) {
      found.forEach(row -> rows.add(toJson(row)));
    }
    return JSON.writeValueAsString(rows);
  }

  public static Expression condition(Table table, String column, String operation, String value)
      throws IOException {
    var test = Expression.Operation.valueOf(operation);
    if (value.equals("null")) {
      return Expressions.predicate(test, column);
    }
    // In Iceberg's logic NULL is less than any value; in SQL's it is not.
    return Expressions.and(
        Expressions.notNull(column),
        Expressions.predicate(test, column, literal(table.schema().findType(column), value)));
  }

  public static Literal<?> literal(Type type, String value) throws IOException {
    JsonNode node = JSON.readTree(value);
    String text = node.asText();
    return switch (type.typeId()) {
      case DATE, TIME -> Literal.of(text).to(type);
      case TIMESTAMP, TIMESTAMP_NANO -> Literal.of(hasZone(type) ? text + "Z" : text).to(type);
      default -> Expressions.lit(fromJson(type, node));
    };
  }

  /** What the manifests say of each data file. Partition values and bounds are in binary form. */
  public static String files(Table table) throws IOException {
    var files = new ArrayList<Object>();
    try (var tasks = table.newScan().includeColumnStats().planFiles()) {
      for (FileScanTask task : tasks) {
        var file = task.file();
        var partition = new LinkedHashMap<String, Object>();
        for (Types.NestedField field : task.spec().partitionType().fields()) {
          Object value = file.partition().get(partition.size(), Object.class);
          partition.put(field.name(), toJson(Conversions.toByteBuffer(field.type(), value)));
        }
        var facts = new LinkedHashMap<String, Object>();
        facts.put("partition", partition);
        facts.put("record_count", file.recordCount());
        facts.put("value_counts", byName(table, file.valueCounts()));
        facts.put("null_value_counts", byName(table, file.nullValueCounts()));
        facts.put("nan_value_counts", byName(table, file.nanValueCounts()));
        facts.put("lower_bounds", byName(table, file.lowerBounds()));
        facts.put("upper_bounds", byName(table, file.upperBounds()));
        facts.put("location", file.location());
        facts.put("bytes", file.fileSizeInBytes());
        facts.put("sort_order_id", file.sortOrderId());
        facts.put("sequence_numbers", List.of(file.dataSequenceNumber(), file.fileSequenceNumber()));
        facts.put("deletes", task.deletes().stream().map(d -> d.content() + " " + d.format()).toList());
        files.add(facts);
      }
    }
    return JSON.writeValueAsString(files);
  }

  /** The theta sketches in the table's one statistics file. */
  public static List<Sketch> sketches(Table table) throws IOException {
    var file = table.statisticsFiles().get(0);
    var sketches = new ArrayList<Sketch>();
    try (var reader =
        Puffin.read(table.io().newInputFile(file.path()))
            .withFileSize(file.fileSizeInBytes())
            .withFooterSize(file.fileFooterSizeInBytes())
            .build()) {
      for (var blob : reader.readAll(reader.fileMetadata().blobs())) {
        sketches.add(CompactSketch.wrap(Memory.wrap(ByteBuffers.toByteArray(blob.second()))));
      }
    }
    return sketches;
  }

  /** A line for each partition, without the total of rows, which Java leaves out. */
  public static List<String> partitionStatistics(Table table) throws IOException {
    var lines = new ArrayList<String>();
    try (var rows = table.newPartitionStatisticsScan().scan()) {
      for (var row : rows) {
        var cells = new ArrayList<Object>();
        for (int i = 0; i < row.partition().size(); i++) {
          cells.add(row.partition().get(i, Object.class));
        }
        cells.addAll(Arrays.asList(
            row.specId(), row.dataRecordCount(), row.dataFileCount(), row.totalDataFileSizeInBytes(),
            row.positionDeleteRecordCount(), row.positionDeleteFileCount(), row.dvCount(),
            row.equalityDeleteRecordCount(), row.equalityDeleteFileCount(), row.lastUpdatedAt(),
            row.lastUpdatedSnapshotId()));
        lines.add(cells.toString());
      }
    }
    return lines;
  }

  private static Map<String, Object> byName(Table table, Map<Integer, ?> byId) {
    var values = new HashMap<String, Object>();
    if (byId != null) {
      byId.forEach((id, value) -> {
        String name = table.schema().findColumnName(id);
        values.put(name == null ? id.toString() : name, toJson(value));
      });
    }
    return values;
  }

  private static List<DataFile> write(Table table, String rows) throws IOException {
    var writers = new GenericFileWriterFactory.Builder(table).build();
    var writer = new FanoutDataWriter<>(writers, newFiles(table), table.io(), Long.MAX_VALUE);
    try (writer) {
      for (Record row : records(table.schema(), rows)) {
        PartitionSpec spec = table.spec();
        writer.write(row, spec, spec.fields().isEmpty() ? null : partitionOf(table, spec, row));
      }
    }
    return writer.result().dataFiles();
  }

  private static OutputFileFactory newFiles(Table table) {
    return OutputFileFactory.builderFor(table, 0, 0).build();
  }

  private static PartitionKey partitionOf(Table table, PartitionSpec spec, Record row) {
    var key = new PartitionKey(spec, table.schema());
    key.partition(new InternalRecordWrapper(table.schema().asStruct()).wrap(row));
    return key;
  }

  static List<Record> records(Schema schema, String rows) throws IOException {
    var records = new ArrayList<Record>();
    JSON.readTree(rows).forEach(row -> records.add((Record) fromJson(schema.asStruct(), row)));
    return records;
  }

  private static boolean hasZone(Type type) {
    return type.toString().startsWith("timestamptz");
  }

  private static Object fromJson(Type type, JsonNode node) {
    if (node == null || node.isNull()) {
      return null;
    }
    String text = node.asText();
    return switch (type.typeId()) {
      case BOOLEAN -> node.asBoolean();
      case INTEGER -> node.asInt();
      case LONG -> node.asLong();
      case FLOAT -> Float.parseFloat(text.replace("inf", "Infinity").replace("nan", "NaN"));
      case DOUBLE -> Double.parseDouble(text.replace("inf", "Infinity").replace("nan", "NaN"));
      case DECIMAL -> new BigDecimal(text);
      case DATE -> LocalDate.parse(text);
      case TIME -> LocalTime.parse(text);
      case TIMESTAMP, TIMESTAMP_NANO -> {
        var time = LocalDateTime.parse(text);
        yield hasZone(type) ? time.atOffset(ZoneOffset.UTC) : time;
      }
      case STRING -> text;
      case UUID -> UUID.fromString(text);
      case FIXED -> HEX.parseHex(text);
      case BINARY, GEOMETRY, GEOGRAPHY -> ByteBuffer.wrap(HEX.parseHex(text));
      case VARIANT -> VariantPeer.fromJson(node);
      case STRUCT -> {
        Record record = GenericRecord.create(type.asStructType());
        for (Types.NestedField field : type.asStructType().fields()) {
          record.setField(field.name(), fromJson(field.type(), node.get(field.name())));
        }
        yield record;
      }
      case LIST -> {
        var list = new ArrayList<Object>();
        node.forEach(item -> list.add(fromJson(type.asListType().elementType(), item)));
        yield list;
      }
      case MAP -> {
        var map = new LinkedHashMap<Object, Object>();
        for (JsonNode pair : node) {
          map.put(
              fromJson(type.asMapType().keyType(), pair.get(0)),
              fromJson(type.asMapType().valueType(), pair.get(1)));
        }
        yield map;
      }
      default -> throw new IllegalArgumentException("no values of type " + type);
    };
  }

  private static Object toJson(Object value) {
    return switch (value) {
      case null -> null;
      case Boolean truth -> truth;
      case Integer number -> number;
      case Long number -> number;
      case byte[] bytes -> HEX.formatHex(bytes);
      case ByteBuffer buffer -> {
        var bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        yield HEX.formatHex(bytes);
      }
      case Record record -> {
        var fields = new LinkedHashMap<String, Object>();
        for (Types.NestedField field : record.struct().fields()) {
          // The reader adds _pos under position deletes, and leaves nanosecond partitions as longs.
          Object item = record.getField(field.name());
          if (item instanceof Long nanos && field.type().typeId() == Type.TypeID.TIMESTAMP_NANO) {
            item = DateTimeUtil.timestampFromNanos(nanos);
          }
          if (!MetadataColumns.isMetadataColumn(field.name())) {
            fields.put(field.name(), toJson(item));
          }
        }
        yield fields;
      }
      case Variant variant -> VariantPeer.toJson(variant.value());
      case List<?> list -> list.stream().map(JavaPeer::toJson).toList();
      case Map<?, ?> map ->
          map.entrySet().stream()
              .map(pair -> Arrays.asList(toJson(pair.getKey()), toJson(pair.getValue())))
              .toList();
      default -> value.toString();
    };
  }
}
