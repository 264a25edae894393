#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "commit/table_transaction.h"
#include "support/errors.h"
#include "support/tables.h"
#include "table/internals.h"

namespace serac::test {

using Lines = std::vector<std::string>;

/// Rows from JSON, with the columns of Schema::parse().
Rows rows_of(std::string_view columns, std::string_view json);
/// One line for each row, "1 a null", in the table's order.
Lines lines_of(const Table& table, const ScanOptions& options = {});
Lines sorted_lines_of(const Table& table, const ScanOptions& options = {});
/// The live entries of the current snapshot, with their metrics.
std::vector<DataFile> live_files(const Table& table, FileContent content = FileContent::Data);
/// Empty if the current snapshot has no such entry.
std::string summary_of(const Table& table, const std::string& key);

/// The table db.t, in a warehouse of its own.
class ChangingTable : public testing::Test {
 protected:
  void create(std::string_view columns, const TableOptions& options);
  Rows rows(std::string_view json) const;
  void append(std::string_view json) { table().append(rows(json)); }
  /// Loads it afresh.
  Table table() const { return catalog_.load_table("db.t"); }
  Lines lines() const { return sorted_lines_of(table()); }
  std::vector<std::string> stored_files() const {
    return files_under(table().location() + "/data");
  }

  /// Stops the catalog's clock, so many days on.
  void let_days_pass(int64_t days) const;
  void change_metadata(std::vector<TableUpdate> updates) const;
  /// As in PARTITIONED BY.
  void repartition(std::string_view fields) const;

  Warehouse warehouse_;
  Catalog catalog_ = Internals::catalog(warehouse_.catalog);
};

struct Flavour {
  int version = 2;
  bool merges_on_read = false;

  /// The version, and the mode of every command.
  Properties properties() const;
};

/// Runs for each version and each mode that it allows.
class EachFlavour : public ChangingTable, public testing::WithParamInterface<Flavour> {
 protected:
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): so that none omits its flavour
  void create(std::string_view columns, TableOptions options = {});
};

std::string name_of(const testing::TestParamInfo<Flavour>& info);

}  // namespace serac::test

#define FOR_EACH_FLAVOUR(suite)                                                                    \
  INSTANTIATE_TEST_SUITE_P(In, suite,                                                              \
                           testing::Values(Flavour{1, false}, Flavour{2, false}, Flavour{2, true}, \
                                           Flavour{3, false}, Flavour{3, true}),                   \
                           name_of)
