#pragma once

#include <duckdb/common/table_column.hpp>
#include <duckdb/function/function.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scan/scan_summary.h"
#include "scan/table_reader.h"

namespace duckdb {
class TableCatalogEntry;
}

namespace serac::sql {

struct Warehouse;

/// One version of a table or of one of its metadata tables: what a name in FROM stands for.
struct Relation {
  TableState table;
  TableVersion version;
  /// Both are set only for a metadata table.
  std::string metadata_table{};
  std::shared_ptr<const Schema> metadata_schema{};
  /// As in db.t.branch_NAME.
  std::optional<std::string> branch{};
  /// Whether a tag, a snapshot's id or a time chose the version.
  bool is_past = false;

  bool is_metadata() const { return metadata_schema != nullptr; }
  const Schema& schema() const { return is_metadata() ? *metadata_schema : *version.schema; }
  std::string name() const;
  /// Those of metadata_columns(), and none for a metadata table.
  std::vector<Field> metadata_fields() const;
  /// Their names. One that a column of the table has taken gets a suffix, as in duckdb_names().
  std::vector<std::string> metadata_names() const;
  /// The same columns for DuckDB, numbered from VIRTUAL_COLUMN_START.
  duckdb::virtual_column_map_t virtual_columns() const;
};

/// The version that AT (unit => value) names, where the unit is VERSION or TIMESTAMP.
TableVersion version_at(duckdb::ClientContext& context, const TableMetadata& metadata,
                        std::string_view unit, const duckdb::Value& value);

/// A scan in a plan.
struct ScanData : duckdb::FunctionData {
  ScanData(Warehouse& owner, Relation scanned, duckdb::TableCatalogEntry* catalog_entry)
      : warehouse(&owner), relation(std::move(scanned)), entry(catalog_entry) {}

  duckdb::unique_ptr<FunctionData> Copy() const override;
  bool Equals(const FunctionData& other) const override;
  /// A prepared statement must see later commits.
  bool SupportStatementCache() const override { return false; }

  ScanSource source() const;
  /// Whether it reads the version that the statement deletes, updates or merges.
  bool reads_target() const;

  Warehouse* warehouse;
  Relation relation;
  /// Null for iceberg_scan().
  duckdb::TableCatalogEntry* entry;
  Expr filter{};
  /// The filter, for EXPLAIN.
  std::vector<std::string> filter_texts{};
  /// Set where statistics repay planning the scan twice: the fields that they are wanted for.
  std::optional<std::vector<int32_t>> summarized_fields{};
  mutable std::optional<ScanSummary> summary{};
  /// From the table's statistics file, by field id.
  mutable std::optional<std::map<int32_t, int64_t>> distinct_counts{};
  /// Of the second largest table in the query.
  std::optional<int64_t> rows_of_partner{};
  /// Whether it is part of a query with a correlated subquery.
  bool is_correlated = false;
  /// Joins fill these before the scan starts.
  std::vector<WantedKeys> wanted_keys{};
};

}  // namespace serac::sql
