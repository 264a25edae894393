#include "datafile/parquet_read/row_group_scan.h"

#include <arrow/util/byte_size.h>

#include <algorithm>
#include <array>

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

}  // namespace

FileScan::FileScan(const Context& context, const DataFile& data_file, FileRequest wanted,
                   int64_t& fetched)
    : request(std::move(wanted)),
      input(context.io->open_sized(data_file.path, data_file.file_size)),
      whole(prefetch_if_small(*input, request)),
      file(context, input, data_file, request, fetched),
      projection(file.footer().schema, request) {}

RowGroupScan::RowGroupScan(std::shared_ptr<const FileScan> scan, const RowGroup& group,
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

int64_t RowGroupScan::stored_bytes() const {
  int64_t bytes = 0;
  for (const auto& [column, scan] : chunks_) bytes += scan.chunk->bytes.size;
  return bytes;
}

void RowGroupScan::start_fetching() {
  ReadProgress progress;
  prepare_once(progress);
  scan_->report(progress);
}

void RowGroupScan::prepare_once(ReadProgress& progress) {
  const std::lock_guard lock(mutex_);
  if (is_prepared_) return;
  prepare(progress);
  if (scan_->input->is_remote()) prefetch_wanted_pages();
  is_prepared_ = true;
}

std::vector<RowRange> RowGroupScan::start(int64_t part, ReadProgress& progress) {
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

void RowGroupScan::finish_part(ReadProgress& progress) {
  if (--unfinished_ > 0 || ranges_.empty()) return;
  for (const auto& [column, scan] : chunks_) {
    const int64_t pages = scan.index ? std::ssize(*scan.index)
                                     : std::max(scan.chunk->data_pages, std::ssize(scan.was_read));
    progress.pages.skipped += pages - std::ranges::count(scan.was_read, true);
    progress.bytes.skipped += std::max<int64_t>(0, scan.chunk->bytes.size - scan.bytes_fetched);
  }
}

void RowGroupScan::prepare(ReadProgress& progress) {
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

void RowGroupScan::use_dictionary_cache() {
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

void RowGroupScan::prefetch_unindexed_chunks() {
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

void RowGroupScan::prefetch_wanted_pages() {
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

void RowGroupScan::prefetch_small_chunks(int64_t& fetched) {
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

int64_t RowGroupScan::first_row_of(int64_t part) const {
  if (part == parts_) return group_.rows;
  const int64_t row = group_.rows / parts_ * part;
  return part_pages_ != nullptr ? (*part_pages_)[page_of(*part_pages_, row)].first_row : row;
}

}  // namespace serac::parquet_read
