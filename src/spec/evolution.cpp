#include "spec/evolution.h"

#include <algorithm>
#include <map>
#include <string>

#include "base/error.h"
#include "base/text.h"
#include "spec/draft.h"
#include "spec/name_mapping.h"

namespace serac {
namespace {

/// By id.
using Names = std::map<int32_t, std::string>;

Names full_names(const Schema& schema) {
  Names names;
  for_each_field(schema.fields, [&](std::span<const Field* const> path) {
    names[path.back()->id] = full_name(path);
  });
  return names;
}

/// Java's other names, which leave out "element" and "value" before a struct's member.
Names short_names(const Schema& schema) {
  Names names;
  for_each_field(schema.fields, [&](std::span<const Field* const> path) {
    std::vector<const Field*> kept{path.front()};
    for (size_t i = 1; i < path.size(); ++i) {
      const Type& parent = path[i - 1]->type;
      const bool is_implied = parent.id != TypeId::Struct && path[i] == &parent.fields.back() &&
                              path[i]->type.id == TypeId::Struct && i + 1 < path.size();
      if (!is_implied) kept.push_back(path[i]);
    }
    names[path.back()->id] = full_name(kept);
  });
  return names;
}

/// Java cannot load a table where a field of any spec has the name of a column other than its
/// source, as long as that source exists.
void check_partition_names(const Draft& draft) {
  Names old_names = full_names(draft.base.schema());
  const Names names = full_names(draft.schema);
  for (const auto& [id, name] : names) {
    if (old_names[id] == name) continue;
    for (const PartitionSpec* spec : draft.all_specs()) {
      for (const PartitionField& field : spec->fields) {
        const Transform::Kind kind = field.transform.kind;
        const bool may_share =
            field.source_id == id && (spec != &draft.spec || kind == Transform::Kind::Identity ||
                                      kind == Transform::Kind::Void);
        if (may_share || !names.contains(field.source_id) ||
            !equals_ignoring_case(field.name, name)) {
          continue;
        }
        fail(ErrorKind::Invalid, "{} is the name of a partition field{}; choose another", name,
             spec == &draft.spec ? "" : " that the table once had");
      }
    }
  }
}

/// Properties such as write.metadata.metrics.column.NAME follow their column, or go with it.
Properties follow_columns(const Properties& properties, const Schema& before, const Schema& after) {
  std::map<std::string, std::string, std::less<>> new_names;  // empty for a dropped column
  for (const auto names_of : {full_names, short_names}) {
    Names names = names_of(after);
    for (const auto& [id, name] : names_of(before)) new_names.try_emplace(name, names[id]);
  }
  constexpr std::string_view kMark = ".column.";
  Properties followed;
  for (const auto& [key, value] : properties) {
    const size_t mark = key.starts_with("write.") ? key.find(kMark) : std::string::npos;
    const size_t start = mark + kMark.size();
    const auto column =
        mark == std::string::npos ? new_names.end() : new_names.find(key.substr(start));
    if (column == new_names.end()) {
      followed.try_emplace(key, value);
    } else if (!column->second.empty()) {
      followed[key.substr(0, start) + column->second] = value;
    }
  }
  return followed;
}

void add_property_updates(const Draft& draft, std::vector<TableUpdate>& updates) {
  const Properties& before = draft.base.properties;
  Properties after = follow_columns(before, draft.base.schema(), draft.schema);
  if (const std::optional<NameMapping> mapping = name_mapping_of(before)) {
    const NameMapping extended = extend_mapping(*mapping, draft.base.schema(), draft.schema);
    if (extended != *mapping) after[std::string(kNameMappingProperty)] = mapping_to_json(extended);
  }
  update::RemoveProperties remove;
  for (const auto& [key, value] : before) {
    const auto kept = after.find(key);
    if (kept == after.end()) {
      remove.keys.push_back(key);
    } else if (kept->second == value) {
      after.erase(kept);
    }
  }
  if (!remove.keys.empty()) updates.emplace_back(std::move(remove));
  if (!after.empty()) updates.emplace_back(update::SetProperties{std::move(after)});
}

}  // namespace

std::vector<TableUpdate> evolve(const TableMetadata& base, std::span<const Alteration> alterations,
                                const TableMetadata& seen) {
  Draft draft{.base = base, .seen = seen};
  for (const Alteration& alteration : alterations) {
    std::visit([&](const auto& change) { alter(draft, change); }, alteration);
  }
  std::vector<TableUpdate> updates;
  if (draft.schema != base.schema()) {
    validate_schema(draft.schema, base.format_version);
    check_partition_names(draft);
    updates.emplace_back(update::AddSchema{draft.schema});
    updates.emplace_back(update::SetCurrentSchema{});
    add_property_updates(draft, updates);
  }
  if (draft.spec.fields != base.spec().fields) {
    updates.emplace_back(update::AddSpec{draft.spec});
    updates.emplace_back(update::SetDefaultSpec{});
  }
  if (draft.order.fields != base.sort_order().fields) {
    updates.emplace_back(update::AddSortOrder{draft.order});
    updates.emplace_back(update::SetDefaultSortOrder{});
  }
  if (auto update = z_order_update(base.properties, draft.z_order)) {
    updates.push_back(std::move(*update));
  }
  return updates;
}

std::optional<std::string> newly_required_column(const Schema& then, const Schema& now) {
  std::optional<std::string> name;
  for_each_field(now.fields, [&](std::span<const Field* const> path) {
    const Field& field = *path.back();
    if (name || !field.required) return;
    if (path.size() > 1 && find_field(then.fields, path[path.size() - 2]->id) == nullptr) return;
    const Field* old = find_field(then.fields, field.id);
    if (old != nullptr ? !old->required : !field.initial_default) name = full_name(path);
  });
  return name;
}

}  // namespace serac
