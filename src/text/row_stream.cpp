#include "text/row_stream.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "text/cells.h"
#include "text/csv_reader.h"
#include "text/input_limits.h"
#include "text/json_reader.h"

namespace serac::text {
namespace {

constexpr size_t kRefillBytes = size_t{128} * 1024;

// An origin is two numbers in base 64, short enough for a reader to hold without allocating.
constexpr size_t kFileDigits = 4;
constexpr size_t kLineDigits = 7;
constexpr size_t kOriginBytes = kFileDigits + kLineDigits;
constexpr char kZeroDigit = '0';

/// Follows kCellEscape in place of a control character, as in ^J.
constexpr char kControlBit = 0x40;

constexpr size_t kLanes = 16;
using Lanes = uint8_t __attribute__((vector_size(kLanes)));
/// Beyond this, a lane's count of delimiters could overflow.
constexpr size_t kMaxPlainRowBytes = 255 * kLanes;

char* write_digits(char* out, uint64_t number, size_t digits) {
  for (size_t at = 0; at < digits; ++at) *out++ = kZeroDigit + ((number >> (6 * at)) & 63);
  return out;
}

uint64_t read_digits(std::string_view digits) {
  uint64_t number = 0;
  for (size_t at = 0; at < digits.size(); ++at)
    number |= uint64_t(digits[at] - kZeroDigit) << (6 * at);
  return number;
}

bool is_control(uint8_t byte) { return byte < ' '; }

/// Takes at most twice the cell's size, and two more.
char* write_cell(char* out, std::optional<std::string_view> cell) {
  *out++ = RowStream::kDelimiter;
  if (!cell) return out;
  uint8_t lowest = cell->empty() ? 0 : ' ';
  for (const uint8_t byte : *cell) lowest = std::min(lowest, byte);
  if (!is_control(lowest)) return std::ranges::copy(*cell, out).out;
  *out++ = kCellEscape;
  for (const char byte : *cell) {
    if (is_control(byte)) *out++ = kCellEscape;
    *out++ = is_control(byte) ? byte | kControlBit : byte;
  }
  return out;
}

size_t sum(Lanes lanes) {
  constexpr uint64_t kEvenBytes = 0x00FF00FF00FF00FF;
  uint64_t pairs = 0;
  for (const uint64_t half : std::bit_cast<std::array<uint64_t, 2>>(lanes)) {
    pairs += (half & kEvenBytes) + ((half >> 8) & kEvenBytes);
  }
  return (pairs * 0x0001000100010001) >> 48;
}

/// Copies a row with its delimiters replaced, and returns its number of cells, or 0 if it holds a
/// quote or a control character. Reads and writes up to kLanes bytes beyond the row.
size_t copy_plain_row(std::string_view row, uint8_t delimiter, char* out) {
  constexpr Lanes kIndexes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  Lanes delimiters{};
  Lanes unusual{};
  for (size_t at = 0; at < row.size(); at += kLanes) {
    Lanes bytes;
    std::memcpy(&bytes, row.data() + at, kLanes);
    const auto left = static_cast<uint8_t>(std::min(row.size() - at, kLanes));
    const auto in_row = std::bit_cast<Lanes>(kIndexes < left);
    const auto is_delimiter = std::bit_cast<Lanes>(bytes == delimiter);
    delimiters -= is_delimiter & in_row;
    unusual |= std::bit_cast<Lanes>((bytes == '"') | (bytes < ' ')) & ~is_delimiter & in_row;
    bytes = (bytes & ~is_delimiter) | (is_delimiter & uint8_t{RowStream::kDelimiter});
    std::memcpy(out + at, &bytes, kLanes);
  }
  return sum(unusual) > 0 ? 0 : sum(delimiters) + 1;
}

}  // namespace

struct RowStream::OpenFile {
  OpenFile(const TextFile& file, std::optional<Encoding> encoding, const std::stop_token& stop)
      : input(file.source, encoding, stop), json(input) {
    if (file.csv) csv.emplace(input, *file.csv);
  }

