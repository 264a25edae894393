#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "text/survey.h"

namespace serac::text {

/// The rows of all text files as one stream of delimited text that cannot be misread, wherever a
/// parallel reader enters it: UTF-8, no quotes, no line end but the LF after each row, and the same
/// number of cells in each. A row's first cell tells its origin; a JSON record is its second.
class RowStream {
 public:
  static constexpr char kDelimiter = '\x1F';
  /// No row is longer, its line end included.
  static constexpr size_t kMaxRowBytes = size_t{8} << 20;

  /// The files must outlive this.
  RowStream(std::span<const TextFile> files, std::optional<Encoding> encoding,
            std::stop_token stop);
  ~RowStream();

  /// The cells of a row, beside its origin.
  size_t width() const { return width_; }
  /// Returns the number of bytes, which is 0 only at the end.
  size_t read(std::span<char> out);
  /// Of the files as they are stored. Thread-safe.
  int64_t bytes_read() const { return bytes_read_; }
  /// What a user should know about the files that were read to their end.
  const std::vector<std::string>& notices() const { return notices_; }

 private:
  struct OpenFile;
  void refill();
  void add_notices(const TextFile& file);
  bool copy_row();
  void copy_plain_rows();
  char* start_row(int64_t line, size_t bytes);
  char* end_row(char* out, size_t cells) const;

  std::span<const TextFile> files_;
  std::optional<Encoding> encoding_;
  std::stop_token stop_;
  size_t width_ = 1;
  size_t file_index_ = 0;
  int64_t bytes_of_closed_files_ = 0;
  std::atomic<int64_t> bytes_read_ = 0;
  std::unique_ptr<OpenFile> open_;
  std::string buffer_;
  size_t filled_ = 0;
  size_t taken_ = 0;
  std::vector<std::string> notices_;
};

struct RowOrigin {
  size_t file_index = 0;
  int64_t line = 0;

  auto operator<=>(const RowOrigin&) const = default;
};

RowOrigin decode_origin(std::string_view cell);

/// Starts a cell that had to be rewritten, and each control character in it.
inline constexpr char kCellEscape = '\x1B';
std::string_view unescape_cell(std::string_view cell, std::string& scratch);

/// The text of a cell that is not empty. Valid until `scratch` changes.
inline std::string_view decode_cell(std::string_view cell, std::string& scratch) {
  return cell.starts_with(kCellEscape) ? unescape_cell(cell, scratch) : cell;
}

}  // namespace serac::text
