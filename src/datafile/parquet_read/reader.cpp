#include "datafile/parquet_read/reader.h"

#include <arrow/util/byte_size.h>

#include <algorithm>
#include <array>
#include <deque>

#include "base/error.h"
#include "datafile/parquet_read/assembly.h"
#include "datafile/parquet_read/skipping.h"

namespace serac::parquet_read {
namespace {

constexpr int64_t kWindowRows = 4096;
/// Rows that are larger than average come in smaller windows.
constexpr int64_t kWindowBytes = 8 << 20;
constexpr int64_t kPartRows = 256 << 10;
constexpr int64_t kPartBytes = 64 << 20;
/// Neighbouring chunks or pages are fetched together up to this size.
constexpr int64_t kMergedReadBytes = 256 << 10;
/// For all the columns of a part.
constexpr int64_t kReadAheadBytes = 16 << 20;
/// What is worth fetching from a remote store, though not all of it may be needed, to save a
/// request.
constexpr int64_t kOneRequestBytes = 16 << 20;
/// Later row groups of a remote file are fetched up to the first of these, and up to the second
/// once the reader has shown that it goes on.
constexpr int64_t kFirstBytesAhead = 8 << 20;
constexpr int64_t kMostBytesAhead = 128 << 20;
constexpr size_t kMostGroupsAhead = 16;
/// A scan that wants less than one row in so many is a look-up.
constexpr int64_t kLookUpRatio = 8;

/// Runs and dictionaries can leave a chunk far smaller than the slots that its entries fill.
int64_t bytes_in_memory(const ColumnChunk& chunk, const Leaf& leaf) {
  constexpr int64_t kMostBytes = int64_t{1} << 40;
  const int64_t width = leaf.conversion ? static_cast<int64_t>(leaf.conversion->to) : 1;
  return std::max(chunk.decoded_size, std::min(chunk.entries, kMostBytes / width) * width);
}

struct CachedDictionary {
  ArrayDataPtr entries;
};

/// One request for all of a small file is faster than one for its footer and one for its columns.
std::shared_ptr<void> prefetch_if_small(const InputFile& input, const FileRequest& request) {
  const bool wants_most =
      request.filter.op == Op::True && request.columns.size() * 2 >= request.schema.size();
  if (input.size() > (wants_most ? kOneRequestBytes : kOneRequestBytes / 16)) return nullptr;
  return input.prefetch(std::array{ByteRange{0, input.size()}});
}

struct FileScan {
  FileScan(const Context& context, const DataFile& data_file, FileRequest wanted, int64_t& fetched)
      : request(std::move(wanted)),
        input(context.io->open_sized(data_file.path, data_file.file_size)),
        whole(prefetch_if_small(*input, request)),
        file(context, input, data_file, request, fetched),
        projection(file.footer().schema, request) {}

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
               std::shared_ptr<const TestedFields> fields, Expr filter, Expr hint)
      : scan_(std::move(scan)),
        group_(group),
        fields_(std::move(fields)),
        filter_(std::move(filter)),
        hint_(std::move(hint)) {
    bool is_indexed = true;
    int64_t bytes = 1;
    for (const Leaf& leaf : scan_->projection.leaves()) {
      const auto [entry, is_new] = chunks_.try_emplace(leaf.field->column);
      if (!is_new) continue;
      const ColumnChunk& chunk = group.columns[leaf.field->column];
      entry->second.chunk = &chunk;
      entry->second.rows = group.rows;
      entry->second.max_read_ahead =
          std::min<int64_t>(scan_->input->is_remote() ? kOneRequestBytes : kMergedReadBytes,
                            kReadAheadBytes / scan_->projection.leaves().size());
      is_indexed = is_indexed && chunk.offset_index.size > 0;
      bytes += bytes_in_memory(chunk, leaf);
    }
    window_rows_ = std::clamp<int64_t>(kWindowBytes / (bytes / group.rows + 1), 1, kWindowRows);
    if (is_indexed && !chunks_.empty()) {
      parts_ = std::clamp<int64_t>(std::max(group.rows / kPartRows, bytes / kPartBytes), 1,
                                   std::min<int64_t>(group.rows, 1 << 16));
    }
    unfinished_ = parts_;
  }

  const FileScan& scan() const { return *scan_; }
  int64_t position() const { return group_.position; }
  int64_t parts() const { return parts_; }
  int64_t window_rows() const { return window_rows_; }
  const Expr& filter() const { return filter_; }
  ChunkScan& chunk(const Leaf& leaf) { return chunks_.at(leaf.field->column); }