  TextInput input;
  JsonReader json;
  std::optional<CsvReader> csv;
  /// How many rows go by before the next try at plain ones, so that a quoted file pays little.
  int rows_until_plain = 0;
  /// The line of the latest row, if that starts with "Total".
  std::optional<int64_t> total_line;
};

RowStream::RowStream(std::span<const TextFile> files, std::optional<Encoding> encoding,
                     std::stop_token stop)
    : files_(files), encoding_(encoding), stop_(std::move(stop)) {
  for (const TextFile& file : files) {
    if (file.csv) width_ = std::max(width_, file.csv->names.size());
  }
}

RowStream::~RowStream() = default;

size_t RowStream::read(std::span<char> out) {
  if (taken_ == filled_) refill();
  const size_t size = std::min(out.size(), filled_ - taken_);
  std::copy_n(buffer_.data() + taken_, size, out.data());
  taken_ += size;
  return size;
}

void RowStream::refill() {
  taken_ = filled_ = 0;
  while (filled_ < kRefillBytes && file_index_ < files_.size()) {
    const TextFile& file = files_[file_index_];
    if (!open_) open_ = std::make_unique<OpenFile>(file, encoding_, stop_);
    if (file.csv && !file.csv->dialect.spaced && --open_->rows_until_plain < 0) copy_plain_rows();
    if (copy_row()) continue;
    add_notices(file);
    bytes_of_closed_files_ += file.source.size();
    open_.reset();
    ++file_index_;
  }
  bytes_read_ = bytes_of_closed_files_ + (open_ ? open_->input.bytes_read() : 0);
}

void RowStream::add_notices(const TextFile& file) {
  const std::string& name = file.source.name();
  if (open_->input.guessed_windows_1252()) {
    notices_.push_back(std::format("Read {} as Windows-1252, since it is not UTF-8", name));
  }
  if (file.csv && file.csv->skips_title) {
    notices_.push_back(
        std::format("Took line {} of {} as its header, and skipped the text above it",
                    file.csv->header_line, name));
  }
  if (open_->total_line) {
    notices_.push_back(std::format("Loaded line {} of {} as a row, though it looks like a total",
                                   *open_->total_line, name));
  }
}

/// Takes the rows that CsvReader would only cut at the delimiters, and stops at the first other.
void RowStream::copy_plain_rows() {
  constexpr int kRowsAfterMiss = 8;
  const CsvLayout& layout = *files_[file_index_].csv;
  const char delimiter = layout.dialect.delimiter;
  TextInput& input = open_->input;
  open_->rows_until_plain = kRowsAfterMiss;
  while (input.pending().size() > kLanes) {
    const std::string_view text =
        input.pending().substr(0, std::min(input.pending().size() - kLanes, kMaxPlainRowBytes));
    const size_t end = text.find('\n');
    if (end == std::string_view::npos) return;
    std::string_view row = text.substr(0, end);
    if (row.ends_with('\r')) row.remove_suffix(1);
    const bool may_be_blank =
        row.empty() || row[0] == delimiter || row[0] == ' ' || row[0] == "\u00A0"[0];
    if (may_be_blank) return;
    char* out = start_row(input.line(), 1 + row.size() + kLanes);
    *out++ = kDelimiter;
    if (copy_plain_row(row, delimiter, out) != layout.names.size()) return;
    filled_ = end_row(out + row.size(), layout.names.size()) - buffer_.data();
    open_->total_line = starts_with_total(row) ? std::optional(input.line()) : std::nullopt;
    input.consume(end + 1, 1);
    open_->rows_until_plain = 0;
  }
}

bool RowStream::copy_row() {
  std::optional<CsvReader>& csv = open_->csv;
  if (!(csv ? csv->next() : open_->json.next())) return false;
  const std::optional<std::string_view> record = open_->json.record();
  const auto cells = csv ? csv->cells() : std::span(&record, 1);
  const int64_t line = csv ? csv->line() : open_->json.line();

  size_t bytes = 0;
  for (const auto& cell : cells) bytes += cell ? cell->size() : 0;
  char* out = start_row(line, 2 * (bytes + cells.size()));
  for (const auto& cell : cells) out = write_cell(out, cell);
  const size_t end = end_row(out, cells.size()) - buffer_.data();
  if (bytes > kMaxRecordBytes || end - filled_ > kMaxRowBytes) {
    fail(ErrorKind::Invalid, "{}: {}", place(open_->input.name(), line), too_long_message());
  }
  filled_ = end;
  const bool is_total = !cells.empty() && starts_with_total(cells[0].value_or(""));
  open_->total_line = is_total ? std::optional(line) : std::nullopt;
  return true;
}

/// Makes room for a row whose cells take this many bytes, and writes its origin.
char* RowStream::start_row(int64_t line, size_t bytes) {
  const size_t needed = filled_ + kOriginBytes + bytes + width_ + 1;
  if (needed > buffer_.size()) buffer_.resize(needed + kRefillBytes);
  char* out = write_digits(buffer_.data() + filled_, file_index_, kFileDigits);
  return write_digits(out, line, kLineDigits);
}

char* RowStream::end_row(char* out, size_t cells) const {
  out = std::fill_n(out, width_ - cells, kDelimiter);
  *out++ = '\n';
  return out;
}

RowOrigin decode_origin(std::string_view cell) {
  return {read_digits(cell.substr(0, kFileDigits)),
          static_cast<int64_t>(read_digits(cell.substr(kFileDigits)))};
}

std::string_view unescape_cell(std::string_view cell, std::string& scratch) {
  scratch.clear();
  for (size_t at = 1; at < cell.size(); ++at) {
    scratch += cell[at] == kCellEscape ? cell[++at] ^ kControlBit : cell[at];
  }
  return scratch;
}

}  // namespace serac::text
