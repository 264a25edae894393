#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "manifest/manifest.h"
#include "spec/table_metadata.h"
#include "storage/context.h"

namespace serac {

/// The live files of a data manifest, packed for planning: by column, with each partition once, and
/// with the metrics of only those columns that were asked for.
class ManifestIndex {
 public:
  /// From the cache, if that holds metrics for all of `field_ids`, which are sorted.
  static std::shared_ptr<const ManifestIndex> load(const Context& context,
                                                   const TableMetadata& metadata,
                                                   const ManifestFile& manifest,
                                                   std::span<const int32_t> field_ids);

  size_t size() const { return rows_.size(); }
  const std::vector<Partition>& partitions() const { return partitions_; }

  std::string_view path(size_t row) const {
    return std::string_view(text_).substr(rows_[row].path.offset, rows_[row].path.size);
  }
  uint32_t partition_number(size_t row) const { return rows_[row].partition; }
  int64_t record_count(size_t row) const { return rows_[row].record_count; }
  int64_t file_size(size_t row) const { return rows_[row].file_size; }
  int64_t sequence_number(size_t row) const { return rows_[row].sequence_number; }
  /// Without sizes.
  ColumnMetrics metrics(size_t row, int32_t field_id) const;
  /// Without metrics and split offsets.
  DataFile file(size_t row) const;

 private:
  /// Bytes in `text_`.
  struct Text {
    static constexpr uint32_t kAbsent = UINT32_MAX;
    uint32_t offset = 0;
    uint32_t size = kAbsent;
  };
  /// Numbers that are absent are -1.
  struct Row {
    Text path;
    Text key_metadata;
    int64_t record_count;
    int64_t file_size;
    int64_t sequence_number;
    int64_t first_row_id;
    uint32_t partition;
    int32_t sort_order_id;
    FileFormat format;
  };
  struct Cell {
    int64_t values;
    int64_t nulls;
    int64_t nans;
    Text lower;
    Text upper;
  };

  void read(FileIO& io, const TableMetadata& metadata, const ManifestFile& manifest);
  Text store(std::optional<std::string_view> bytes);
  std::optional<std::string> fetch(Text text) const;
  size_t bytes() const;

  int32_t spec_id_ = 0;
  std::string text_;
  std::vector<Row> rows_;
  std::vector<Partition> partitions_;
  std::vector<int32_t> field_ids_;
  /// For each of field_ids_.
  std::vector<std::vector<Cell>> columns_;
};

}  // namespace serac
