#pragma once

#include <optional>
#include <string>

#include "sql/engine.h"
#include "sql/syntax/statement.h"

namespace serac::sql {

/// Each is a change in the session's transaction, and returns what it did.
std::string create_materialized_view(Engine& engine, const CreateMaterializedView& create);
std::string refresh_materialized_view(Engine& engine, const RefreshMaterializedView& refresh);
/// This one commits at once.
std::string drop_materialized_view(Engine& engine, const DropMaterializedView& drop);

struct ViewStatus {
  /// Nothing if it depends on something that Serac cannot watch.
  std::optional<bool> is_stale;
  std::string reason{};
};

/// Nothing for a table that is not a materialized view. Reads only metadata.
std::optional<ViewStatus> materialized_view_status(Engine& engine, const TableState& table);

}  // namespace serac::sql
