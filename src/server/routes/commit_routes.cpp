#include <algorithm>
#include <format>
#include <set>

#include "base/overloaded.h"
#include "base/properties.h"
#include "base/text.h"
#include "catalog/rest/rest_session.h"
#include "server/routes/names.h"
#include "server/routes/places.h"
#include "server/routes/table_replies.h"
#include "server/routes/update_checks.h"
#include "spec/metadata_json.h"
#include "spec/schema_json.h"
#include "spec/update_json.h"

namespace serac::server {
namespace {

/// Only another server, or a writer that goes to the database itself, makes one lose.
constexpr int kMaxCommitAttempts = 20;

template <typename Variant, typename Alternative>
bool has_any(const std::vector<Variant>& items, std::type_identity<Alternative> /*kind*/) {
  return std::ranges::any_of(
      items, [](const Variant& item) { return std::holds_alternative<Alternative>(item); });
}

bool creates(const TableCommit& commit) {
  return has_any(commit.requirements, std::type_identity<require::Absent>());
}

/// In Java's words, as in names.h.
std::string_view failure_of(const TableRequirement& requirement) {
  const Overloaded words{
      [](const require::Absent&) { return "table already exists"; },
      [](const require::Uuid&) { return "UUID does not match"; },
      [](const require::RefAt&) { return "branch or tag has changed"; },
      [](const require::LastColumnId&) { return "last assigned field id changed"; },
      [](const require::CurrentSchemaId&) { return "current schema changed"; },
      [](const require::LastPartitionId&) { return "last assigned partition id changed"; },
      [](const require::DefaultSpecId&) { return "default partition spec changed"; },
      [](const require::DefaultSortOrderId&) { return "default sort order changed"; }};
  return std::visit(words, requirement);
}

void require_all(const TableCommit& commit, const TableMetadata* base) {
  for (const TableRequirement& requirement : commit.requirements) {
    try {
      check_requirements(base, {&requirement, 1});
    } catch (const Error& error) {
      throw Refusal(409, "CommitFailedException",
                    std::format("Requirement failed: {}: {}: {}", failure_of(requirement),
                                plain_name(commit.id), error.what()));
    }
  }
}

/// Checks the commit against the table as it is now, and ties it to that version.
void bind_to_current(Exchange& exchange, TableCommit& commit) {
  if (creates(commit)) {
    const std::optional<TableState> existing = exchange.catalog.find_table(commit.id);
    require_all(commit, existing ? existing->metadata.get() : nullptr);
    require_free_name(exchange, commit.id, EntryKind::Table);
    check_fits(commit, nullptr);
    return require_places(exchange, commit, nullptr);
  }
  const TableState table = require_table(exchange, commit.id);
  require_all(commit, table.metadata.get());
  check_fits(commit, table.metadata.get());
  require_places(exchange, commit, table.metadata.get());
  commit.base_location = table.metadata_location;
  commit.base = table.metadata;
}

std::vector<TableState> commit_all(Exchange& exchange, std::vector<TableCommit> commits) {
  // In one order for all, so that two transactions never wait for each other.
  std::set<TableId> ids;
  for (const TableCommit& commit : commits) {
    if (!ids.insert(commit.id).second)
      refuse_as_bad(std::format("the transaction changes {} twice", plain_name(commit.id)));
  }
  std::vector<std::shared_ptr<void>> turns;
  for (const TableId& id : ids) turns.push_back(exchange.catalog.take_turn(id, {}));
  std::exception_ptr conflict;
  for (int attempt = 0; attempt < kMaxCommitAttempts; ++attempt) {
    bool has_moved = false;
    for (TableCommit& commit : commits) {
      const std::string before = commit.base_location;
      bind_to_current(exchange, commit);
      has_moved |= before != commit.base_location;
    }
    if (conflict && !has_moved) break;
    try {
      return exchange.catalog.commit(commits);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Conflict && error.kind() != ErrorKind::AlreadyExists) throw;
      conflict = std::current_exception();
    }
  }
  std::rethrow_exception(conflict);
}

TableCommit commit_from(Exchange& exchange, TableId id, const Json& json) {
  TableCommit commit{std::move(id)};
  for (const Json& item : json["requirements"].items())
    commit.requirements.push_back(requirement_from_json(item));
  for (const Json& item : json["updates"].items()) {
    commit.updates.push_back(checked_update(item, exchange.runtime().now_ms()));
  }
  if (!creates(commit)) return commit;
  // Those that the client sends come later, and win.
  commit.updates.insert(commit.updates.begin(), update::AssignUuid{exchange.runtime().new_uuid()});
  if (!has_any(commit.updates, std::type_identity<update::SetLocation>())) {
    commit.updates.emplace_back(update::SetLocation{new_location(exchange, commit.id)});
  }
  return commit;
}

/// The schema, spec and order of a request, numbered afresh.
void add_layout(const Json& json, int64_t version, std::vector<TableUpdate>& updates) {
  const Schema given = schema_from_json(json["schema"]);
  for_each_field(given.fields, [&](auto path) {
    if (version >= 3 || path.back()->type.id != TypeId::Variant) return;
    refuse_as_bad(full_name(path) + ": variant is not supported until v3; set format-version to 3");
  });
  int32_t last_id = 0;
  const Schema fresh = with_fresh_ids(given, last_id);
  std::vector<int32_t> fresh_ids;
  for_each_field(fresh.fields, [&](auto path) { fresh_ids.push_back(path.back()->id); });
  std::multimap<int32_t, int32_t> renumbered;
  for_each_field(given.fields, [&](auto path) {
    renumbered.emplace(path.back()->id, fresh_ids[renumbered.size()]);
  });
  const auto renumber = [&](auto& field) {
    if (renumbered.count(field.source_id) != 1 || !field.source_ids.empty()) {
      refuse_as_bad(std::format(
          "the source of a partition or sort field must be one column of the schema, unlike {}",
          field.source_id));
    }
    field.source_id = renumbered.find(field.source_id)->second;
  };
  PartitionSpec spec;
  if (const auto asked = json.find("partition-spec")) spec = spec_from_json(0, (*asked)["fields"]);
  for (int32_t id = kFirstPartitionFieldId; PartitionField& field : spec.fields) {
    renumber(field);
    field.field_id = id++;
  }
  SortOrder order = json.find("write-order").transform(sort_order_from_json).value_or(SortOrder());
  std::ranges::for_each(order.fields, renumber);
  updates.insert(updates.end(), {update::AddSchema{fresh}, update::SetCurrentSchema{},
                                 update::AddSpec{spec}, update::SetDefaultSpec{},
                                 update::AddSortOrder{order}, update::SetDefaultSortOrder{}});
}

Reply create_table(Exchange& exchange) {
  const Json json = exchange.json();
  TableCommit commit{id_in_body(exchange)};
  commit.requirements.emplace_back(require::Absent{});
  require_free_name(exchange, commit.id, EntryKind::Table);
  Properties properties = json.properties_at("properties");
  const int64_t version = integer_property(properties, "format-version", kDefaultFormatVersion, 1);
  properties.erase("format-version");
  properties.try_emplace("write.parquet.compression-codec", "zstd");
  const std::string location(without_trailing_slashes(json.string_at("location")));
  commit.updates = {
      update::AssignUuid{exchange.runtime().new_uuid()},
      update::UpgradeFormatVersion{static_cast<int>(std::min<int64_t>(version, INT32_MAX))},
      update::SetLocation{location.empty() ? new_location(exchange, commit.id) : location},
      update::SetProperties{std::move(properties)}};
  add_layout(json, version, commit.updates);
  check_fits(commit, nullptr);
  require_places(exchange, commit, nullptr);
  if (const auto staged = json.find("stage-create"); staged && staged->as_bool()) {
    return table_reply({.metadata = std::make_shared<const TableMetadata>(apply_updates(
                            nullptr, "", commit.updates, exchange.runtime().now_ms()))});
  }
  try {
    return table_reply(exchange.catalog.commit({&commit, 1})[0]);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::CommitUnknown && error.kind() != ErrorKind::Io)
      require_free_name(exchange, commit.id, EntryKind::Table);
    throw;
  }
}

