#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "text/csv_layout.h"

namespace serac::text {

/// Consumes all above the first row, of an input of which nothing was consumed.
void skip_to_rows(TextInput& input, const CsvLayout& layout);

/// Reads the rows under a header, leaving out blank ones.
class CsvReader {
 public:
  /// Takes an input of which nothing was consumed. Both must outlive this.
  CsvReader(TextInput& input, const CsvLayout& layout);

  /// False at the end. Throws, naming the line, at a row that does not fit the header.
  bool next();
  /// One for each of the layout's names, and nothing for an empty cell. Valid until next().
  std::span<const std::optional<std::string_view>> cells() const { return cells_; }
  int64_t line() const { return line_; }

 private:
  void check_width() const;

  TextInput& input_;
  const CsvLayout& layout_;
  CsvRecord record_;
  std::vector<std::optional<std::string_view>> cells_;
  int64_t line_ = 0;
};

}  // namespace serac::text
