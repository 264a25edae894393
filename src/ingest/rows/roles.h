#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ingest/rows/row_plan.h"
#include "serac/error.h"
#include "spec/table_metadata.h"

// Finding the columns that a job's options name.

namespace serac::ingestion {

/// The ordering column of a table that ingest has created with one.
inline constexpr const char* kOrderedBy = "serac.primary-key.order-by";

/// The id in `schema` of the field that has this one in `other`, by its name.
int32_t id_of_same_column(const Schema& schema, const Schema& other, int32_t id);

/// A column that an option names is neither in the table nor in the records.
struct MissingColumn : Error {
  explicit MissingColumn(const std::string& message) : Error(ErrorKind::Invalid, message) {}
};

/// Nothing while a column is missing, unless that is to throw MissingColumn.
std::optional<Roles> find_roles(const IngestOptions& options, const Schema& schema,
                                std::span<const std::string> key, bool throws);
/// `table` is null if it does not exist.
std::vector<int32_t> partitioned_by_hour(const IngestOptions& options, const Schema& schema,
                                         const TableMetadata* table);

/// Throws if the table records another key, or an order that the options lack.
void check_key_agrees(const IngestOptions& options, const TableMetadata& table);

/// Beside the column of --whole-record: the table's columns, and those that options name.
std::vector<Field> other_columns(const IngestOptions& options, std::span<const std::string> key,
                                 const TableMetadata* table);

}  // namespace serac::ingestion
