import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.iceberg.shaded.org.apache.parquet.schema.Type;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.variants.PhysicalType;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.VariantValue;
import org.apache.iceberg.variants.Variants;

/** Variants as JSON in which each primitive is text that names its type: {"a": ["INT8 1"]}. */
public class VariantPeer {
  /** Appends one file whose variants are shredded to the shape of `model`. */
  public static void appendShredded(Table table, String rows, String model) throws Exception {
    var toSchema =
        Class.forName("org.apache.iceberg.parquet.ParquetVariantUtil")
            .getDeclaredMethod("toParquetSchema", VariantValue.class);
    toSchema.setAccessible(true);
    var shape = (Type) toSchema.invoke(null, fromJson(new ObjectMapper().readTree(model)).value());
    String location = table.locationProvider().newDataLocation(UUID.randomUUID() + ".parquet");
    var writer =
        Parquet.writeData(table.io().newOutputFile(location))
            .forTable(table)
            .variantShreddingFunc((id, name) -> shape)
            .createWriterFunc(GenericParquetWriter::create)
            .<Record>build();
    try (writer) {
      writer.write(JavaPeer.records(table.schema(), rows));
    }
    table.newAppend().appendFile(writer.toDataFile()).commit();
  }

  static Variant fromJson(JsonNode node) {
    var names = new TreeSet<String>();
    collectNames(node, names);
    VariantMetadata metadata = Variants.metadata(names);
    return Variant.of(metadata, valueOf(node, metadata));
  }

  static Object toJson(VariantValue value) {
    if (value.type() == PhysicalType.OBJECT) {
      var members = new TreeMap<String, Object>();
      var object = value.asObject();
      object.fieldNames().forEach(name -> members.put(name, toJson(object.get(name))));
      return members;
    }
    if (value.type() == PhysicalType.ARRAY) {
      var items = new ArrayList<Object>();
      for (int i = 0; i < value.asArray().numElements(); i++) {
        items.add(toJson(value.asArray().get(i)));
      }
      return items;
    }
    Object primitive = value.asPrimitive().get();
    if (primitive instanceof ByteBuffer bytes) {
      primitive = HexFormat.of().formatHex(ByteBuffers.toByteArray(bytes));
    }
    return value.type() + " " + primitive;
  }

  private static void collectNames(JsonNode node, Set<String> names) {
    node.fieldNames().forEachRemaining(names::add);
    node.forEach(item -> collectNames(item, names));
  }

  private static VariantValue valueOf(JsonNode node, VariantMetadata metadata) {
    if (node.isObject()) {
      var object = Variants.object(metadata);
      node.fieldNames().forEachRemaining(name -> object.put(name, valueOf(node.get(name), metadata)));
      return object;
    }
    if (node.isArray()) {
      var array = Variants.array();
      node.forEach(item -> array.add(valueOf(item, metadata)));
      return array;
    }
    String[] words = node.asText().split(" ", 2);
    PhysicalType type = PhysicalType.valueOf(words[0]);
    String text = words[1];
    Object primitive =
        switch (type) {
          case NULL -> null;
          case BOOLEAN_TRUE, BOOLEAN_FALSE -> Boolean.valueOf(text);
          case INT8 -> Byte.valueOf(text);
          case INT16 -> Short.valueOf(text);
          case INT32, DATE -> Integer.valueOf(text);
          case FLOAT -> Float.valueOf(text);
          case DOUBLE -> Double.valueOf(text);
          case DECIMAL4, DECIMAL8, DECIMAL16 -> new BigDecimal(text);
          case BINARY -> ByteBuffer.wrap(HexFormat.of().parseHex(text));
          case STRING -> text;
          case UUID -> UUID.fromString(text);
          default -> Long.valueOf(text);
        };
    return Variants.of(type, primitive);
  }
}
