#include "write/write_plan.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "crypto/column_keys.h"
#include "crypto/file_key.h"
#include "write/data_location.h"
#include "write/format_properties.h"
#include "write/row_properties.h"

namespace serac {
namespace {

constexpr std::string_view kBloomEnabled = "write.parquet.bloom-filter-enabled.column.";
constexpr std::string_view kBloomFpp = "write.parquet.bloom-filter-fpp.column.";
constexpr std::string_view kBloomNdv = "write.parquet.bloom-filter-ndv.column.";
constexpr std::string_view kStatsEnabled = "write.parquet.stats-enabled.column.";
constexpr std::string_view kDictionaryEnabled = "write.parquet.dict-encoding-enabled.column.";

constexpr int64_t kRowGroupRows = 1 << 20;
/// Larger sizes and counts are taken as this, which keeps a page within what its header can state.
constexpr int64_t kMostPerPage = 128 * kMiB;

struct CodecName {
  std::string_view name;
  PageCodec codec;
  int lowest_level = std::numeric_limits<int>::min();
  int highest_level = std::numeric_limits<int>::max();
};

constexpr std::array kCodecs{
    CodecName{"zstd", PageCodec::Zstd, -131072, 22},
    CodecName{"snappy", PageCodec::Snappy},
    CodecName{"lz4", PageCodec::Lz4},
    CodecName{"lz4_raw", PageCodec::Lz4},
    CodecName{"gzip", PageCodec::Gzip, 0, 9},
    CodecName{"brotli", PageCodec::Brotli, 0, 11},
    CodecName{"uncompressed", PageCodec::None},
    CodecName{"none", PageCodec::None},
};

void read_codec(const Properties& properties, ChunkOptions& options) {
  constexpr std::string_view kCodec = "write.parquet.compression-codec";
  constexpr std::string_view kLevel = "write.parquet.compression-level";
  const std::string_view name = find_property(properties, kCodec).value_or("zstd");
  const auto* found = std::ranges::find(kCodecs, to_lower(name), &CodecName::name);
  if (found == kCodecs.end()) {
    fail(ErrorKind::Invalid, "{} must be zstd, snappy, lz4, gzip, brotli or uncompressed, not '{}'",
         kCodec, name);
  }
  options.codec = found->codec;
  options.level =
      compression_level(properties, kLevel, found->name, found->lowest_level, found->highest_level);
}

ChunkOptions table_options(const Properties& properties) {
  const auto page_limit = [&](std::string_view key, int64_t fallback) {
    return std::min(kMostPerPage, integer_property(properties, key, fallback, 1));
  };
  constexpr std::string_view kPageBytes = "write.parquet.page-size-bytes";
  ChunkOptions options;
  read_codec(properties, options);
  options.page_bytes = page_limit(kPageBytes, options.page_bytes);
  options.preferred_page_bytes = page_limit(kPageBytes, options.preferred_page_bytes);
  options.page_rows = page_limit("write.parquet.page-row-limit", options.page_rows);
  options.dictionary_bytes = page_limit("write.parquet.dict-size-bytes", options.dictionary_bytes);
  BloomFilterOptions& bloom = options.bloom_filter.emplace();
  bloom.max_bytes = page_limit("write.parquet.bloom-filter-max-bytes", bloom.max_bytes);
  return options;
}

ChunkOptions column_options(const Properties& properties, ChunkOptions options,
                            std::string_view column) {
  const auto key = [&](std::string_view prefix) { return std::string(prefix).append(column); };
  options.statistics = bool_property(properties, key(kStatsEnabled), true);
  if (!bool_property(properties, key(kDictionaryEnabled), true)) options.dictionary_bytes = 0;

  BloomFilterOptions& bloom = *options.bloom_filter;
  bloom.false_positives = double_property(properties, key(kBloomFpp), bloom.false_positives);
  if (!(bloom.false_positives > 0 && bloom.false_positives < 1)) {
    fail(ErrorKind::Invalid, "{} must lie between 0 and 1, not {}", key(kBloomFpp),
         bloom.false_positives);
  }
  if (find_property(properties, key(kBloomNdv))) {
    bloom.distinct_values = integer_property(properties, key(kBloomNdv), 0, 1);
  }
  if (!bool_property(properties, key(kBloomEnabled), false)) options.bloom_filter.reset();
  return options;
}

/// Before encoding.
int64_t row_group_bytes(const Properties& properties, FileFormat format) {
  switch (format) {
    case FileFormat::Orc: return orc_stripe_bytes(properties);
    // Avro has no row groups, so these are only units of work.
    case FileFormat::Avro: return 16 * kMiB;
    default:
      return integer_property(properties, "write.parquet.row-group-size-bytes", 128 * kMiB, 1);
  }
}

void read_sizes(const Properties& properties, WritePlan& plan) {
  plan.target_file_bytes =
      integer_property(properties, "write.target-file-size-bytes", 512 * kMiB, 1);
  plan.row_group_bytes = std::min(plan.target_file_bytes, row_group_bytes(properties, plan.format));
  plan.row_group_rows = kRowGroupRows;
  if (plan.format == FileFormat::Parquet) {
    plan.row_group_rows =
        integer_property(properties, "write.parquet.row-group-limit", kRowGroupRows, 1);
  }
}

void check_file_properties(const Properties& properties) {
  WritePlan plan;
  write_format(properties);
  read_sizes(properties, plan);
  avro_codec(properties);
  orc_options(properties, {});
  orc_stripe_bytes(properties);
  const ChunkOptions options = table_options(properties);
  for (const auto& [key, value] : properties) {
    for (const auto prefix :
         {kBloomEnabled, kBloomFpp, kBloomNdv, kStatsEnabled, kDictionaryEnabled}) {
      if (key.starts_with(prefix)) column_options(properties, options, key.substr(prefix.size()));
    }
  }
}

void check_format_encrypts(FileFormat format, bool is_whole) {
  if (format == FileFormat::Parquet || (is_whole && format == FileFormat::Avro)) return;
  fail(ErrorKind::Unsupported, "{} files, not {}",
       is_whole ? "an encrypted table takes Parquet or Avro" : "encrypted columns take Parquet",
       file_format_name(format));
}

void plan_encryption(const TableMetadata& metadata, WritePlan& plan) {
  const bool is_whole = crypto::is_encrypted_whole(metadata.properties);
  const std::set<int32_t> fields = crypto::encrypted_fields(metadata);
  if (!is_whole && fields.empty()) return;
  std::vector<int32_t> sorted = plan.layout.z_order;
  for (const SortField& field : plan.layout.sort_fields) sorted.push_back(field.source_id);
  crypto::check_layout_hides(metadata, sorted);
  if (is_whole) check_format_encrypts(plan.format, true);
  for (size_t i = 0; i < plan.parquet.columns.size(); ++i) {
    // A variant's leaves have no ids of their own.
    const Field* column = find_field_named(plan.layout.fields, plan.parquet.columns[i].path[0]);
    const bool is_chosen = fields.contains(plan.parquet.columns[i].field_id) ||
                           (column != nullptr && fields.contains(column->id));
    if (is_chosen) {
      check_format_encrypts(plan.format, false);
      plan.metrics[i] = {false, 0};
    }
    plan.encrypts_columns |= is_chosen && !is_whole;
    if (plan.format == FileFormat::Parquet)
      plan.parquet.options[i].is_encrypted = is_whole || is_chosen;
  }
}

}  // namespace

WritePlan plan_write(const TableMetadata& metadata, FileLayout layout) {
  Properties properties = layout.content == FileContent::Data
                              ? metadata.properties
                              : for_delete_files(metadata.properties);
  override_properties(properties, layout.properties);
  WritePlan plan{.layout = std::move(layout), .format = write_format(properties)};
  const std::vector<Field>& fields = plan.layout.fields;
  plan.parquet.fields = fields;
  plan.parquet.columns = stored_columns(fields);
  read_sizes(properties, plan);
  const bool is_parquet = plan.format == FileFormat::Parquet;
  if (plan.format == FileFormat::Avro) plan.avro = avro_codec(properties);
  if (plan.format == FileFormat::Orc) plan.orc = orc_options(properties, fields);

  std::map<int32_t, std::string> names;
  for_each_field(fields, [&](std::span<const Field* const> path) {
    names[path.back()->id] = full_name(path);
  });
  const ChunkOptions options = is_parquet ? table_options(properties) : ChunkOptions();
  const MetricsModes modes(metadata);
  for (const StoredColumn& column : plan.parquet.columns) {
    const std::string& name = names[column.field_id];
    if (is_parquet) plan.parquet.options.push_back(column_options(properties, options, name));
    plan.metrics.push_back(modes.of_column(column.field_id, name));
    // Java compares UUIDs as signed numbers, and by true bounds would not apply the deletes.
    if (plan.layout.content == FileContent::EqualityDeletes && column.type.id == TypeId::Uuid) {
      plan.metrics.back().bound_length = 0;
    }
  }
  plan_encryption(metadata, plan);
  return plan;
}

void check_can_encrypt(const TableMetadata& metadata) {
  const bool is_whole = crypto::is_encrypted_whole(metadata.properties);
  check_format_encrypts(write_format(metadata.properties), is_whole);
  if (is_whole) check_format_encrypts(write_format(for_delete_files(metadata.properties)), true);
  crypto::check_layout_hides(metadata);
}

void check_write_properties(const Properties& properties) {
  check_file_properties(properties);
  check_metrics_properties(properties);
  check_row_properties(properties);
  check_location_properties(properties);
  try {
    check_file_properties(for_delete_files(properties));
  } catch (...) {
    rethrow_in("the settings for delete files,", "write.delete.*", ErrorKind::Invalid);
  }
}

}  // namespace serac