  /// Of the chunks that it may read.
  int64_t stored_bytes() const {
    int64_t bytes = 0;
    for (const auto& [column, scan] : chunks_) bytes += scan.chunk->bytes.size;
    return bytes;
  }

  void start_fetching() {
    ReadProgress progress;
    prepare_once(progress);
    scan_->report(progress);
  }

  void prepare_once(ReadProgress& progress) {
    const std::lock_guard lock(mutex_);
    if (is_prepared_) return;
    prepare(progress);
    if (scan_->input->is_remote()) prefetch_wanted_pages();
    is_prepared_ = true;
  }

  /// The rows of a part that may pass. Those that cannot count as covered.
  std::vector<RowRange> start(int64_t part, ReadProgress& progress) {
    prepare_once(progress);
    const int64_t begin = first_row_of(part);
    const int64_t end = first_row_of(part + 1);
    progress.rows += end - begin;
    std::vector<RowRange> ranges;
    for (RowRange range : ranges_) {
      range.begin = std::max(range.begin, begin);
      range.end = std::min(range.end, end);
      if (range.begin >= range.end) continue;
      ranges.push_back(range);
      progress.rows -= range.end - range.begin;
    }
    return ranges;
  }

  /// What no part has read by the end of the last was skipped.
  void finish_part(ReadProgress& progress) {
    if (--unfinished_ > 0 || ranges_.empty()) return;
    for (const auto& [column, scan] : chunks_) {
      const int64_t pages = scan.index
                                ? std::ssize(*scan.index)
                                : std::max(scan.chunk->data_pages, std::ssize(scan.was_read));
      progress.pages.skipped += pages - std::ranges::count(scan.was_read, true);
      progress.bytes.skipped += std::max<int64_t>(0, scan.chunk->bytes.size - scan.bytes_fetched);
    }
  }

 private:
  void prepare(ReadProgress& progress) {
    int64_t& fetched = progress.bytes.read;
    const RowGroupStatistics statistics(scan_->file, group_, *fields_);
    filter_ = statistics.apply_bloom_filters(filter_, fetched);
    if (filter_.op != Op::False) hint_ = statistics.apply_bloom_filters(hint_, fetched);
    if (filter_.op != Op::False && scan_->input->is_remote()) prefetch_unindexed_chunks();
    if (filter_.op != Op::False) ranges_ = statistics.find_rows(filter_, hint_, fetched);
    if (ranges_.empty()) {
      ++progress.row_groups.skipped;
      progress.bytes.skipped += group_.bytes;
      return;
    }
    ++progress.row_groups.read;
    const RowRange first = ranges_.front();
    if (parts_ == 1 && first.all_pass && first.end - first.begin == group_.rows) {
      if (!scan_->input->is_remote()) prefetch_small_chunks(fetched);
      return;
    }
    int64_t wanted = 0;
    for (const RowRange& range : ranges_) wanted += range.end - range.begin;
    if (wanted < group_.rows / kLookUpRatio) use_dictionary_cache();
    int64_t largest = -1;
    for (auto& [column, scan] : chunks_) {
      scan.index = load_offset_index(scan_->file, group_, column, fetched);
      if (scan.chunk->bytes.size <= largest) continue;
      largest = scan.chunk->bytes.size;
      part_pages_ = scan.index.get();
    }
  }

  /// A dictionary can cost far more to decode than the few pages that a look-up reads.
  void use_dictionary_cache() {
    ObjectCache& cache = scan_->file.cache();
    for (const Leaf& leaf : scan_->projection.leaves()) {
      if (!leaf.conversion) continue;
      ChunkScan& scan = chunk(leaf);
      std::string key =
          scan_->file.cache_key(group_, leaf.field->column) + leaf.conversion->type.to_string();
      if (const auto cached = cache.find<CachedDictionary>(key)) {
        scan.dictionary = cached->entries;
        scan.dictionary_was_cached = true;
        continue;
      }
      scan.cache_dictionary = [&cache, &scan, key = std::move(key)] {
        cache.put(key, std::make_shared<const CachedDictionary>(scan.dictionary),
                  key.size() + arrow::util::TotalBufferSize(*scan.dictionary));
      };
    }
  }

  /// Without a column index, finding rows takes the header of every page of the tested columns.
  void prefetch_unindexed_chunks() {
    std::vector<ByteRange> ranges;
    for (const Expr* expr : {&filter_, &hint_}) {
      for (const int32_t id : referenced_fields(*expr)) {
        const StoredField* field = fields_->at(id).leaf.field;
        if (field == nullptr || group_.columns[field->column].column_index.size > 0) continue;
        ranges.push_back(group_.columns[field->column].bytes);
      }
    }
    if (ranges.empty()) return;
    for (const auto& [column, scan] : chunks_) {
      if (group_.bytes <= kOneRequestBytes) ranges.push_back(scan.chunk->bytes);
    }
    prefetched_ = scan_->input->prefetch(ranges);
  }

