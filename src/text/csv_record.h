#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace serac::text {

/// Stands for the delimiter of a file that has one column.
inline constexpr char kNoDelimiter = '\x1F';

struct CsvDialect {
  char delimiter = ',';
  /// Whether spaces follow each delimiter, and are no part of the cells.
  bool spaced = false;
};

struct CsvCell {
  std::string_view text;
  bool quoted = false;
};

/// One row of RFC 4180, with any line end. A quote inside an unquoted cell is plain text.
class CsvRecord {
 public:
  enum class Outcome : uint8_t { Split, NeedsMore, UnclosedQuote, TextAfterQuote, TooManyCells };

  /// Splits the row at the start of `text`. `ended` says that the file ends where the text does.
  /// The cells are valid as long as the text is, and until the next call.
  Outcome split(std::string_view text, bool ended, CsvDialect dialect);

  const std::vector<CsvCell>& cells() const { return cells_; }
  /// The row's length with its line end or, after a fault, where the fault is.
  size_t bytes() const { return bytes_; }
  int64_t lines() const { return lines_; }
  /// Whether no cell holds more than spaces.
  bool is_blank() const;
  /// Whether a spaced dialect found a space before each cell that is not first, empty or quoted.
  bool is_spaced() const { return spaced_; }

 private:
  void unescape(bool ends_in_crlf);

  std::vector<CsvCell> cells_;
  std::string unescaped_;
  size_t bytes_ = 0;
  int64_t lines_ = 0;
  bool spaced_ = false;
};

/// What is wrong with a row that could not be split.
std::string describe(CsvRecord::Outcome outcome);

}  // namespace serac::text
