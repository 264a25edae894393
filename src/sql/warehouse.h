#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "catalog/catalog_backend.h"
#include "scan/scan_plan.h"
#include "sql/modify/destination.h"
#include "sql/session_tables.h"
#include "sql/settings.h"

namespace duckdb {
class ClientContext;
}

namespace serac::sql {

/// The name of the warehouse among DuckDB's databases.
inline constexpr const char* kDatabaseName = "serac";
/// A schema that holds only Warehouse::staged. No namespace can have this name.
inline constexpr const char* kStagedSchema = ".staged";

/// What an engine shares with the catalog, scans and inserts that its DuckDB calls.
struct Warehouse {
  struct Scanned {
    std::string table;
    std::shared_ptr<ScanCounters> counters;
    bool from_metadata = false;
  };

  /// What lasts for one statement.
  struct Statement {
    /// These two are set when it is bound. The first is what a DELETE, UPDATE or MERGE changes.
    std::optional<Relation> target{};
    std::optional<Overwrite> overwrite{};
    std::optional<Written> written{};
    std::vector<Scanned> scans{};
    /// DuckDB copies and compares plans by serialising them. A scan's form is its place here.
    std::vector<std::shared_ptr<const ScanData>> serialized_scans{};
  };

  std::shared_ptr<CatalogBackend> catalog;
  SessionTables tables{catalog};
  SparkSettings settings{};
  std::stop_token stop{};
  /// A file that the user's statement has read, and that may give other rows or none a second time.
  std::string single_use_input{};
  /// The target of Engine::write(), while that runs.
  TableTransaction* staged = nullptr;
  WriteTarget staged_target{};
  Statement statement{};
  /// Guards statement.scans, which any thread may add to.
  std::mutex scans_mutex{};

  void record(Scanned scan) {
    const std::lock_guard lock(scans_mutex);
    statement.scans.push_back(std::move(scan));
  }
};

Warehouse& warehouse_of(duckdb::ClientContext& context);

}  // namespace serac::sql
