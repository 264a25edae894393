#include "base/error.h"
#include "base/overloaded.h"
#include "base/text.h"
#include "spec/table_update.h"

namespace serac {
namespace {

std::optional<int64_t> snapshot_at(const TableMetadata& metadata, std::string_view ref) {
  const auto found = metadata.refs.find(ref);
  if (found == metadata.refs.end()) return std::nullopt;
  return found->second.snapshot_id;
}

void check_unchanged(bool unchanged, std::string_view what) {
  if (!unchanged) fail(ErrorKind::Conflict, "another writer changed the table's {}", what);
}

}  // namespace

std::vector<TableRequirement> requirements_for(const TableMetadata* base,
                                               std::span<const TableUpdate> updates) {
  if (base == nullptr) return {require::Absent{}};
  std::vector<TableRequirement> needs{require::Uuid{base->uuid}};
  const auto need_ref = [&](const std::string& name) {
    needs.emplace_back(require::RefAt{name, snapshot_at(*base, name)});
  };
  const auto need_all_refs = [&] {
    for (const auto& [name, ref] : base->refs) need_ref(name);
  };
  const auto need_schema = [&] {
    needs.emplace_back(require::CurrentSchemaId{base->current_schema_id});
  };
  const Overloaded add{
      [&](const update::SetRef& update) { need_ref(update.name); },
      [&](const update::RemoveRef& update) { need_ref(update.name); },
      [&](const update::RemoveSnapshots&) { need_all_refs(); },
      [&](const update::RemoveSchemas&) {
        need_schema();
        need_all_refs();
      },
      [&](const update::RemoveSpecs&) {
        needs.emplace_back(require::DefaultSpecId{base->default_spec_id});
        need_all_refs();
      },
      [&](const update::AddSchema&) {
        needs.emplace_back(require::LastColumnId{base->last_column_id});
      },
      [&](const update::SetCurrentSchema&) { need_schema(); },
      [&](const update::AddSpec&) {
        needs.emplace_back(require::LastPartitionId{base->last_partition_id});
      },
      [&](const update::SetDefaultSpec&) {
        need_schema();
        needs.emplace_back(require::DefaultSpecId{base->default_spec_id});
      },
      [&](const update::SetDefaultSortOrder&) {
        need_schema();
        needs.emplace_back(require::DefaultSortOrderId{base->default_sort_order_id});
      },
      [&](const update::SetProperties& update) {
        // It can only be turned on while the table has no rows.
        if (update.values.contains("encryption.key-id")) need_ref(std::string(kMainBranch));
      },
      [](const auto&) {}};
  for (const TableUpdate& update : updates) std::visit(add, update);
  return needs;
}

void check_requirements(const TableMetadata* base, std::span<const TableRequirement> requirements) {
  const Overloaded check{
      [](const require::Absent&) { fail(ErrorKind::Conflict, "another writer created the table"); },
      [&](const require::Uuid& need) {
        if (!equals_ignoring_case(base->uuid, need.uuid))
          fail(ErrorKind::Conflict, "another table has taken its name");
      },
      [&](const require::RefAt& need) {
        const auto found = snapshot_at(*base, need.name);
        if (found == need.snapshot_id) return;
        if (!found) fail(ErrorKind::Conflict, "another writer removed '{}'", need.name);
        fail(ErrorKind::Conflict, "another writer moved '{}' to snapshot {}", need.name, *found);
      },
      [&](const require::LastColumnId& need) {
        check_unchanged(base->last_column_id == need.id, "schema");
      },
      [&](const require::CurrentSchemaId& need) {
        check_unchanged(base->current_schema_id == need.id, "schema");
      },
      [&](const require::LastPartitionId& need) {
        check_unchanged(base->last_partition_id == need.id, "partitioning");
      },
      [&](const require::DefaultSpecId& need) {
        check_unchanged(base->default_spec_id == need.id, "partitioning");
      },
      [&](const require::DefaultSortOrderId& need) {
        check_unchanged(base->default_sort_order_id == need.id, "sort order");
      }};
  for (const TableRequirement& requirement : requirements) {
    if (base != nullptr) {
      std::visit(check, requirement);
    } else if (!std::holds_alternative<require::Absent>(requirement)) {
      fail(ErrorKind::Conflict, "another writer dropped the table");
    }
  }
}

}  // namespace serac
