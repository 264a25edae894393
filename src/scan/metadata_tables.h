#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string_view>

#include "catalog/table_state.h"

// A table's metadata as tables of their own, with the columns that Java gives them.

namespace serac {

/// In lower case: "snapshots", "files", ...
std::span<const std::string_view> metadata_table_names();

/// Both throw ErrorKind::NotFound for another name.
Schema metadata_table_schema(const TableMetadata& metadata, std::string_view name);
/// Streams its rows, with the types that to_arrow() gives that schema. `columns` picks among them,
/// each at most once.
std::shared_ptr<arrow::RecordBatchReader> read_metadata_table(
    const TableState& table, const TableVersion& version, std::string_view name,
    std::stop_token stop = {}, const std::optional<std::vector<std::string>>& columns = {});

}  // namespace serac
