#include "maintain/rewrite_settings.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/bytes.h"
#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "write/row_properties.h"
#include "write/table_writer.h"

namespace serac {
namespace {

/// Far beyond any file, and small enough that sums of sizes cannot overflow.
constexpr int64_t kMostBytes = int64_t{1} << 50;

constexpr auto kSharedOptions = std::to_array<std::string_view>(
    {"target-file-size-bytes", "min-file-size-bytes", "max-file-size-bytes", "min-input-files",
     "rewrite-all", "max-file-group-size-bytes", "max-file-group-input-files",
     "max-files-to-rewrite", "max-concurrent-file-group-rewrites", "partial-progress.enabled",
     "partial-progress.max-commits", "rewrite-job-order"});
constexpr auto kDataOptions = std::to_array<std::string_view>(
    {"partial-progress.max-failed-commits", "delete-file-threshold", "delete-ratio-threshold",
     "use-starting-sequence-number", "output-spec-id", "write-format", "compression-codec",
     "compression-level"});
/// These tune Spark's own way of doing the job.
constexpr auto kIdleOptions = std::to_array<std::string_view>(
    {"remove-dangling-deletes", "compression-factor", "shuffle-partitions-per-file",
     "var-length-contribution", "max-output-size"});

void check_are_known(const Properties& options, FileContent content) {
  std::vector<std::string> known(kSharedOptions.begin(), kSharedOptions.end());
  const bool is_data = content == FileContent::Data;
  if (is_data) known.insert(known.end(), kDataOptions.begin(), kDataOptions.end());
  for (const auto& [key, value] : options) {
    if (std::ranges::contains(known, key)) continue;
    if (is_data && std::ranges::contains(kIdleOptions, std::string_view(key))) continue;
    fail(ErrorKind::Invalid, "there is no option '{}': there are {}", key, join(known, ", "));
  }
}

int64_t size_option(const Properties& options, std::string_view key, int64_t fallback) {
  return std::min(kMostBytes, size_property(options, key, fallback));
}

/// A codec is not in the manifests, so asking for one means all files.
void choose_encoding(const Properties& options, const TableMetadata& metadata,
                     RewriteSettings& settings) {
  const auto asked = find_property(options, "write-format");
  const std::string format = to_lower(
      asked ? *asked
            : find_property(metadata.properties, "write.format.default").value_or("parquet"));
  if (asked && format != "parquet" && format != "orc" && format != "avro") {
    fail(ErrorKind::Invalid, "write-format must be parquet, orc or avro, not '{}'", *asked);
  }
  Properties& properties = settings.file_properties;
  if (asked) properties["write.format.default"] = format;
  for (const std::string key : {"compression-codec", "compression-level"}) {
    const auto value = find_property(options, key);
    if (!value) continue;
    properties[std::format("write.{}.{}", format, key)] = *value;
    settings.rewrites_all = true;
  }
  properties["write.target-file-size-bytes"] = std::to_string(settings.target_bytes);
  validate_write_properties(TableMetadata{.properties = properties});
  if (asked) settings.format = parse_file_format(format);
}

}  // namespace

RewriteSettings::RewriteSettings(const Properties& options, const TableMetadata& metadata,
                                 FileContent content)
    : target_bytes(size_option(
          options, "target-file-size-bytes",
          content == FileContent::Data
              ? integer_property(metadata.properties, "write.target-file-size-bytes", 512 * kMiB, 1)
              : delete_file_bytes(metadata.properties))),
      min_bytes(size_option(options, "min-file-size-bytes", target_bytes * 3 / 4)),
      max_bytes(size_option(options, "max-file-size-bytes", target_bytes * 9 / 5 + 1)),
      min_input_files(integer_property(options, "min-input-files", 5, 1)),
      max_group_bytes(size_option(options, "max-file-group-size-bytes", 100 * kMiB << 10)),
      max_group_files(integer_property(options, "max-file-group-input-files", INT64_MAX, 1)),
      max_files(integer_property(options, "max-files-to-rewrite", INT64_MAX, 1)),
      max_at_once(integer_property(options, "max-concurrent-file-group-rewrites", INT32_MAX, 1)),
      delete_files(integer_property(options, "delete-file-threshold", INT32_MAX)),
      delete_ratio(double_property(options, "delete-ratio-threshold", 0.3)),
      rewrites_all(bool_property(options, "rewrite-all", false)),
      makes_partial_progress(bool_property(options, "partial-progress.enabled", false)),
      max_commits(integer_property(options, "partial-progress.max-commits", 10, 1)),
      max_failed_commits(
          integer_property(options, "partial-progress.max-failed-commits", max_commits)),
      keeps_sequence_number(bool_property(options, "use-starting-sequence-number", true)),
      spec_id(static_cast<int32_t>(std::min<int64_t>(
          INT32_MAX, integer_property(options, "output-spec-id", metadata.default_spec_id)))),
      job_order(to_lower(find_property(options, "rewrite-job-order").value_or("none"))) {
  check_are_known(options, content);
  if (min_bytes >= target_bytes || target_bytes >= max_bytes) {
    fail(ErrorKind::Invalid,
         "target-file-size-bytes ({}) must lie between min-file-size-bytes ({}) and "
         "max-file-size-bytes ({})",
         target_bytes, min_bytes, max_bytes);
  }
  if (!(delete_ratio > 0 && delete_ratio <= 1)) {
    fail(ErrorKind::Invalid, "delete-ratio-threshold must be above 0 and at most 1, not {}",
         delete_ratio);
  }
  const std::array<std::string, 5> orders{"none", "bytes-asc", "bytes-desc", "files-asc",
                                          "files-desc"};
  if (!std::ranges::contains(orders, job_order)) {
    fail(ErrorKind::Invalid, "rewrite-job-order must be one of {}, not '{}'", join(orders, ", "),
         job_order);
  }
  if (!std::ranges::contains(metadata.specs, spec_id, &PartitionSpec::id)) {
    fail(ErrorKind::Invalid, "output-spec-id is {}, and the table has no such spec", spec_id);
  }
  if (content == FileContent::Data) choose_encoding(options, metadata, *this);
}

}  // namespace serac
