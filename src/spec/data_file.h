#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "spec/partitioning.h"

namespace serac {

/// What a manifest records of one column of one file. Any part may be unknown.
struct ColumnMetrics {
  int32_t field_id = 0;
  std::optional<int64_t> size{};
  /// NULLs and NaNs included.
  std::optional<int64_t> values{};
  std::optional<int64_t> nulls{};
  std::optional<int64_t> nans{};
  /// As to_bound() gives them. They leave out NULL and NaN.
  std::optional<std::string> lower{};
  std::optional<std::string> upper{};

  bool operator==(const ColumnMetrics&) const = default;
};

enum class FileContent : uint8_t { Data = 0, PositionDeletes = 1, EqualityDeletes = 2 };
enum class FileFormat : uint8_t { Parquet, Orc, Avro, Puffin };

/// "PARQUET"
std::string_view file_format_name(FileFormat format);
/// In any letter case.
FileFormat parse_file_format(std::string_view name);

/// A data file, a delete file or a deletion vector.
struct DataFile {
  FileContent content = FileContent::Data;
  FileFormat format = FileFormat::Parquet;
  std::string path{};
  int32_t spec_id = 0;
  Partition partition{};
  int64_t record_count = 0;
  int64_t file_size = 0;
  std::vector<ColumnMetrics> metrics{};
  std::optional<std::string> key_metadata{};
  std::vector<int64_t> split_offsets{};
  std::vector<int32_t> equality_ids{};
  std::optional<int32_t> sort_order_id{};
  std::optional<int64_t> first_row_id{};
  std::optional<std::string> referenced_data_file{};
  std::optional<int64_t> content_offset{};
  std::optional<int64_t> content_size{};

  bool is_deletion_vector() const { return format == FileFormat::Puffin; }
  const ColumnMetrics* find_metrics(int32_t field_id) const;

  bool operator==(const DataFile&) const = default;
};

/// Deletion vectors share a path.
using DeleteId = std::pair<std::string, std::optional<int64_t>>;
inline DeleteId delete_id(const DataFile& file) { return {file.path, file.content_offset}; }

/// Of a range of DataFiles.
std::vector<std::string> locations_of(auto&& files) {
  std::vector<std::string> locations;
  for (const DataFile& file : files) locations.push_back(file.path);
  return locations;
}

}  // namespace serac
