#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sql/materialized/definition.h"
#include "sql/materialized/inputs.h"

namespace serac::sql {

/// It is a property, as snapshots expire. It names the result's snapshot, and so shows when the
/// rows are no longer those that it describes.
inline constexpr const char* kRecordProperty = "serac.materialized-view.state";

/// What a result was computed from.
struct Record {
  struct Table {
    std::string name;
    std::string uuid;
    std::optional<int64_t> snapshot_id;
    std::string column_digest;
  };

  std::string definition_digest;
  std::vector<Table> sources{};
  Properties views{};
  std::optional<int64_t> result_snapshot_id{};
  /// See field_ids_of().
  std::string result_field_ids{};
  /// JSON, if they are kept: see grouping.h.
  std::string tallies{};

  static Record of(const Definition& definition, const Inputs& inputs);
  /// Nothing if it is missing or damaged.
  static std::optional<Record> read(const TableMetadata& result);
  /// Notes the snapshot and the columns that hold the rows.
  void describe(const TableMetadata& result);
  std::string to_json() const;
};

std::optional<int64_t> id_of(const SnapshotPtr& snapshot);

/// At every depth. They show a column that was dropped and added again, which loses its values
/// without a snapshot.
std::string field_ids_of(const TableMetadata& result);

/// Whether `last` is the given snapshot, or is known to follow from it by compactions alone.
bool has_rows_of(const TableMetadata& metadata, const SnapshotPtr& last, std::optional<int64_t> id);

struct Staleness {
  enum class Kind : uint8_t {
    Fresh,
    /// The sources have other rows, and all else is as recorded.
    Behind,
    /// The result is no base for an incremental refresh.
    Invalid,
    Unknown,
  };
  Kind kind = Kind::Fresh;
  std::string reason{};
};

Staleness compare_with_record(const TableMetadata& result, const Definition& definition,
                              const Inputs& inputs);

/// Whether the table's columns are those that the query would give it.
bool has_columns(const TableMetadata& result, const Columns& columns);

}  // namespace serac::sql
