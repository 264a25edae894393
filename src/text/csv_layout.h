#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "serac/text_options.h"
#include "text/csv_record.h"
#include "text/text_input.h"

namespace serac::text {

/// Where the table in a CSV file is, and how it is written.
struct CsvLayout {
  CsvDialect dialect{};
  /// Whether every cell is quoted, so that "" is no more than an empty cell.
  bool quotes_all = false;
  /// In lower case, without spaces around them. Empty where the header has a gap.
  std::vector<std::string> names{};
  /// 0 if there is no header.
  int64_t header_line = 0;
  /// Whether text above the header was taken for a title, unasked.
  bool skips_title = false;
  /// Where the rows start, in the decoded text.
  size_t data_offset = 0;
  int64_t data_line = 1;
};

void check_text_options(const TextOptions& options);

/// Looks at the first lines of the input, and consumes nothing. `table_columns` are the names that
/// a header may be expected to hold, and those of the columns of a file that has none.
CsvLayout detect_csv_layout(TextInput& input, const TextOptions& options,
                            std::span<const std::string> table_columns);

}  // namespace serac::text
