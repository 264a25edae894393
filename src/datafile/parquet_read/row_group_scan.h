#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "datafile/parquet_read/assembly.h"
#include "datafile/parquet_read/skipping.h"

// Choosing and fetching what a scan reads of a Parquet file's row groups.

namespace serac::parquet_read {

/// What the row groups of one open file share.
struct FileScan {
  FileScan(const Context& context, const DataFile& data_file, FileRequest wanted, int64_t& fetched);

  void report(ReadProgress& progress) const {
    if (request.report) request.report(progress);
    progress = {};
  }

  const FileRequest request;
  const std::shared_ptr<InputFile> input;
  const std::shared_ptr<void> whole;
  const ParquetFile file;
  const Projection projection;
};

/// What the parts of one row group share. The first to start prepares it.
class RowGroupScan {
 public:
  RowGroupScan(std::shared_ptr<const FileScan> scan, const RowGroup& group,
               std::shared_ptr<const TestedFields> fields, Expr filter, Expr hint);

  const FileScan& scan() const { return *scan_; }
  int64_t position() const { return group_.position; }
  int64_t parts() const { return parts_; }
  int64_t window_rows() const { return window_rows_; }
  const Expr& filter() const { return filter_; }
  ChunkScan& chunk(const Leaf& leaf) { return chunks_.at(leaf.field->column); }
  /// Of the chunks that it may read.
  int64_t stored_bytes() const;

  void start_fetching();
  /// The rows of a part that may pass. Those that cannot count as covered.
  std::vector<RowRange> start(int64_t part, ReadProgress& progress);
  /// What no part has read by the end of the last was skipped.
  void finish_part(ReadProgress& progress);

 private:
  void prepare_once(ReadProgress& progress);
  void prepare(ReadProgress& progress);
  /// A dictionary can cost far more to decode than the few pages that a look-up reads.
  void use_dictionary_cache();
  /// Without a column index, finding rows takes the header of every page of the tested columns.
  void prefetch_unindexed_chunks();
  void prefetch_wanted_pages();
  void prefetch_small_chunks(int64_t& fetched);
  /// Parts start where a page of the largest column does, so that few pages are decoded twice.
  int64_t first_row_of(int64_t part) const;

  const std::shared_ptr<const FileScan> scan_;
  const RowGroup& group_;
  const std::shared_ptr<const TestedFields> fields_;
  int64_t parts_ = 1;
  int64_t window_rows_ = 0;
  std::atomic<int64_t> unfinished_ = 0;

  std::mutex mutex_;
  bool is_prepared_ = false;
  Expr filter_;
  Expr hint_;
  std::vector<RowRange> ranges_;
  std::map<size_t, ChunkScan> chunks_;
  const OffsetIndex* part_pages_ = nullptr;
  std::shared_ptr<void> prefetched_;
};

}  // namespace serac::parquet_read
