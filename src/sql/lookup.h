#pragma once

#include <optional>
#include <vector>

#include "sql/engine.h"
#include "sql/syntax/statement.h"

namespace serac::sql {

/// Finds what the names in Iceberg's statements stand for, given the session's USE and its
/// transaction.
class Lookup {
 public:
  explicit Lookup(Engine& engine) : engine_(engine), catalog_(*engine.catalog()) {}

  bool belongs_to_duckdb(const Name& name, NameUse use) const;
  /// A qualified table name as DuckDB finds it: nested namespaces, or a table with its namespace
  /// before a metadata table, become one schema.
  Name duckdb_name(const Name& name) const;

  /// As written, less the warehouse's own name.
  Namespace namespace_path(const Name& name) const;
  std::optional<Namespace> find_namespace(const Name& name) const;
  Namespace load_namespace(const Name& name) const;
  /// The one chosen by USE, if it exists.
  std::optional<Namespace> current() const;

  /// Outside BEGIN these two also find a damaged table, so that it can still be dropped.
  std::optional<TableId> find_table_id(const Name& name) const;
  TableId load_table_id(const Name& name) const;
  TableState load_table(const Name& name) const;
  std::vector<TableId> list_tables(const Namespace& space) const;
  /// In a namespace that exists. Inside BEGIN, where the catalog does not list every table,
  /// a table that has the name in another letter case gives its own.
  TableId new_table_id(const Name& name) const;
  /// The name that a table or view gets, which stays in its namespace unless another is given.
  /// Throws if another has it, in any letter case.
  TableId renamed_id(const TableId& id, const Name& new_name) const;

  std::optional<TableId> find_view_id(const Name& name) const;
  TableId load_view_id(const Name& name) const;

 private:
  [[noreturn]] void fail_no_table(const Name& name) const;
  TableId table_id(const Name& name) const;

  Engine& engine_;
  CatalogBackend& catalog_;
};

}  // namespace serac::sql