  void prefetch_wanted_pages() {
    std::vector<ByteRange> bytes;
    for (const auto& [column, scan] : chunks_) {
      const ByteRange chunk = scan.chunk->bytes;
      if (!scan.index) {
        bytes.push_back(chunk);
        continue;
      }
      const OffsetIndex& pages = *scan.index;
      if (!scan.dictionary_was_cached)
        bytes.push_back({chunk.offset, pages[0].bytes.offset - chunk.offset});
      for (const RowRange& rows : ranges_) {
        const int64_t start = pages[page_of(pages, rows.begin)].bytes.offset;
        bytes.push_back({start, pages[page_of(pages, rows.end - 1)].bytes.end() - start});
      }
    }
    prefetched_ = ranges_.empty() ? nullptr : scan_->input->prefetch(bytes);
  }

  void prefetch_small_chunks(int64_t& fetched) {
    for (auto first = chunks_.begin(), last = first; first != chunks_.end(); first = last) {
      ByteRange range = first->second.chunk->bytes;
      for (++last; last != chunks_.end(); ++last) {
        const ByteRange next = last->second.chunk->bytes;
        if (next.offset != range.end() || range.size + next.size > kMergedReadBytes) break;
        range.size += next.size;
      }
      if (std::next(first) == last) continue;
      const BufferPtr buffer = allocate_padded(range.size);
      scan_->file.input().read(range.offset, std::span<char>(bytes_of(buffer), range.size));
      fetched += range.size;
      for (auto entry = first; entry != last; ++entry) {
        const auto [offset, size] = entry->second.chunk->bytes;
        entry->second.prefetched = {
            buffer, std::string_view(bytes_of(buffer) + (offset - range.offset), size)};
        entry->second.bytes_fetched = size;
      }
    }
  }

  /// Parts start where a page of the largest column does, so that few pages are decoded twice.
  int64_t first_row_of(int64_t part) const {
    if (part == parts_) return group_.rows;
    const int64_t row = group_.rows / parts_ * part;
    return part_pages_ != nullptr ? (*part_pages_)[page_of(*part_pages_, row)].first_row : row;
  }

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

class PartCursor final : public RowCursor {
 public:
  PartCursor(std::shared_ptr<RowGroupScan> group, int64_t part)
      : group_(std::move(group)), part_(part) {}
  ~PartCursor() override { group_->scan().report(progress_); }

  std::optional<RowWindow> next() override {
    if (!ranges_) start();
    if (range_ > ranges_->size()) return {};
    if (range_ < ranges_->size() && next_row_ == (*ranges_)[range_].end) ++range_;
    if (range_ == ranges_->size()) {
      ++range_;
      group_->finish_part(progress_);
      group_->scan().report(progress_);
      return {};
    }
    const RowRange& range = (*ranges_)[range_];
    if (next_row_ <= range.begin) {
      for (ColumnReader& reader : readers_) reader.pages().expect(range.end, range.all_pass);
    }
    window_row_ = std::max(next_row_, range.begin);
    next_row_ = std::min(range.end, window_row_ + group_->window_rows());
    progress_.rows += next_row_ - window_row_;
    group_->scan().report(progress_);
    return RowWindow{.position = group_->position() + window_row_,
                     .rows = static_cast<size_t>(next_row_ - window_row_),
                     .filter = range.all_pass ? &no_filter_ : &group_->filter()};
  }

  ArrayDataPtr read(size_t column, RowSelection rows) override {
    return read_column(group_->scan().projection.columns()[column], readers_, window_row_, rows);
  }

 private:
  void start() {
    ranges_ = group_->start(part_, progress_);
    if (ranges_->empty()) return;
    const FileScan& scan = group_->scan();
    readers_.reserve(scan.projection.leaves().size());
    for (const Leaf& leaf : scan.projection.leaves()) {
      readers_.emplace_back(scan.file.input(), leaf, group_->chunk(leaf), progress_);
    }
  }

