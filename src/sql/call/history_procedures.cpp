#include <functional>
#include <memory>
#include <optional>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "commit/cherry_pick.h"
#include "commit/multi_table_transaction.h"
#include "commit/ref_moves.h"
#include "scan/snapshot_files.h"
#include "sql/call/procedure.h"
#include "sql/history/changelog_view.h"
#include "sql/lookup.h"
#include "sql/names.h"

namespace serac::sql {
namespace {

using MakeChange = std::function<std::unique_ptr<Change>(const TableState&)>;

duckdb::Value id_of(const SnapshotPtr& snapshot) {
  return long_value(snapshot ? std::optional(snapshot->id) : std::nullopt);
}

/// Where a branch was, and where the change took it.
struct Moved {
  duckdb::Value previous;
  duckdb::Value current;
};

Moved move_branch(Engine& engine, const Arguments& arguments, const MakeChange& make_change,
                  std::string_view branch = kMainBranch) {
  const TableId id = Lookup(engine).load_table_id(arguments.table_name());
  Moved moved;
  engine.transact([&](MultiTableTransaction& tables) {
    TableTransaction& transaction = tables.of_existing(id);
    moved.previous = id_of(transaction.table().metadata->find_ref(branch));
    transaction.add(make_change(transaction.table()));
    moved.current = id_of(transaction.table().metadata->find_ref(branch));
  });
  return moved;
}

ResultRows move_main(Engine& engine, const Arguments& arguments, const MakeChange& make_change) {
  const Moved moved = move_branch(engine, arguments, make_change);
  return {{moved.previous, moved.current}};
}

ResultRows call_rollback_to_snapshot(Engine& engine, const Arguments& arguments) {
  return move_main(engine, arguments, [&](const TableState& table) {
    return roll_back(table, *arguments.integer("snapshot_id"));
  });
}

ResultRows call_rollback_to_timestamp(Engine& engine, const Arguments& arguments) {
  return move_main(engine, arguments, [&](const TableState& table) {
    return roll_back_to_time(table, *arguments.timestamp_ms("timestamp"));
  });
}

ResultRows call_set_current_snapshot(Engine& engine, const Arguments& arguments) {
  const std::optional<int64_t> id = arguments.integer("snapshot_id");
  const std::optional<std::string> ref = arguments.text("ref");
  if (id.has_value() == ref.has_value()) {
    fail(ErrorKind::Invalid, "set_current_snapshot needs either 'snapshot_id' or 'ref'");
  }
  return move_main(engine, arguments, [&](const TableState& table) {
    if (id) return set_current_snapshot(table, *id);
    const SnapshotPtr snapshot = table.metadata->find_ref(*ref);
    if (!snapshot) fail(ErrorKind::NotFound, "the table has no branch or tag '{}'", *ref);
    return set_current_snapshot(table, snapshot->id);
  });
}

ResultRows pick(Engine& engine, const Arguments& arguments,
                const std::function<int64_t(const TableState&)>& find_source) {
  const TableId id = Lookup(engine).load_table_id(arguments.table_name());
  int64_t source = 0;
  // Inside BEGIN, the change outlives this call.
  const auto current = std::make_shared<int64_t>();
  engine.transact([&](MultiTableTransaction& tables) {
    TableTransaction& transaction = tables.of_existing(id);
    source = find_source(transaction.table());
    transaction.add(cherry_pick(transaction.table(), source, current));
  });
  return {{long_value(source), long_value(*current)}};
}

ResultRows call_cherrypick_snapshot(Engine& engine, const Arguments& arguments) {
  return pick(engine, arguments,
              [&](const TableState&) { return *arguments.integer("snapshot_id"); });
}

ResultRows call_publish_changes(Engine& engine, const Arguments& arguments) {
  return pick(engine, arguments, [&](const TableState& table) {
    return staged_snapshot(table, *arguments.text("wap_id"));
  });
}

ResultRows call_fast_forward(Engine& engine, const Arguments& arguments) {
  const std::string branch = *arguments.text("branch");
  const auto forward = [&](const TableState& table) {
    return fast_forward(table, branch, *arguments.text("to"));
  };
  const Moved moved = move_branch(engine, arguments, forward, branch);
  return {{duckdb::Value(branch), moved.previous, moved.current}};
}

ResultRows call_ancestors_of(Engine& engine, const Arguments& arguments) {
  const MetadataPtr metadata = Lookup(engine).load_table(arguments.table_name()).metadata;
  const std::optional<int64_t> id = arguments.integer("snapshot_id");
  const TableVersion last = id ? version_by_id(*metadata, *id) : current_version(*metadata);
  ResultRows rows;
  for (const SnapshotPtr& snapshot : ancestors_of(*metadata, last.snapshot)) {
    rows.push_back({id_of(snapshot), long_value(snapshot->timestamp_ms)});
  }
  return rows;
}

ResultRows call_register_table(Engine& engine, const Arguments& arguments) {
  engine.check_outside_transaction();
  const std::string file = *arguments.text("metadata_file");
  if (file.empty()) fail(ErrorKind::Invalid, "'metadata_file' of register_table cannot be empty");
  CatalogBackend& catalog = *engine.catalog();
  const TableId id = Lookup(engine).new_table_id(arguments.table_name());
  if (const std::optional<TableId> taken = resolve_table_id(catalog, id)) {
    fail(ErrorKind::AlreadyExists, "the table {} already exists", taken->to_string());
  }
  const TableState table = catalog.register_table(spelt_as_taken(catalog, id), file);
  const SnapshotPtr snapshot = table.metadata->current_snapshot();
  const auto total = [&](std::string_view key) {
    return long_value(snapshot ? parse_integer(find_property(snapshot->summary, key).value_or(""))
                               : std::nullopt);
  };
  return {{id_of(snapshot), total("total-records"), total("total-data-files")}};
}

}  // namespace

std::vector<Procedure> history_procedures() {
  using enum ParameterType;
  using Parameters = std::vector<Parameter>;
  using Result = std::vector<ResultColumn>;
  constexpr auto kText = duckdb::LogicalTypeId::VARCHAR;
  const Parameter table{"table", Text, true};
  const Result moved{{"previous_snapshot_id"}, {"current_snapshot_id"}};
  const Result picked{{"source_snapshot_id"}, {"current_snapshot_id"}};
  return {
      Procedure{"ancestors_of", Parameters{table, {"snapshot_id", Long}},
                Result{{"snapshot_id"}, {"timestamp"}}, call_ancestors_of},
      Procedure{"cherrypick_snapshot", Parameters{table, {"snapshot_id", Long, true}}, picked,
                call_cherrypick_snapshot},
      Procedure{"create_changelog_view",
                Parameters{table,
                           {"changelog_view", Text},
                           {"options", TextMap},
                           {"compute_updates", Boolean},
                           {"identifier_columns", TextList},
                           {"net_changes", Boolean}},
                Result{{"changelog_view", kText}}, call_create_changelog_view},
      Procedure{"fast_forward", Parameters{table, {"branch", Text, true}, {"to", Text, true}},
                Result{{"branch_updated", kText}, {"previous_ref"}, {"updated_ref"}},
                call_fast_forward},
      Procedure{"publish_changes", Parameters{table, {"wap_id", Text, true}}, picked,
                call_publish_changes},
      Procedure{
          "register_table", Parameters{table, {"metadata_file", Text, true}},
          Result{{"current_snapshot_id"}, {"total_records_count"}, {"total_data_files_count"}},
          call_register_table},
      Procedure{"rollback_to_snapshot", Parameters{table, {"snapshot_id", Long, true}}, moved,
                call_rollback_to_snapshot},
      Procedure{"rollback_to_timestamp", Parameters{table, {"timestamp", Timestamp, true}}, moved,
                call_rollback_to_timestamp},
      Procedure{"set_current_snapshot", Parameters{table, {"snapshot_id", Long}, {"ref", Text}},
                moved, call_set_current_snapshot},
  };
}

}  // namespace serac::sql
