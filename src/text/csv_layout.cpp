#include "text/csv_layout.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "text/dates.h"
#include "text/input_limits.h"
#include "text/numbers.h"

namespace serac::text {
namespace {

/// Of two that fit equally well the earlier wins: commas are the likeliest to be mere text.
constexpr std::string_view kDelimiters = "\t;|,";
constexpr size_t kSampleRows = 100;
constexpr size_t kSampleBytes = size_t{1} << 20;

struct Row {
  std::vector<std::string> cells;
  size_t offset = 0;
  int64_t line = 0;
  bool follows_blank = false;
  bool all_quoted = false;
  bool spaced = false;
};

/// The start of the file.
struct Sample {
  std::string_view text;
  bool ended = false;
  size_t offset = 0;
  int64_t line = 1;

  void skip_line() {
    offset = std::min(text.find_first_of("\r\n", offset), text.size());
    offset = std::min(offset + (text.substr(offset).starts_with("\r\n") ? 2 : 1), text.size());
    ++line;
  }
};

Sample take_sample(TextInput& input, int64_t lines_above) {
  while (!input.ended()) {
    const int64_t lines = count_line_ends(input.pending()) - lines_above;
    if (lines > int64_t{kSampleRows} || (lines > 1 && input.pending().size() > kSampleBytes)) break;
    input.extend();
  }
  return {input.pending(), input.ended()};
}

/// The rows that are not blank. A line that is not CSV, as a title may be, becomes one cell.
std::vector<Row> split_rows(Sample sample, CsvDialect dialect) {
  std::vector<Row> rows;
  CsvRecord record;
  bool follows_blank = false;
  while (sample.offset < sample.text.size() && rows.size() < kSampleRows) {
    const std::string_view rest = sample.text.substr(sample.offset);
    const CsvRecord::Outcome outcome = record.split(rest, sample.ended, dialect);
    if (outcome == CsvRecord::Outcome::NeedsMore) break;
    Row row = {.offset = sample.offset, .line = sample.line, .follows_blank = follows_blank};
    if (outcome == CsvRecord::Outcome::Split || outcome == CsvRecord::Outcome::TooManyCells) {
      const std::span<const CsvCell> cells = record.cells();
      for (const CsvCell& cell : cells) row.cells.emplace_back(strip_spaces(cell.text));
      row.all_quoted = std::ranges::all_of(cells, &CsvCell::quoted);
      row.spaced = record.is_spaced();
    } else {
      row.cells.emplace_back(rest.substr(0, rest.find_first_of("\r\n")));
    }
    if (outcome == CsvRecord::Outcome::Split) {
      sample.offset += record.bytes();
      sample.line += record.lines();
    } else {
      sample.skip_line();
    }
    follows_blank = std::ranges::all_of(row.cells, &std::string::empty);
    if (!follows_blank) rows.push_back(std::move(row));
  }
  return rows;
}

struct Shape {
  size_t rows = 0;
  size_t width = 0;
  auto operator<=>(const Shape&) const = default;
};

/// The commonest width above one, and how many rows have it.
Shape commonest_shape(std::span<const Row> rows) {
  std::map<size_t, size_t> rows_by_width;
  Shape best;
  for (const Row& row : rows) {
    const size_t width = row.cells.size();
    if (width > 1) best = std::max(best, Shape{++rows_by_width[width], width});
  }
  return best;
}

bool is_typed(std::string_view cell) {
  const auto number = [&](NumberStyle style) {
    const auto found = scan_number(cell, style);
    return found && !found->special;
  };
  return number(NumberStyle::Point) || number(NumberStyle::Comma) || scan_moment(cell);
}

char detect_delimiter(const Sample& sample) {
  char best = kNoDelimiter;
  Shape best_shape;
  for (const char delimiter : kDelimiters) {
    const std::vector<Row> rows = split_rows(sample, {delimiter, true});
    const Shape shape = commonest_shape(rows);
    if (shape <= best_shape) continue;
    // In a single column, it turns up in a value here and there.
    const size_t narrow = std::ranges::count(rows, 1, [](auto& row) { return row.cells.size(); });
    const bool second_too = rows.size() > 1 && rows[1].cells.size() == 1;
    if (rows.front().cells.size() == 1 && narrow * 2 > rows.size() &&
        (rows.back().cells.size() == 1 || (second_too && shape.rows == 1))) {
      continue;
    }
    best = delimiter;
    best_shape = shape;
  }
  if (best != ',') return best;
  const std::vector<Row> lines = split_rows(sample, {kNoDelimiter});
  const auto is_value = [](const Row& row) { return is_typed(row.cells[0]); };
  const bool one_column_of_numbers = lines.size() > 1 && !lines[0].cells[0].contains(',') &&
                                     std::all_of(lines.begin() + 1, lines.end(), is_value);
  return one_column_of_numbers ? kNoDelimiter : best;
}

/// Reads Excel's "sep=;" if it is the first line.
std::optional<char> take_separator_line(Sample& sample) {
  std::string_view line = sample.text.substr(0, sample.text.find_first_of("\r\n"));
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 5 || !equals_ignoring_case(line.substr(0, 4), "sep=")) return std::nullopt;
  const char delimiter = line[4];
  if (line.find_first_not_of(std::string{delimiter, '"', ' '}, 5) != std::string_view::npos ||
      delimiter == '"' || static_cast<uint8_t>(delimiter) >= 0x80) {
    return std::nullopt;
  }
  sample.skip_line();
  return delimiter;
}

size_t filled_cells(const Row& row) {
  return row.cells.size() - std::ranges::count_if(row.cells, &std::string::empty);
}

bool has_typed_cell(const Row& row) { return std::ranges::any_of(row.cells, is_typed); }

/// Whether the first row is a title, a note or a row of group names above the table's header.
bool starts_with_title(std::span<const Row> rows) {
  constexpr size_t kMaxTitleRows = 20;
  const Row& row = rows.front();
  const size_t filled = filled_cells(row);
  // The header would be the next row that fills more cells, or one below an empty row.
  for (size_t at = 1; at < std::min(rows.size(), kMaxTitleRows); ++at) {
    const Row& next = rows[at];
    const size_t next_filled = filled_cells(next);
    const bool names = !has_typed_cell(next);
    if (names && next.follows_blank && next_filled >= filled && has_typed_cell(row)) return true;
    if (next_filled <= filled) continue;

    const bool lacks_only_first_name = row.cells[0].empty() && filled + 1 == next_filled;
    const std::span<const Row> table = rows.subspan(at);
    const size_t as_wide = std::ranges::count_if(
        table, [&](const Row& other) { return other.cells.size() >= next.cells.size(); });
    const bool only_a_stray_row = as_wide * 2 <= table.size() || (at > 1 && table.size() == 1);
    if (lacks_only_first_name || only_a_stray_row || !names) return false;
    const bool above_values = table.size() > 1 && has_typed_cell(table[1]);
    return next.follows_blank || above_values || filled * 2 <= next_filled;
  }
  return false;
}

/// Whether it has numbers or dates, and has them just where the next row does.
bool looks_like_data(std::span<const Row> rows) {
  if (!has_typed_cell(rows[0])) return false;
  if (rows.size() == 1) return true;
  for (size_t at = 0; at < std::min(rows[0].cells.size(), rows[1].cells.size()); ++at) {
    const std::string& above = rows[0].cells[at];
    if (!above.empty() && !is_typed(above) && is_typed(rows[1].cells[at])) return false;
  }
  return true;
}

bool names_table_columns(const Row& row, const std::set<std::string>& columns) {
  const size_t known = std::ranges::count_if(
      row.cells, [&](const std::string& cell) { return columns.contains(fold_case(cell)); });
  return known > 1 && known * 2 > filled_cells(row);
}

/// The rows from the header on.
std::span<const Row> find_header(const TextInput& input, std::span<const Row> rows,
                                 std::span<const std::string> table_columns) {
  std::set<std::string> columns;
  for (const std::string& name : table_columns) columns.insert(fold_case(name));
  for (; !names_table_columns(rows.front(), columns); rows = rows.subspan(1)) {
    if (starts_with_title(rows)) continue;
    if (!looks_like_data(rows)) break;
    fail(ErrorKind::Invalid,
         "{0}: this looks like a row of values, not of column names; pass --header-line 0 if the "
         "file has no header, or --header-line {1} if this is it",
         place(input.name(), rows.front().line), rows.front().line);
  }
  return rows;
}

/// Names in a spreadsheet may be broken over lines.
std::string column_name(std::string_view cell) {
  std::string name;
  for (const char byte : fold_case(strip_spaces(cell))) {
    const bool space = byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
    if (!space || !name.ends_with(' ')) name += space ? ' ' : byte;
  }
  return name;
}

/// Columns of a table may differ only in letter case, and then a header's spelling counts.
std::set<std::string_view> alike_among(std::span<const std::string> columns) {
  std::map<std::string, std::string_view> first;
  std::set<std::string_view> alike;
  for (const std::string& name : columns) {
    const auto [other, is_new] = first.emplace(fold_case(name), name);
    if (!is_new) alike.insert({other->second, name});
  }
  return alike;
}

void read_header(const TextInput& input, const Row& header,
                 std::span<const std::string> table_columns, CsvLayout& layout) {
  CsvRecord record;
  const auto outcome =
      record.split(input.pending().substr(header.offset), input.ended(), layout.dialect);
  if (outcome != CsvRecord::Outcome::Split) {
    input.fail_at(header.offset + record.bytes(), describe(outcome));
  }
  std::set<std::string> seen;
  const std::set<std::string_view> alike = alike_among(table_columns);
  for (const CsvCell& cell : record.cells()) {
    const std::string_view spelt = strip_spaces(cell.text);
    const std::string& name = layout.names.emplace_back(
        alike.contains(spelt) ? std::string(spelt) : column_name(cell.text));
    if (!name.empty() && !seen.insert(name).second) {
      input.fail_at(header.offset,
                    std::format("the header names the column {} twice; rename one, or pass "
                                "--header-line if this is not the header",
                                excerpt(name)));
    }
  }
  while (!layout.names.empty() && layout.names.back().empty()) layout.names.pop_back();
  layout.header_line = header.line;
  layout.data_offset = header.offset + record.bytes();
  layout.data_line = header.line + record.lines();
}

void name_by_place(const Row& first, std::span<const std::string> table_columns,
                   CsvLayout& layout) {
  layout.names.resize(first.cells.size());
  std::copy_n(table_columns.begin(), std::min(table_columns.size(), layout.names.size()),
              layout.names.begin());
  layout.data_offset = first.offset;
  layout.data_line = first.line;
}

}  // namespace

