#include "datafile/decoded/reader.h"

#include <atomic>

#include "base/error.h"
#include "crypto/gcm_stream.h"
#include "datafile/decoded/assembly.h"
#include "spec/schema.h"

namespace serac {
namespace {

class CountingFile final : public InputFile {
 public:
  explicit CountingFile(std::shared_ptr<InputFile> file) : file_(std::move(file)) {
    // A small remote file is cheaper in one request than piece by piece.
    constexpr int64_t kSmallBytes = 4 << 20;
    const ByteRange all{0, file_->size()};
    if (all.size <= kSmallBytes) whole_ = file_->prefetch({&all, 1});
  }

  int64_t size() const override { return file_->size(); }
  void read(int64_t offset, std::span<char> out) const override {
    file_->read(offset, out);
    fetched_ += std::ssize(out);
  }
  /// Since the last call.
  int64_t take_fetched() const { return fetched_.exchange(0); }

 private:
  std::shared_ptr<InputFile> file_;
  std::shared_ptr<void> whole_;
  mutable std::atomic<int64_t> fetched_ = 0;
};

/// Returns whether the field is wanted.
bool want_parents(const StoredField& field, std::vector<bool>& wanted) {
  for (const StoredField& child : field.children) {
    if (want_parents(child, wanted)) wanted[field.column] = true;
  }
  return wanted[field.column];
}

/// Whether a value of one type stands for the same in the other, which it can be read as.
bool keeps_values(TypeId stored, TypeId wanted) {
  if (is_timestamp(stored) && is_timestamp(wanted)) {
    return is_nanosecond(stored) == is_nanosecond(wanted);
  }
  return stored == wanted || is_floating(wanted) ||
         (stored == TypeId::Int && wanted == TypeId::Long);
}

struct FileScan {
  FileScan(const Context& context, const DataFile& data_file, FileRequest given,
           OpenDecodedFile open)
      : input(crypto::open_stream(*context.io, data_file.path, data_file.file_size,
                                  crypto::FileKey::of(data_file.key_metadata))),
        file(open(input)),
        request(with_names_mapped(std::move(given))),
        projection(file->schema().stored(), request),
        wanted(file->schema().stored().columns) {
    for (const parquet_read::Leaf& leaf : projection.leaves()) wanted[leaf.field->column] = true;
    want_parents(file->schema().stored().root, wanted);
  }

  /// As in Java, only Parquet files without ids or a mapping are matched by position.
  FileRequest with_names_mapped(FileRequest given) {
    if (given.name_mapping != nullptr || file->schema().stored().has_ids) return given;
    by_name = extend_mapping({}, {}, Schema{{given.schema.begin(), given.schema.end()}});
    given.name_mapping = &by_name;
    return given;
  }

  void report(ReadProgress progress) const {
    progress.bytes.read = input.take_fetched();
    if (request.report) request.report(progress);
  }

  std::map<int32_t, ColumnRange> ranges(size_t part, const Expr& expr) const {
    std::map<int32_t, ColumnRange> known;
    std::vector<const StoredField*> stored;
    std::vector<std::pair<ColumnRange*, TypeId>> open;
    for (const int32_t id : referenced_fields(expr)) {
      const parquet_read::TestedField field = projection.tested_field(id);
      known[id] = field.range;
      if (field.leaf.field == nullptr) continue;
      stored.push_back(field.leaf.field);
      open.emplace_back(&known[id], field.leaf.conversion->type.id);
    }
    if (stored.empty()) return known;
    for (size_t i = 0; ColumnRange& found : file->ranges(part, stored)) {
      const auto [range, type] = open[i];
      if (!keeps_values(file->schema().type_of(*stored[i++]).id, type)) {
        found.lower = found.upper = std::nullopt;
      }
      found.may_have_nan = found.may_have_nan && range->may_have_nan;
      *range = std::move(found);
    }
    return known;
  }

  const CountingFile input;
  const std::unique_ptr<DecodedFile> file;
  NameMapping by_name;
  const FileRequest request;
  const parquet_read::Projection projection;
  std::vector<bool> wanted;
};

/// For a request that needs nothing of the file but its number of rows.
class NoDecoder final : public PartDecoder {
 public:
  explicit NoDecoder(int64_t rows) : left_(rows) {}

