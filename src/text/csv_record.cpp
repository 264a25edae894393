#include "text/csv_record.h"

#include <algorithm>
#include <format>

#include "text/input_limits.h"
#include "text/text_input.h"

namespace serac::text {
namespace {

/// A spreadsheet may pad every row to its own limit of columns.
constexpr size_t kMaxCells = 2 * kMaxColumns;

size_t skip_blanks(std::string_view text, size_t at) {
  while (at < text.size() && text[at] == ' ') ++at;
  return at;
}

/// The quote that closes the cell whose text starts at `at`, or the text's size. Sets `escaped` if
/// it passes a doubled quote or a line end.
size_t find_closing_quote(std::string_view text, size_t at, bool& escaped) {
  for (; at < text.size(); ++at) {
    if (text[at] > '"') continue;
    if (text[at] == '"') {
      if (at + 1 == text.size() || text[at + 1] != '"') return at;
      ++at;
      escaped = true;
    } else if (text[at] == '\n' || text[at] == '\r') {
      escaped = true;
    }
  }
  return text.size();
}

}  // namespace

CsvRecord::Outcome CsvRecord::split(std::string_view text, bool ended, CsvDialect dialect) {
  const auto ends_cell = [&](size_t at) {
    return at == text.size() || text[at] == dialect.delimiter || text[at] == '\n' ||
           text[at] == '\r';
  };
  cells_.clear();
  spaced_ = dialect.spaced;
  bool escaped = false;
  size_t at = 0;
  for (;; ++at) {
    if (dialect.spaced) {
      if (at > 0 && !ends_cell(at) && text[at] != ' ' && text[at] != '"') spaced_ = false;
      at = skip_blanks(text, at);
    }
    bytes_ = at;
    if (cells_.size() == kMaxCells) return Outcome::TooManyCells;
    if (at < text.size() && text[at] == '"') {
      const size_t close = find_closing_quote(text, at + 1, escaped);
      if (close == text.size()) return ended ? Outcome::UnclosedQuote : Outcome::NeedsMore;
      cells_.emplace_back(text.substr(at + 1, close - at - 1), true);
      at = dialect.delimiter == ' ' ? close + 1 : skip_blanks(text, close + 1);
      if (!ends_cell(at)) return Outcome::TextAfterQuote;
    } else {
      while (!ends_cell(at)) ++at;
      cells_.emplace_back(text.substr(bytes_, at - bytes_), false);
    }
    if (at == text.size() || text[at] != dialect.delimiter) break;
  }

  const std::string_view rest = text.substr(at);
  if (!ended && (rest.empty() || rest == "\r")) return Outcome::NeedsMore;
  const bool crlf = rest.starts_with("\r\n");
  bytes_ = at + (crlf ? 2 : std::min<size_t>(rest.size(), 1));
  lines_ = 1;
  if (escaped) {
    lines_ += count_line_ends(text.substr(0, at));
    unescape(crlf || rest.empty());
  }
  return Outcome::Split;
}

/// Whatever turns a file's line ends into CRLF turns those inside quotes too, so they turn back.
void CsvRecord::unescape(bool ends_in_crlf) {
  unescaped_.clear();
  unescaped_.reserve(bytes_);
  for (CsvCell& cell : cells_) {
    if (!cell.quoted) continue;
    const size_t start = unescaped_.size();
    for (size_t at = 0; at < cell.text.size(); ++at) {
      if (cell.text[at] == '"' || (ends_in_crlf && cell.text.substr(at).starts_with("\r\n"))) ++at;
      unescaped_ += cell.text[at];
    }
    cell.text = std::string_view(unescaped_).substr(start);
  }
}

bool CsvRecord::is_blank() const {
  // "" alone on its line is how writers tell a row of one empty value from an empty line.
  if (cells_.size() == 1 && cells_[0].quoted) return false;
  return std::ranges::all_of(cells_,
                             [](const CsvCell& cell) { return strip_spaces(cell.text).empty(); });
}

std::string describe(CsvRecord::Outcome outcome) {
  switch (outcome) {
    case CsvRecord::Outcome::TextAfterQuote:
      return "text follows the closing quote of a cell; a quote inside a quoted cell is written "
             "twice";
    case CsvRecord::Outcome::TooManyCells:
      return std::format("the row is over the limit of {} columns", kMaxColumns);
    default: return "a quote opens a cell here, and is never closed";
  }
}

}  // namespace serac::text
