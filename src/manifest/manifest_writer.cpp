#include "manifest/manifest_writer.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "crypto/column_keys.h"
#include "crypto/gcm_stream.h"
#include "manifest/manifest_schemas.h"
#include "manifest/partition_codec.h"
#include "spec/metadata_json.h"
#include "spec/schema_json.h"

namespace serac {
namespace {

/// Version 1 requires the field, and nothing reads it.
constexpr int64_t kBlockSizeBytes = 64 << 20;

/// Java binds the header's spec to the header's schema, which must therefore hold every source.
const Schema& schema_for(const TableMetadata& metadata, const PartitionSpec& spec) {
  const auto has_sources = [&](const Schema& schema) {
    return std::ranges::all_of(spec.fields, [&](const PartitionField& field) {
      return find_field(schema.fields, field.source_id) != nullptr;
    });
  };
  if (has_sources(metadata.schema())) return metadata.schema();
  for (const auto& older : std::views::reverse(metadata.schemas)) {
    if (has_sources(*older)) return *older;
  }
  return metadata.schema();
}

Properties header_of(const TableMetadata& metadata, const PartitionSpec& spec, bool holds_deletes) {
  const Schema& schema = schema_for(metadata, spec);
  JsonWriter schema_json;
  write_schema(schema_json, schema);
  JsonWriter spec_json;
  write_partition_fields(spec_json, spec);
  Properties header{{"schema", schema_json.take()},
                    {"schema-id", std::to_string(schema.id)},
                    {"partition-spec", spec_json.take()},
                    {"partition-spec-id", std::to_string(spec.id)},
                    {"format-version", std::to_string(metadata.format_version)}};
  if (metadata.format_version > 1) header["content"] = holds_deletes ? "deletes" : "data";
  return header;
}

template <typename T>
void write_metric(avro::Encoder& out, const std::vector<ColumnMetrics>& metrics,
                  std::optional<T> ColumnMetrics::* member) {
  const auto count = std::ranges::count_if(metrics, &std::optional<T>::has_value, member);
  if (!out.write_presence(count > 0)) return;
  out.write_long(count);
  for (const ColumnMetrics& column : metrics) {
    if (!(column.*member)) continue;
    out.write_long(column.field_id);
    if constexpr (std::is_same_v<T, std::string>) {
      out.write_bytes(*(column.*member));
    } else {
      out.write_long(*(column.*member));
    }
  }
  out.write_long(0);
}

void write_numbers(avro::Encoder& out, const auto& numbers) {
  if (!out.write_presence(!numbers.empty())) return;
  out.write_items(numbers, [&](int64_t number) { out.write_long(number); });
}

void note_sequence_number(int64_t number, ManifestFile& manifest) {
  int64_t& lowest = manifest.min_sequence_number;
  if (lowest == kUnassignedSequence || number < lowest) lowest = number;
}

}  // namespace

avro::Codec manifest_codec(const Properties& table_properties) {
  constexpr std::string_view kKey = "write.manifest.compression-codec";
  const std::string name = to_lower(find_property(table_properties, kKey).value_or("gzip"));
  avro::Codec codec;
  if (name == "zstd") {
    codec = {Compression::Zstd, 1};
  } else if (name == "snappy") {
    codec.compression = Compression::Snappy;
  } else if (name == "uncompressed") {
    codec.compression = std::nullopt;
  } else if (name != "gzip") {
    fail(ErrorKind::Invalid, "{} must be gzip, zstd, snappy or uncompressed, not '{}'", kKey, name);
  }
  codec.level = static_cast<int>(std::min<int64_t>(
      integer_property(table_properties, "write.manifest.compression-level", codec.level), 22));
  return codec;
}

ManifestWriter::ManifestWriter(const Context& context, const TableMetadata& metadata,
                               int32_t spec_id, bool holds_deletes, int64_t snapshot_id)
    : io_(context.io),
      key_(crypto::FileKey::for_new_file(metadata.properties)),
      encrypted_fields_(crypto::encrypted_fields(metadata)),
      version_(metadata.format_version),
      partition_type_(metadata.partition_type(metadata.spec(spec_id))),
      container_(
          *context.runtime,
          to_avro_schema(manifest_entry_type(version_, declared_partition_type(partition_type_)),
                         "manifest_entry"),
          header_of(metadata, metadata.spec(spec_id), holds_deletes),
          manifest_codec(metadata.properties)),
      manifest_{.spec_id = spec_id,
                .holds_deletes = holds_deletes,
                .sequence_number = kUnassignedSequence,
                .min_sequence_number = kUnassignedSequence,
                .added_snapshot_id = snapshot_id,
                .files = {0, 0, 0},
                .rows = {0, 0, 0}},
      ranges_(partition_type_.fields.size()) {
  if (holds_deletes && version_ == 1) {
    fail(ErrorKind::Invalid, "delete files need format version 2");
  }
}

void ManifestWriter::add_new(const DataFile& file, std::optional<int64_t> sequence_number) {
  if (sequence_number) note_sequence_number(*sequence_number, manifest_);
  write(EntryStatus::Added, *manifest_.added_snapshot_id, sequence_number, std::nullopt, file);
}

void ManifestWriter::add_existing(const ManifestEntry& entry) {
  note_sequence_number(entry.sequence_number, manifest_);
  write(EntryStatus::Existing, entry.snapshot_id, entry.sequence_number, entry.file_sequence_number,
        entry.file);
}

void ManifestWriter::add_deleted(const ManifestEntry& entry) {
  write(EntryStatus::Deleted, *manifest_.added_snapshot_id, entry.sequence_number,
        entry.file_sequence_number, entry.file);
}

void ManifestWriter::write(EntryStatus status, int64_t snapshot_id,
                           std::optional<int64_t> sequence_number,
                           std::optional<int64_t> file_sequence_number, const DataFile& file) {
  avro::Encoder out = container_.add_record();
  out.write_long(static_cast<int64_t>(status));
  if (version_ == 1) {
    out.write_long(snapshot_id);
  } else {
    out.write_optional(snapshot_id);
    out.write_optional(sequence_number);
    out.write_optional(file_sequence_number);
  }
  write_file(out, file, status == EntryStatus::Added);
  manifest_.files.add(status, 1);
  manifest_.rows.add(status, file.record_count);
  widen_ranges(file.partition);
}

void ManifestWriter::write_file(avro::Encoder& out, const DataFile& file, bool is_new) const {
  if (version_ > 1) out.write_long(static_cast<int64_t>(file.content));
  out.write_bytes(file.path);
  out.write_bytes(file_format_name(file.format));
  write_partition(out, partition_type_, file.partition);
  out.write_long(file.record_count);
  out.write_long(file.file_size);
  if (version_ == 1) out.write_long(kBlockSizeBytes);
  // Also for files that were written before the column was encrypted.
  std::vector<ColumnMetrics> of_plain_columns;
  if (!encrypted_fields_.empty()) {
    std::ranges::copy_if(file.metrics, std::back_inserter(of_plain_columns), [&](auto& column) {
      return !encrypted_fields_.contains(column.field_id);
    });
  }
  const auto& metrics = encrypted_fields_.empty() ? file.metrics : of_plain_columns;
  write_metric(out, metrics, &ColumnMetrics::size);
  write_metric(out, metrics, &ColumnMetrics::values);
  write_metric(out, metrics, &ColumnMetrics::nulls);
  write_metric(out, metrics, &ColumnMetrics::nans);
  write_metric(out, metrics, &ColumnMetrics::lower);
  write_metric(out, metrics, &ColumnMetrics::upper);
  out.write_optional(file.key_metadata);
  write_numbers(out, file.split_offsets);
  if (version_ > 1) write_numbers(out, file.equality_ids);
  out.write_optional(std::optional<int64_t>(file.sort_order_id));
  if (version_ > 2) out.write_optional(is_new ? std::nullopt : file.first_row_id);
  if (version_ > 1) out.write_optional(file.referenced_data_file);
  if (version_ > 2) {
    out.write_optional(file.content_offset);
    out.write_optional(file.content_size);
  }
}

void ManifestWriter::widen_ranges(const Partition& partition) {
  for (size_t i = 0; i < ranges_.size(); ++i) {
    Range& range = ranges_[i];
    const Value& value = partition[i];
    if (is_null(value)) {
      range.has_null = true;
    } else if (is_nan(value)) {
      range.has_nan = true;
    } else {
      if (!range.lower || compare_total(value, *range.lower) < 0) range.lower = value;
      if (!range.upper || compare_total(value, *range.upper) > 0) range.upper = value;
    }
  }
}

ManifestFile ManifestWriter::finish(const std::string& path) && {
  for (size_t i = 0; i < ranges_.size(); ++i) {
    const auto bound = [&](const Value& value) {
      return to_bound(partition_type_.fields[i].type, value);
    };
    const Range& range = ranges_[i];
    // Java compares UUIDs as signed numbers, and would skip the manifest by true bounds.
    if (partition_type_.fields[i].type.id == TypeId::Uuid && range.lower != range.upper) {
      manifest_.partitions.clear();
      break;
    }
    manifest_.partitions.push_back({range.has_null, range.has_nan, range.lower.transform(bound),
                                    range.upper.transform(bound)});
  }
  crypto::WrittenStream written =
      crypto::write_stream(*io_, path, std::move(container_).finish(), key_);
  manifest_.path = path;
  manifest_.length = written.bytes;
  manifest_.key_metadata = std::move(written.key_metadata);
  return std::move(manifest_);
}

}  // namespace serac