void check_text_options(const TextOptions& options) {
  if (options.header_line.value_or(0) < 0) {
    fail(ErrorKind::Invalid, "--header-line takes a line's number, or 0 for no header");
  }
  const auto delimiter = static_cast<unsigned char>(options.delimiter.value_or(','));
  if (delimiter == '"' || delimiter == '\r' || delimiter == '\n' || delimiter >= 0x80) {
    fail(ErrorKind::Invalid, "--delimiter takes an ASCII character that is no quote or line end");
  }
}

CsvLayout detect_csv_layout(TextInput& input, const TextOptions& options,
                            std::span<const std::string> table_columns) {
  const int64_t header_line = options.header_line.value_or(0);
  Sample sample = take_sample(input, header_line);
  const std::optional<char> declared = take_separator_line(sample);
  while (sample.line < header_line && sample.offset < sample.text.size()) sample.skip_line();

  CsvLayout layout;
  layout.dialect.delimiter = options.delimiter ? *options.delimiter
                             : declared        ? *declared
                                               : detect_delimiter(sample);
  const bool spaces_delimit = layout.dialect.delimiter == ' ';
  const std::vector<Row> rows = split_rows(sample, {layout.dialect.delimiter, !spaces_delimit});
  if (header_line > 0 && (rows.empty() || rows.front().line != header_line)) {
    fail(ErrorKind::Invalid, "{}: there is no header here, though --header-line says so",
         place(input.name(), header_line));
  }
  if (rows.empty() && !sample.ended) input.fail_at(0, too_long_message());
  if (rows.empty()) fail(ErrorKind::Invalid, "'{}' is empty", input.name());

  std::span<const Row> table = rows;
  if (!options.header_line) table = find_header(input, rows, table_columns);
  layout.skips_title = table.size() < rows.size();
  layout.quotes_all = std::ranges::all_of(table, &Row::all_quoted);
  std::string_view first_line = sample.text.substr(table.front().offset);
  first_line = first_line.substr(0, first_line.find_first_of("\r\n"));
  layout.dialect.spaced = !spaces_delimit &&
                          first_line.contains(std::string{layout.dialect.delimiter, ' '}) &&
                          !layout.quotes_all && std::ranges::all_of(table, &Row::spaced);
  if (options.header_line == 0) {
    name_by_place(table.front(), table_columns, layout);
  } else {
    read_header(input, table.front(), table_columns, layout);
  }
  if (layout.names.size() > kMaxColumns) {
    input.fail_at(table.front().offset, describe(CsvRecord::Outcome::TooManyCells));
  }
  return layout;
}

}  // namespace serac::text
