#include <algorithm>
#include <array>
#include <bit>
#include <duckdb/common/types/data_chunk.hpp>
#include <format>
#include <utility>
#include <vector>

#include "base/wording.h"
#include "sql/output/printer.h"

namespace serac::sql {
namespace {

/// The columns' widths are set by this many rows. Later ones stream, and may stick out.
constexpr size_t kMeasuredRows = 10'000;
/// A longer value is printed in full, but does not widen its column's other rows.
constexpr size_t kMaxColumnWidth = 160;

using Row = std::vector<std::string>;

size_t width_of(char32_t code) {
  using Range = std::pair<char32_t, char32_t>;
  static constexpr std::array<Range, 4> kCombining{
      {{0x300, 0x36F}, {0x200B, 0x200F}, {0x20D0, 0x20FF}, {0xFE00, 0xFE0F}}};
  static constexpr std::array<Range, 8> kWide{{{0x1100, 0x115F},
                                               {0x2E80, 0xA4CF},
                                               {0xAC00, 0xD7A3},
                                               {0xF900, 0xFAFF},
                                               {0xFF00, 0xFF60},
                                               {0xFFE0, 0xFFE6},
                                               {0x1F300, 0x1FAFF},
                                               {0x20000, 0x3FFFD}}};
  const auto holds = [&](const Range& range) {
    return range.first <= code && code <= range.second;
  };
  if (std::ranges::any_of(kCombining, holds)) return 0;
  return std::ranges::any_of(kWide, holds) ? 2 : 1;
}

/// The cells of a terminal that UTF-8 text fills.
size_t width_of(std::string_view text) {
  size_t width = 0;
  for (size_t i = 0; i < text.size();) {
    const auto lead = static_cast<uint8_t>(text[i++]);
    const int length = std::countl_one(lead);
    char32_t code = lead & (0x7F >> length);
    for (int k = 1; k < length && i < text.size(); ++k) code = (code << 6) | (text[i++] & 0x3F);
    width += length == 0 ? 1 : width_of(code);
  }
  return width;
}

/// Control characters would break the rows apart, or command the terminal.
std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (static_cast<uint8_t>(c) >= 0x20 && c != 0x7F) {
      result += c;
    } else {
      result += c == '\n'   ? "\\n"
                : c == '\t' ? "\\t"
                : c == '\r' ? "\\r"
                            : std::format("\\x{:02X}", c);
    }
  }
  return result;
}

/// False at the end.
bool read_rows(duckdb::ClientContext& context, Cursor& cursor, std::vector<Row>& rows) {
  const auto chunk = cursor.next();
  if (!chunk) return false;
  const size_t first = rows.size();
  rows.resize(first + chunk->size());
  for (duckdb::Vector& values : chunk->data) {
    const Texts texts(context, values, chunk->size());
    for (size_t row = 0; row < chunk->size(); ++row) {
      rows[first + row].push_back(printable(texts[row].value_or("NULL")));
    }
  }
  return true;
}

class Layout {
 public:
  Layout(const Columns& columns, const std::vector<Row>& rows) {
    for (size_t i = 0; i < columns.names.size(); ++i) {
      size_t width = 0;
      for (const Row& row : rows) width = std::max(width, width_of(row[i]));
      widths_.push_back(std::min(width, kMaxColumnWidth));
      is_number_.push_back(columns.types[i].IsNumeric());
    }
  }

  void append_rule(std::string& out, const char* left, const char* middle,
                   const char* right) const {
    for (size_t i = 0; i < widths_.size(); ++i) {
      out += i == 0 ? left : middle;
      for (size_t cell = 0; cell < widths_[i] + 2; ++cell) out += "─";
    }
    out += right;
    out += '\n';
  }

  void append_row(std::string& out, const Row& row) const {
    for (size_t i = 0; i < widths_.size(); ++i) {
      const size_t padding = widths_[i] - std::min(widths_[i], width_of(row[i]));
      out += "│ ";
      out.append(is_number_[i] ? padding : 0, ' ');
      out += row[i];
      out.append(is_number_[i] ? 1 : padding + 1, ' ');
    }
    out += "│\n";
  }

 private:
  std::vector<size_t> widths_;
  std::vector<bool> is_number_;
};

}  // namespace

void print_table(duckdb::ClientContext& context, Cursor& cursor, std::ostream& out) {
  const Columns columns = cursor.columns();
  std::vector<Row> rows(1);
  for (const std::string& name : columns.names) rows[0].push_back(printable(name));
  while (rows.size() < kMeasuredRows && read_rows(context, cursor, rows)) {
  }
  const Layout layout(columns, rows);
  std::string text;
  layout.append_rule(text, "┌", "┬", "┐");
  layout.append_row(text, rows[0]);
  layout.append_rule(text, "├", "┼", "┤");
  rows.erase(rows.begin());
  int64_t count = 0;
  do {
    for (const Row& row : rows) layout.append_row(text, row);
    count += std::ssize(rows);
    rows.clear();
    emit(text, out);
  } while (read_rows(context, cursor, rows));
  layout.append_rule(text, "└", "┴", "┘");
  text += counted(count, "row") + '\n';
  emit(text, out);
}

}  // namespace serac::sql
