#include "text/csv_reader.h"

#include <algorithm>
#include <format>

namespace serac::text {

void skip_to_rows(TextInput& input, const CsvLayout& layout) {
  for (size_t left = layout.data_offset; left > 0 && !input.ended();) {
    input.extend();
    const size_t skipped = std::min(left, input.pending().size());
    input.consume(skipped, 0);
    left -= skipped;
  }
  input.consume(0, layout.data_line - 1);
}

CsvReader::CsvReader(TextInput& input, const CsvLayout& layout)
    : input_(input), layout_(layout), cells_(layout.names.size()) {
  skip_to_rows(input, layout);
}

bool CsvReader::next() {
  while (!input_.ended() || !input_.pending().empty()) {
    const auto outcome = record_.split(input_.pending(), input_.ended(), layout_.dialect);
    if (outcome == CsvRecord::Outcome::NeedsMore) {
      input_.extend();
      continue;
    }
    if (outcome != CsvRecord::Outcome::Split) input_.fail_at(record_.bytes(), describe(outcome));
    const bool blank = record_.is_blank();
    if (!blank && record_.cells().size() != cells_.size()) check_width();
    line_ = input_.line();
    input_.consume(record_.bytes(), record_.lines());
    if (blank) continue;
    for (size_t at = 0; at < cells_.size(); ++at) {
      const CsvCell& cell = record_.cells()[at];
      const bool empty = cell.text.empty() && (!cell.quoted || layout_.quotes_all);
      cells_[at] = empty ? std::nullopt : std::optional(cell.text);
    }
    return true;
  }
  return false;
}

/// Only empty cells may stand beyond the header.
void CsvReader::check_width() const {
  const std::vector<CsvCell>& cells = record_.cells();
  size_t filled = cells.size();
  while (filled > cells_.size() && strip_spaces(cells[filled - 1].text).empty()) --filled;
  if (filled == cells_.size()) return;
  const std::string header = layout_.header_line > 0
                                 ? std::format("the header on line {}", layout_.header_line)
                                 : std::string("the first row");
  const std::string cause =
      filled < cells_.size()
          ? std::format("the row ends before column {}", excerpt(layout_.names[filled]))
          : std::format("{} is under no column", excerpt(cells[filled - 1].text));
  input_.fail_at(0, std::format("{}: {} has {} cells, and this row {}; mend the row, or pass "
                                "--delimiter or --header-line if those were misread",
                                cause, header, cells_.size(), filled));
}

}  // namespace serac::text
