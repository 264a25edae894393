#include "datafile/parquet_read/reader.h"

#include <algorithm>
#include <deque>

#include "base/error.h"
#include "datafile/parquet_read/row_group_scan.h"

namespace serac::parquet_read {
namespace {

/// Later row groups of a remote file are fetched up to the first of these, and up to the second
/// once the reader has shown that it goes on.
constexpr int64_t kFirstBytesAhead = 8 << 20;
constexpr int64_t kMostBytesAhead = 128 << 20;
constexpr size_t kMostGroupsAhead = 16;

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
