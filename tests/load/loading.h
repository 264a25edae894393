#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "serac/load.h"
#include "support/errors.h"
#include "support/folders.h"

namespace serac::test {

/// A session on an empty warehouse, and a folder for the files to load into db.t.
class Loading : public testing::Test {
 protected:
  std::string file(const std::string& name, std::string_view bytes) {
    overwrite_file(folder / name, bytes);
    return folder / name;
  }

  LoadResult load_files(std::vector<std::string> files, LoadOptions options = {}) {
    options.files = std::move(files);
    if (options.into.empty()) options.into = "db.t";
    return load(session, options);
  }

  /// From a file named "in".
  LoadResult load_text(std::string_view bytes, LoadOptions options = {}) {
    return load_files({file("in", bytes)}, std::move(options));
  }

  /// The rows as CSV, under their header.
  std::string sql(std::string_view statements) {
    std::ostringstream out;
    session.run(statements, out, OutputFormat::Csv);
    return out.str();
  }

  void create(const std::string& columns) {
    sql("CREATE NAMESPACE db; CREATE TABLE db.t (" + columns +
        ") TBLPROPERTIES ('format-version' = '3')");
  }

  /// "id long, name string"
  std::string columns(std::string_view table = "db.t") const {
    std::string text;
    for (const Field& field : catalog.load_table(table).schema().fields) {
      text += (text.empty() ? "" : ", ") + field.name + " " + field.type.to_string();
    }
    return text;
  }

  size_t snapshots() const { return catalog.load_table("db.t").snapshots().size(); }

  /// Those of tables: not the catalog's own.
  size_t table_files() const {
    size_t count = 0;
    std::error_code missing;
    using Entries = std::filesystem::recursive_directory_iterator;
    for (const auto& entry : Entries(folder / "warehouse/db", missing)) {
      count += entry.is_regular_file() ? 1 : 0;
    }
    return count;
  }

  void expect_nothing_left() const {
    EXPECT_FALSE(catalog.has_namespace("db"));
    EXPECT_EQ(table_files(), 0U);
  }

  TempFolder folder;
  std::vector<std::string> notices;
  std::function<void()> on_progress = [] {};
  Catalog catalog = Catalog::open(folder / "warehouse");
  Session session{catalog,
                  {.notice = [this](std::string_view text) { notices.emplace_back(text); },
                   .progress = [this](double) { on_progress(); }}};
};

/// More rows than a load looks at before it starts writing.
inline constexpr int kManyRows = 30'000;

/// A header, kManyRows times one row, and a last row, which is on line 30002.
inline std::string with_late_row(std::string_view header, std::string_view row,
                                 std::string_view last) {
  std::string bytes = std::string(header) + '\n';
  for (int count = 0; count < kManyRows; ++count) bytes.append(row).append("\n");
  return bytes.append(last).append("\n");
}

}  // namespace serac::test