  const std::shared_ptr<RowGroupScan> group_;
  const int64_t part_;
  const Expr no_filter_ = always(true);
  ReadProgress progress_;
  std::optional<std::vector<RowRange>> ranges_;
  std::vector<ColumnReader> readers_;
  size_t range_ = 0;
  int64_t window_row_ = 0;
  int64_t next_row_ = 0;
};

class Reader final : public DataFileReader {
 public:
  Reader(std::shared_ptr<const FileScan> scan, ThreadPool& io_pool)
      : scan_(std::move(scan)), fetches_(io_pool) {
    add_tested_fields(scan_->request.filter);
  }

  void start_fetching(const Expr& hint) override {
    start_next_group(hint);
    if (group_) group_->start_fetching();
  }

  std::unique_ptr<RowCursor> next_part(const Expr& hint) override {
    if (!group_) start_next_group(hint);
    if (!group_) return nullptr;
    if (next_part_ == 0 && scan_->input->is_remote()) fetch_ahead(hint);
    auto cursor = std::make_unique<PartCursor>(group_, next_part_++);
    if (next_part_ == group_->parts()) group_ = nullptr;
    return cursor;
  }

 private:
  /// Row groups that are under way keep the fields that they started with.
  void add_tested_fields(const Expr& expr) {
    std::vector<int32_t> ids = referenced_fields(expr);
    std::erase_if(ids, [&](int32_t id) { return fields_->contains(id); });
    if (ids.empty()) return;
    auto fields = std::make_shared<TestedFields>(*fields_);
    for (const int32_t id : ids) fields->emplace(id, scan_->projection.tested_field(id));
    fields_ = std::move(fields);
  }

  void start_next_group(const Expr& hint) {
    next_part_ = 0;
    if (ahead_.empty()) {
      group_ = find_group(hint);
      return;
    }
    group_ = std::move(ahead_.front());
    ahead_.pop_front();
  }

  void fetch_ahead(const Expr& hint) {
    // The groups of a file are much alike.
    const int64_t bytes = std::max<int64_t>(group_->stored_bytes(), 1);
    const size_t most = std::min<size_t>(bytes_ahead_ / bytes, kMostGroupsAhead);
    bytes_ahead_ =
        std::min(kMostBytesAhead, 4 * std::max(bytes_ahead_, std::min(bytes, kMostBytesAhead)));
    while (ahead_.size() < most) {
      std::shared_ptr<RowGroupScan> group = find_group(hint);
      if (!group) return;
      // A failure is left for whoever reads the group to meet.
      fetches_.run([wanted = std::weak_ptr(group)] {
        if (const auto unread = wanted.lock()) unread->start_fetching();
      });
      ahead_.push_back(std::move(group));
    }
  }

  /// The next that its statistics do not rule out, or null.
  std::shared_ptr<RowGroupScan> find_group(const Expr& hint) {
    std::shared_ptr<RowGroupScan> found;
    add_tested_fields(hint);
    const std::vector<RowGroup>& groups = scan_->file.footer().row_groups;
    ReadProgress progress;
    while (!found && next_group_ < groups.size()) {
      const RowGroup& group = groups[next_group_++];
      const RowGroupStatistics statistics(scan_->file, group, *fields_);
      Expr filter = statistics.apply_footer(scan_->request.filter);
      Expr hint_left = statistics.apply_footer(hint);
      if (filter.op == Op::False || hint_left.op == Op::False) {
        ++progress.row_groups.skipped;
        progress.bytes.skipped += group.bytes;
        progress.rows += group.rows;
      } else {
        found = std::make_shared<RowGroupScan>(scan_, group, fields_, std::move(filter),
                                               std::move(hint_left));
      }
    }
    scan_->report(progress);
    return found;
  }

  const std::shared_ptr<const FileScan> scan_;
  std::shared_ptr<const TestedFields> fields_ = std::make_shared<TestedFields>();
  size_t next_group_ = 0;
  std::shared_ptr<RowGroupScan> group_;
  int64_t next_part_ = 0;
  std::deque<std::shared_ptr<RowGroupScan>> ahead_;
  int64_t bytes_ahead_ = kFirstBytesAhead;
  TaskGroup fetches_;
};

}  // namespace

std::unique_ptr<DataFileReader> open(const Context& context, const DataFile& file,
                                     FileRequest request) {
  ReadProgress progress;
  auto scan =
      std::make_shared<const FileScan>(context, file, std::move(request), progress.bytes.read);
  scan->report(progress);
  if (const int64_t rows = scan->file.footer().rows; rows != file.record_count) {
    fail(ErrorKind::Corrupt, "it has {} rows, but its manifest says {}", rows, file.record_count);
  }
  return std::make_unique<Reader>(std::move(scan), context.runtime->io_pool);
}

}  // namespace serac::parquet_read