  size_t decode_window() override {
    const int64_t rows = std::min(left_, kDecodedWindowRows);
    left_ -= rows;
    return rows;
  }
  DecodedColumn column(const StoredField& /*field*/) override { return {}; }

 private:
  int64_t left_;
};

class PartCursor final : public RowCursor {
 public:
  PartCursor(std::shared_ptr<const FileScan> scan, size_t part, int64_t position, Expr hint)
      : scan_(std::move(scan)),
        part_(part),
        position_(position),
        end_(position + scan_->file->parts()[part].rows),
        hint_(std::move(hint)) {}

  std::optional<RowWindow> next() override {
    if (position_ < end_ && !decoder_) start();
    if (position_ == end_) return {};
    const auto rows = static_cast<int64_t>(decoder_->decode_window());
    if (rows == 0 || rows > end_ - position_) {
      fail(ErrorKind::Corrupt, "it does not hold the number of rows that it states");
    }
    position_ += rows;
    scan_->report({.rows = rows});
    return RowWindow{
        .position = position_ - rows, .rows = static_cast<size_t>(rows), .filter = &filter_};
  }

  ArrayDataPtr read(size_t column, RowSelection rows) override {
    return assemble(scan_->projection, column, *decoder_, rows);
  }

 private:
  void start() {
    const FilePart& part = scan_->file->parts()[part_];
    const auto ranges = scan_->ranges(part_, conjunction({scan_->request.filter, hint_}));
    const auto match = [&](const Expr& predicate) {
      const auto range = ranges.find(predicate.field_id);
      return range == ranges.end() ? Match::Some : evaluate_predicate(predicate, range->second);
    };
    filter_ = residual(scan_->request.filter, match);
    ReadProgress progress;
    if (filter_.op == Op::False || residual(hint_, match).op == Op::False) {
      position_ = end_;
      progress.row_groups.skipped = 1;
      progress.bytes.skipped = part.bytes;
      progress.rows = part.rows;
    } else {
      progress.row_groups.read = 1;
      decoder_ = scan_->projection.leaves().empty() ? std::make_unique<NoDecoder>(part.rows)
                                                    : scan_->file->decode(part_, scan_->wanted);
    }
    scan_->report(progress);
  }

  const std::shared_ptr<const FileScan> scan_;
  const size_t part_;
  int64_t position_;
  const int64_t end_;
  const Expr hint_;
  Expr filter_;
  std::unique_ptr<PartDecoder> decoder_;
};

class Reader final : public DataFileReader {
 public:
  explicit Reader(std::shared_ptr<const FileScan> scan) : scan_(std::move(scan)) {}

  std::unique_ptr<RowCursor> next_part(const Expr& hint) override {
    const std::vector<FilePart>& parts = scan_->file->parts();
    if (next_part_ == parts.size()) return nullptr;
    auto cursor = std::make_unique<PartCursor>(scan_, next_part_, position_, hint);
    position_ += parts[next_part_++].rows;
    return cursor;
  }

 private:
  const std::shared_ptr<const FileScan> scan_;
  size_t next_part_ = 0;
  int64_t position_ = 0;
};

}  // namespace

int64_t total_rows(std::span<const FilePart> parts) {
  int64_t total = 0;
  for (const FilePart& part : parts) {
    if (part.rows < 0 || __builtin_add_overflow(total, part.rows, &total)) {
      fail(ErrorKind::Corrupt, "it states an impossible number of rows");
    }
  }
  return total;
}

std::unique_ptr<DataFileReader> open_decoded(const Context& context, const DataFile& file,
                                             FileRequest request, OpenDecodedFile open) {
  auto scan = std::make_shared<const FileScan>(context, file, std::move(request), open);
  scan->report({});
  if (const int64_t rows = total_rows(scan->file->parts()); rows != file.record_count) {
    fail(ErrorKind::Corrupt, "it has {} rows, but its manifest says {}", rows, file.record_count);
  }
  return std::make_unique<Reader>(std::move(scan));
}

}  // namespace serac
