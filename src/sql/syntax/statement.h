#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "serac/catalog.h"
#include "sql/syntax/alter_statement.h"
#include "sql/syntax/script.h"
#include "sql/syntax/view_statement.h"

// Iceberg's own statements, in the spelling of its Spark extensions.

namespace serac::sql {

struct CreateNamespace {
  Name name;
  bool if_not_exists = false;
  Properties properties{};
};

struct AlterNamespace {
  Name name;
  Properties set{};
  std::vector<std::string> unset{};
};

struct DropNamespace {
  Name name;
  bool if_exists = false;
  bool cascade = false;
};

struct UseNamespace {
  Name name;
};

struct CreateTable {
  enum class Mode : uint8_t { Create, CreateIfMissing, CreateOrReplace, Replace };
  Name name;
  Mode mode = Mode::Create;
  /// Either columns or a query.
  Schema schema{};
  std::string query{};
  TableOptions options{};
};

struct DropTable {
  Name name;
  bool if_exists = false;
  bool purge = false;
};

struct CreateMaterializedView {
  Name name;
  bool or_replace = false;
  bool if_not_exists = false;
  std::string query{};
  TableOptions options{};
};

struct RefreshMaterializedView {
  Name name;
  bool is_full = false;
};

struct DropMaterializedView {
  Name name;
  bool if_exists = false;
  bool purge = false;
};

struct ShowNamespaces {
  Name parent{};
  std::optional<std::string> pattern{};
};

struct ShowTables {
  Name space{};
  std::optional<std::string> pattern{};
};

struct ShowViews {
  Name space{};
  std::optional<std::string> pattern{};
};

struct ShowMaterializedViews {
  Name space{};
  std::optional<std::string> pattern{};
};

struct ShowProperties {
  Name name;
  std::optional<std::string> key{};
};

struct ShowCreateTable {
  Name name;
};

struct DescribeTable {
  Name name;
  bool extended = false;
};

struct DescribeNamespace {
  Name name;
};

using Statement =
    std::variant<CreateNamespace, AlterNamespace, DropNamespace, UseNamespace, CreateTable,
                 DropTable, AlterTable, CreateView, DropView, AlterView, CreateMaterializedView,
                 RefreshMaterializedView, DropMaterializedView, ShowNamespaces, ShowTables,
                 ShowViews, ShowMaterializedViews, ShowProperties, ShowCreateTable, DescribeTable,
                 DescribeNamespace>;

/// What a statement takes a name for.
enum class NameUse : uint8_t { Namespace, New, Table, Relation };

/// Whether the name is of something that DuckDB keeps, such as a temporary table. A Relation may
/// be anything that can be queried, so it is DuckDB's unless it is an Iceberg table or view.
using BelongsToDuckDb = std::function<bool(const Name& name, NameUse use)>;

/// Nothing for a statement that is DuckDB's to run.
std::optional<Statement> parse_statement(const StatementText& statement,
                                         const BelongsToDuckDb& belongs_to_duckdb);

}  // namespace serac::sql
