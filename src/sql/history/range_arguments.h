#pragma once

#include <cstdint>
#include <duckdb/common/types/value.hpp>
#include <optional>
#include <span>

#include "catalog/table_state.h"

namespace duckdb {
class ClientContext;
}

namespace serac::sql {

/// A stretch of a table's history, as the session's transaction sees it.
struct HistoryRange {
  TableState table;
  /// Nothing for the table's start.
  std::optional<int64_t> after{};
  TableVersion last{};
};

/// From a table's name and then, each optional, where to start after and where to end: a snapshot's
/// id, a branch, a tag or a time.
HistoryRange range_of(duckdb::ClientContext& context, std::span<const duckdb::Value> arguments);

}  // namespace serac::sql
