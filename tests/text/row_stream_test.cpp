#include "text/row_stream.h"

#include <gtest/gtest.h>

#include <random>

#include "base/text.h"
#include "support/errors.h"
#include "text/input_limits.h"
#include "text_files.h"

namespace serac::text {
namespace {

struct Row {
  int64_t line = 0;
  std::vector<std::optional<std::string>> cells{};

  bool operator==(const Row&) const = default;
};

std::vector<Row> read_rows(std::string_view bytes, const TextOptions& options = {}) {
  const test::TempFolder folder;
  const TextFile file = test::text_file(folder, bytes, options);
  RowStream stream({&file, 1}, {}, {});
  std::string text;
  std::array<char, 5000> piece{};
  while (const size_t size = stream.read(piece)) text.append(piece.data(), size);

  std::vector<Row> rows;
  std::string scratch;
  for (const std::string& line : split(text, '\n')) {
    if (line.empty()) continue;
    const std::vector<std::string> cells = split(line, RowStream::kDelimiter);
    Row& row = rows.emplace_back(decode_origin(cells[0]).line);
    for (const std::string& cell : std::span(cells).subspan(1)) {
      row.cells.emplace_back();
      if (!cell.empty()) row.cells.back() = decode_cell(cell, scratch);
    }
  }
  return rows;
}

std::string as_csv_cell(const std::string& text, char delimiter) {
  if (!text.empty() && text[0] != '"' &&
      text.find_first_of(std::string{delimiter, '\n', '\r'}) == std::string::npos) {
    return text;
  }
  std::string quoted = "\"";
  for (const char byte : text) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

TEST(RowStream, RandomTablesComeBackWithTheirLines) {
  const std::vector<std::string> pieces = {"\"", ",", ";",    "\t",   "\n",
                                           " ",  "é", "\x1B", "\x1F", {'\0'}};
  std::mt19937 random(11);  // NOLINT(bugprone-random-generator-seed)
  for (const std::string line_end : {"\n", "\r\n", "\r"}) {
    for (const char delimiter : {',', ';', '\t'}) {
      std::string bytes = std::string{'a', delimiter, 'b', delimiter, 'c'} + line_end;
      std::vector<Row> rows;
      for (int64_t line = 2; bytes.size() < 600'000; ++line) {
        if (random() % 50 == 0) {
          bytes += std::string(random() % 5, delimiter) + line_end;
          continue;
        }
        Row& row = rows.emplace_back(line, decltype(Row::cells){std::to_string(line)});
        bytes += *row.cells[0];
        for (int column = 1; column < 3; ++column) {
          bytes += delimiter;
          row.cells.emplace_back();
          if (random() % 10 == 0) continue;
          std::string text(random() % (random() % 500 == 0 ? 5000 : 40), 'x');
          while (random() % 40 == 0) text.insert(0, pieces[random() % pieces.size()]);
          line += std::ranges::count(text, '\n');
          bytes += as_csv_cell(text, delimiter);
          row.cells.back() = text;
        }
        bytes += line_end;
      }
      ASSERT_TRUE(read_rows(bytes) == rows) << int{delimiter} << ' ' << line_end.size();
    }
  }
}

TEST(RowStream, NamesTheLineOfABrokenRow) {
  EXPECT_FAILS(read_rows("a,b\n1,2\n\n3\n"), Invalid, "line 4: the row ends before column 'b'");
  EXPECT_FAILS(read_rows("a,b\n1,2\n3,4,5\n"), Invalid, "line 3: '5' is under no column");
  EXPECT_FAILS(read_rows("a,b\n1,2\n3,\"x\n4,y\n"), Invalid, "line 3: a quote opens");
  EXPECT_FAILS(read_rows("a,b\n1,2\n3,\"x\"y\n"), Invalid, "line 3: text follows");
}

TEST(RowStream, FindsJsonRecordsInEveryForm) {
  const auto lines = [](std::string_view bytes) {
    std::vector<int64_t> found;
    for (const Row& row : read_rows(bytes)) found.push_back(row.line);
    return found;
  };
  EXPECT_THAT(lines("{\"a\":1}\r\n \r\n{\"a\":2}"), testing::ElementsAre(1, 3));
  EXPECT_THAT(lines("{\"a\":\"}\\\"\"}\r{\"a\":2}\r"), testing::ElementsAre(1, 2));
  EXPECT_THAT(lines("{\n\"a\":1\n}\n{\"a\":[]}"), testing::ElementsAre(1, 4));
  EXPECT_THAT(lines("[\n{\"a\":1},\n{\"a\":2}\n]\n"), testing::ElementsAre(2, 3));
  EXPECT_FAILS(lines("[\n{\"a\":1},\n"), Invalid, "ends before its JSON array");
  EXPECT_FAILS(lines("{\"a\":1}\n[1]\n"), Invalid, "line 2: expected a JSON object");
}

TEST(RowStream, LimitsRowsAndColumns) {
  const std::string largest(kMaxRecordBytes - 10, 'x');
  EXPECT_EQ(read_rows("a,b\n1," + largest + "\n").at(0).cells.at(1), largest);
  EXPECT_FAILS(read_rows("a,b\n1,2\n3," + largest + std::string(20, 'x') + "\n"), Invalid,
               "line 3: the record that starts here is over the limit of 8 MB");
  EXPECT_FAILS(read_rows("{\"a\":\"" + largest + largest), Invalid, "limit of 8 MB");
  std::string header = "c";
  for (size_t column = 0; column < kMaxColumns; ++column) header += ",c" + std::to_string(column);
  EXPECT_FAILS(read_rows(header + "\n"), Invalid, "limit of 10000 columns");
}

}  // namespace
}  // namespace serac::text
