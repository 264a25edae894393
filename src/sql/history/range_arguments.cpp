#include "sql/history/range_arguments.h"

#include <algorithm>
#include <duckdb/catalog/catalog.hpp>

#include "base/error.h"
#include "base/text.h"
#include "changelog/snapshot_range.h"
#include "scan/snapshot_files.h"
#include "sql/call/arguments.h"
#include "sql/catalog/table_entry.h"
#include "sql/catalog/warehouse_catalog.h"
#include "sql/modify/destination.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

/// Through DuckDB's catalog, so that it is the version that the rest of the query reads.
Relation relation_named(duckdb::ClientContext& context, const duckdb::Value& text) {
  if (text.IsNull()) fail(ErrorKind::Invalid, "a table's name cannot be NULL");
  const Name name = parse_table_name(duckdb::StringValue::Get(text));
  Namespace space(name.begin(), name.end() - 1);
  if (space.size() > 1 && equals_ignoring_case(space[0], kDatabaseName)) space.erase(space.begin());
  if (space.empty()) space = current_namespace(context).value_or(Namespace());
  const auto entry =
      space.empty() ? nullptr
                    : duckdb::Catalog::GetEntry(
                          context, kDatabaseName, join(space, "."),
                          duckdb::EntryLookupInfo(duckdb::CatalogType::TABLE_ENTRY, name.back()),
                          duckdb::OnEntryNotFound::RETURN_NULL);
  if (!entry) fail(ErrorKind::NotFound, "table {} does not exist", dotted_name(name));
  const auto* table = dynamic_cast<const TableEntry*>(entry.get());
  if (table == nullptr || table->relation().is_metadata()) {
    fail(ErrorKind::Invalid, "{} is not a table, and so has no history", dotted_name(name));
  }
  return table->relation();
}

/// One end of a range. At most one member is set.
struct Bound {
  std::optional<int64_t> snapshot_id{};
  std::optional<std::string> ref{};
  std::optional<int64_t> timestamp_ms{};
};

Bound bound_of(duckdb::ClientContext& context, const TableMetadata& metadata,
               const duckdb::Value& value) {
  if (value.IsNull()) return {};
  const std::string text = value.ToString();
  const bool is_text = value.type().id() == duckdb::LogicalTypeId::VARCHAR;
  const bool is_ref = is_text && (text == kMainBranch || metadata.refs.contains(text));
  // As in VERSION AS OF, an id wins over a ref of the same name.
  if (const auto id = parse_integer(text); id && (!is_ref || metadata.find_snapshot(*id))) {
    return {.snapshot_id = id};
  }
  if (is_ref) return {.ref = text};
  // Words such as 'epoch' are timestamps to DuckDB, but far more likely to be mistyped refs.
  const bool may_be_time = !is_text || (!text.empty() && text[0] >= '0' && text[0] <= '9');
  if (const auto ms = may_be_time ? to_epoch_ms(context, value) : std::nullopt) {
    return {.timestamp_ms = ms};
  }
  if (is_text) fail(ErrorKind::NotFound, "the table has no branch or tag '{}'", text);
  fail(ErrorKind::Invalid, "{} is not a snapshot's id, a branch, a tag or a timestamp", text);
}

bool is_on_main(const TableMetadata& metadata, const SnapshotPtr& snapshot) {
  return !snapshot ||
         std::ranges::contains(metadata.snapshot_log, snapshot->id,
                               &SnapshotLogEntry::snapshot_id) ||
         std::ranges::contains(ancestors_of(metadata, metadata.current_snapshot()), snapshot);
}

bool reads_branch(const Relation& relation, const SparkSettings& settings) {
  if (relation.branch) return *relation.branch != kMainBranch;
  return !relation.is_past && branch_to_read(*relation.table.metadata, settings) != kMainBranch;
}

}  // namespace

HistoryRange range_of(duckdb::ClientContext& context, std::span<const duckdb::Value> arguments) {
  const Relation relation = relation_named(context, arguments[0]);
  HistoryRange range{.table = relation.table, .last = relation.version};
  const TableMetadata& metadata = *range.table.metadata;
  const auto bound = [&](size_t place) {
    return place < arguments.size() ? bound_of(context, metadata, arguments[place]) : Bound();
  };
  const Bound from = bound(1);
  const Bound to = bound(2);
  if (from.timestamp_ms && to.timestamp_ms && *from.timestamp_ms > *to.timestamp_ms) {
    fail(ErrorKind::Invalid, "the range ends at {}, before it starts", arguments[2].ToString());
  }

  if (to.snapshot_id) range.last = version_by_id(metadata, *to.snapshot_id);
  // A branch has a history of its own, even where main has had its head too.
  bool is_branch = reads_branch(relation, warehouse_of(context).settings);
  if (to.ref) {
    range.last = version_by_ref(metadata, *to.ref);
    is_branch = *to.ref != kMainBranch && !metadata.refs.at(*to.ref).is_tag;
  }
  if (to.timestamp_ms) {
    const SnapshotPtr last = snapshot_seen_at(range.table, range.last.snapshot,
                                              !is_branch && !relation.is_past, *to.timestamp_ms);
    range.last =
        last ? version_by_id(metadata, last->id) : TableVersion{nullptr, &metadata.schema()};
  }

  range.after = from.snapshot_id;
  SnapshotPtr start;
  if (from.ref) start = metadata.find_ref(*from.ref);
  if (from.timestamp_ms) {
    const SnapshotPtr& last = range.last.snapshot;
    start = snapshot_seen_at(range.table, last, !is_branch && is_on_main(metadata, last),
                             *from.timestamp_ms);
  }
  if (start) range.after = start->id;
  return range;
}

}  // namespace serac::sql
