#include "manifest/manifest_schemas.h"

#include <set>

#include "avro/schema.h"
#include "base/json.h"
#include "spec/schema.h"

namespace serac {
namespace {

using namespace field_id;

const Type kInt{TypeId::Int};
const Type kLong{TypeId::Long};
const Type kBoolean{TypeId::Boolean};
const Type kString{TypeId::String};
const Type kBinary{TypeId::Binary};

/// Collects the fields of a struct.
struct Fields {
  std::vector<Field> fields;

  void add(int32_t id, const char* name, const Type& type, bool is_required) {
    fields.push_back({.name = name, .type = type, .required = is_required, .id = id});
  }
  void required(int32_t id, const char* name, const Type& type) { add(id, name, type, true); }
  void optional(int32_t id, const char* name, const Type& type) { add(id, name, type, false); }
  Type type() { return struct_type(std::move(fields)); }
};

Type list_of(int32_t element_id, const Type& element) {
  Type list = list_type(element, true);
  list.fields[0].id = element_id;
  return list;
}

Type map_by_column(int32_t key_id, const Type& value) {
  Type map = map_type(kInt, value, true);
  map.fields[0].id = key_id;
  map.fields[1].id = key_id + 1;
  return map;
}

Type data_file_type(int version, const Type& partition_type) {
  Fields file;
  if (version > 1) file.required(kContent, "content", kInt);
  file.required(kFilePath, "file_path", kString);
  file.required(kFileFormat, "file_format", kString);
  file.required(kPartition, "partition", partition_type);
  file.required(kRecordCount, "record_count", kLong);
  file.required(kFileSize, "file_size_in_bytes", kLong);
  if (version == 1) file.required(kBlockSize, "block_size_in_bytes", kLong);
  file.optional(kColumnSizes, "column_sizes", map_by_column(117, kLong));
  file.optional(kValueCounts, "value_counts", map_by_column(119, kLong));
  file.optional(kNullCounts, "null_value_counts", map_by_column(121, kLong));
  file.optional(kNanCounts, "nan_value_counts", map_by_column(138, kLong));
  file.optional(kLowerBounds, "lower_bounds", map_by_column(126, kBinary));
  file.optional(kUpperBounds, "upper_bounds", map_by_column(129, kBinary));
  file.optional(kKeyMetadata, "key_metadata", kBinary);
  file.optional(kSplitOffsets, "split_offsets", list_of(133, kLong));
  if (version > 1) file.optional(kEqualityIds, "equality_ids", list_of(136, kInt));
  file.optional(kSortOrderId, "sort_order_id", kInt);
  if (version > 2) file.optional(kFirstRowId, "first_row_id", kLong);
  if (version > 1) file.optional(kReferencedDataFile, "referenced_data_file", kString);
  if (version > 2) {
    file.optional(kContentOffset, "content_offset", kLong);
    file.optional(kContentSize, "content_size_in_bytes", kLong);
  }
  return file.type();
}

class AvroSchemaWriter {
 public:
  std::string write(const Type& type, std::string_view name) {
    write_record(type.fields, name);
    return out_.take();
  }

 private:
  void write_record(const std::vector<Field>& fields, std::string_view name) {
    out_.begin_object().key("type").string("record").key("name").string(name);
    out_.key("fields").begin_array();
    std::set<std::string> names;
    for (const Field& field : fields) {
      std::string legal = avro::legal_name(field.name);
      while (!names.insert(legal).second) legal += '_';
      out_.begin_object().key("name").string(legal).key("type");
      write_field_type(field);
      if (!field.required) out_.key("default").raw("null");
      if (legal != field.name) out_.key("iceberg-field-name").string(field.name);
      out_.key("field-id").number(field.id).end_object();
    }
    out_.end_array().end_object();
  }

  void write_field_type(const Field& field) {
    const bool is_union = !field.required && field.type.id != TypeId::Unknown;
    if (is_union) out_.begin_array().string("null");
    write_type(field.type, "r" + std::to_string(field.id));
    if (is_union) out_.end_array();
  }