Reply update_table(Exchange& exchange) {
  if (const auto named = exchange.json().find("identifier");
      named && rest::table_id_from_json(*named) != exchange.id) {
    refuse_as_bad("the body's identifier is not the table of the path");
  }
  std::vector<TableCommit> commits;
  commits.push_back(commit_from(exchange, exchange.id, exchange.json()));
  return table_reply(commit_all(exchange, std::move(commits))[0]);
}

Reply commit_transaction(Exchange& exchange) {
  std::vector<TableCommit> commits;
  for (const Json& change : exchange.json()["table-changes"].items()) {
    const TableId id = rest::table_id_from_json(change["identifier"]);
    // A table that is only checked was only read.
    change["updates"].items().empty() ? exchange.require_read(id.space)
                                      : exchange.require_write(id.space);
    if (creates(commits.emplace_back(commit_from(exchange, id, change)))) {
      exchange.require_write(id.space);
    }
  }
  if (commits.empty()) refuse_as_bad("table-changes is empty");
  commit_all(exchange, std::move(commits));
  return {};
}

}  // namespace

std::span<const Route> commit_routes() {
  static constexpr std::array kRoutes{
      Route{rest::kUpdateTable, "updateTable", Need::Write, update_table,
            [](Exchange& exchange) { return table_reply(require_table(exchange, exchange.id)); }},
      Route{rest::kCreateTable, "createTable", Need::Write, create_table,
            [](Exchange& exchange) {
              return table_reply(require_table(exchange, id_in_body(exchange)));
            }},
      Route{rest::kCommitTransaction, "commitTransaction", Need::Own, commit_transaction}};
  return kRoutes;
}

}  // namespace serac::server