  /// `name` is for a type that needs one.
  void write_type(const Type& type, const std::string& name) {
    switch (type.id) {
      case TypeId::Unknown: out_.string("null"); return;
      case TypeId::Variant:
        out_.begin_object().key("type").string("record").key("name").string(name);
        out_.key("logicalType").string("variant").key("fields");
        out_.raw(R"([{"name":"metadata","type":"bytes"},{"name":"value","type":"bytes"}])")
            .end_object();
        return;
      case TypeId::Geometry:
      case TypeId::Geography:
      case TypeId::Binary: out_.string("bytes"); return;
      case TypeId::Struct: write_record(type.fields, name); return;
      case TypeId::Boolean:
      case TypeId::Int:
      case TypeId::Long:
      case TypeId::Float:
      case TypeId::Double:
      case TypeId::String: out_.string(type.to_string()); return;
      default:
        out_.begin_object().key("type");
        write_annotated(type, name);
        out_.end_object();
    }
  }

  void write_annotated(const Type& type, const std::string& name) {
    const auto fixed = [&](int32_t size) {
      out_.string("fixed").key("name").string(name).key("size").number(size);
    };
    const auto logical = [&](std::string_view logical_type) {
      out_.key("logicalType").string(logical_type);
    };
    if (type.id == TypeId::List) {
      out_.string("array").key("element-id").number(type.fields[0].id).key("items");
      write_field_type(type.fields[0]);
    } else if (type.id == TypeId::Map) {
      out_.string("array").key("items");
      write_record(type.fields, "k" + std::to_string(type.fields[0].id) + "_v" +
                                    std::to_string(type.fields[1].id));
      logical("map");
    } else if (type.id == TypeId::Fixed) {
      fixed(type.length);
    } else if (type.id == TypeId::Uuid) {
      fixed(16);
      logical("uuid");
    } else if (type.id == TypeId::Decimal) {
      fixed(decimal_width(type.precision));
      logical("decimal");
      out_.key("precision").number(type.precision).key("scale").number(type.scale);
    } else if (type.id == TypeId::Date) {
      out_.string("int");
      logical("date");
    } else if (type.id == TypeId::Time) {
      out_.string("long");
      logical("time-micros");
    } else {
      out_.string("long");
      logical(is_nanosecond(type.id) ? "timestamp-nanos" : "timestamp-micros");
      out_.key("adjust-to-utc").boolean(has_zone(type.id));
    }
  }

  JsonWriter out_;
};

}  // namespace

Type manifest_entry_type(int format_version, const Type& partition_type) {
  Fields entry;
  entry.required(kStatus, "status", kInt);
  entry.add(kSnapshotId, "snapshot_id", kLong, format_version == 1);
  if (format_version > 1) {
    entry.optional(kSequenceNumber, "sequence_number", kLong);
    entry.optional(kFileSequenceNumber, "file_sequence_number", kLong);
  }
  entry.required(kDataFile, "data_file", data_file_type(format_version, partition_type));
  return entry.type();
}

Type manifest_file_type(int format_version) {
  Fields summary;
  summary.required(kContainsNull, "contains_null", kBoolean);
  summary.optional(kContainsNan, "contains_nan", kBoolean);
  summary.optional(kLowerBound, "lower_bound", kBinary);
  summary.optional(kUpperBound, "upper_bound", kBinary);

  const bool has_sequences = format_version > 1;
  Fields file;
  file.required(kManifestPath, "manifest_path", kString);
  file.required(kManifestLength, "manifest_length", kLong);
  file.required(kSpecId, "partition_spec_id", kInt);
  if (has_sequences) {
    file.required(kManifestContent, "content", kInt);
    file.required(kManifestSequenceNumber, "sequence_number", kLong);
    file.required(kMinSequenceNumber, "min_sequence_number", kLong);
  }
  file.required(kAddedSnapshotId, "added_snapshot_id", kLong);
  file.add(kAddedFiles, "added_files_count", kInt, has_sequences);
  file.add(kExistingFiles, "existing_files_count", kInt, has_sequences);
  file.add(kDeletedFiles, "deleted_files_count", kInt, has_sequences);
  file.add(kAddedRows, "added_rows_count", kLong, has_sequences);
  file.add(kExistingRows, "existing_rows_count", kLong, has_sequences);
  file.add(kDeletedRows, "deleted_rows_count", kLong, has_sequences);
  file.optional(kPartitions, "partitions", list_of(508, summary.type()));
  file.optional(kManifestKeyMetadata, "key_metadata", kBinary);
  if (format_version > 2) file.optional(kManifestFirstRowId, "first_row_id", kLong);
  return file.type();
}

std::string to_avro_schema(const Type& type, std::string_view record_name) {
  return AvroSchemaWriter().write(type, record_name);
}

}  // namespace serac
