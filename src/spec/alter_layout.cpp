#include <algorithm>
#include <format>
#include <optional>

#include "base/error.h"
#include "base/lexer.h"
#include "base/text.h"
#include "spec/draft.h"
#include "spec/layout_text.h"

namespace serac {
namespace {

using Kind = Transform::Kind;

bool is_void(const PartitionField& field) { return field.transform.kind == Kind::Void; }

void check_is_known(const PartitionSpec& spec) {
  for (const PartitionField& field : spec.fields) {
    if (field.transform.kind != Kind::Unknown) continue;
    fail(ErrorKind::Unsupported,
         "the partitioning cannot be changed: its transform {} is not known",
         field.transform.to_string());
  }
}

/// Its name is empty unless the text gives one.
PartitionField parse_field(const Draft& draft, std::string_view text) {
  PartitionField field = parse_partition_field(text, draft.schema);
  draft.check_is_meant(field.source_id);
  return field;
}

PartitionField* find_same(PartitionSpec& spec, const PartitionField& field) {
  const auto same = std::ranges::find_if(
      spec.fields, [&](const PartitionField& other) { return has_same_values(field, other); });
  return same == spec.fields.end() ? nullptr : &*same;
}

PartitionField* find_named(Draft& draft, std::string_view name) {
  const auto is_named = [&](const PartitionField& field) {
    return equals_ignoring_case(field.name, name);
  };
  std::vector<PartitionField>& fields = draft.spec.fields;
  auto found = std::ranges::find(fields, name, &PartitionField::name);
  if (found == fields.end() && std::ranges::count_if(fields, is_named) == 1) {
    found = std::ranges::find_if(fields, is_named);
  }
  if (found == fields.end() || (is_void(*found) && draft.base.format_version == 1)) return nullptr;
  const bool is_older = std::ranges::contains(draft.base.spec().fields, *found);
  for (const PartitionField& meant : draft.seen.spec().fields) {
    if (!is_older || meant.name != found->name || meant.field_id == found->field_id) continue;
    fail(ErrorKind::Conflict,
         "another writer gave the name {} to another partition field meanwhile", name);
  }
  return &*found;
}

/// As in Spark, a bare name is a column's before it is a partition field's.
PartitionField& existing_field(Draft& draft, std::string_view text) {
  Tokens tokens(text);
  const std::string name = join(tokens.dotted_name(), ".");
  bool is_term = !tokens.at_end();
  for_each_field(draft.schema.fields, [&](std::span<const Field* const> path) {
    is_term |= equals_ignoring_case(full_name(path), name);
  });
  PartitionField* found = is_term ? find_same(draft.spec, parse_field(draft, text)) : nullptr;
  if (found == nullptr && tokens.at_end()) found = find_named(draft, name);
  if (found != nullptr) return *found;
  const std::string known = format_partition_spec(draft.spec, draft.schema);
  fail(ErrorKind::Invalid, "there is no partition field {}; the table is {}", text,
       known.empty() ? "not partitioned" : "partitioned by " + known);
}

void remove(Draft& draft, PartitionField& field) {
  // Version 1 knows partition fields by their position.
  if (draft.base.format_version == 1) {
    field.transform = {Kind::Void};
  } else {
    draft.spec.fields.erase(draft.spec.fields.begin() + (&field - draft.spec.fields.data()));
  }
}

/// Unlike a new table's, these names hold the transform's number, as Java's do.
std::string added_name(const PartitionField& field, const Schema& schema) {
  const std::string name = default_partition_name(field, schema);
  const int32_t number = field.transform.parameter;
  return number > 0 ? std::format("{}_{}", name, number) : name;
}

/// The newest that an older spec has, under the same name if one is given.
std::optional<PartitionField> earlier_field(const Draft& draft, const PartitionField& field) {
  std::optional<PartitionField> earlier;
  for (const PartitionSpec& spec : draft.base.specs) {
    for (const PartitionField& other : spec.fields) {
      // In version 1, another field may have had the same id.
      const bool is_taken = std::ranges::any_of(draft.spec.fields, [&](const PartitionField& live) {
        return live.field_id == other.field_id && !is_void(live);
      });
      if (!is_taken && has_same_values(field, other) &&
          (field.name.empty() || field.name == other.name)) {
        earlier = other;
      }
    }
  }
  return earlier;
}

/// A void field gives way.
void claim_name(Draft& draft, const PartitionField& field) {
  for (PartitionField& other : draft.spec.fields) {
    if (other.field_id == field.field_id || other.name != field.name) continue;
    if (!is_void(other)) {
      fail(ErrorKind::Invalid, "two partition fields are named {}; rename one with AS", field.name);
    }
    other.name += std::format("_{}", other.field_id);
  }
  check_partition_name(field, draft.schema);
}

void add(Draft& draft, PartitionField field) {
  if (find_same(draft.spec, field) != nullptr) {
    fail(ErrorKind::AlreadyExists, "the table is already partitioned by {}",
         format_term(field.transform, draft.schema, field.source_id));
  }
  // As in Java, hours may join days that the table has, but one change cannot add both.
  for (const PartitionField& other : draft.spec.fields) {
    if (!std::ranges::contains(draft.base.spec().fields, other.field_id,
                               &PartitionField::field_id)) {
      check_is_not_redundant(field, other, draft.schema);
    }
  }
  const auto earlier = draft.base.format_version > 1 ? earlier_field(draft, field) : std::nullopt;
  if (earlier) {
    field = *earlier;
    // What is left of it, if it was dropped before an upgrade from version 1.
    std::erase_if(draft.spec.fields,
                  [&](const PartitionField& other) { return other.field_id == field.field_id; });
  } else {
    field.field_id = ++draft.last_partition_id;
    if (field.name.empty()) field.name = added_name(field, draft.schema);
  }
  claim_name(draft, field);
  draft.spec.fields.push_back(std::move(field));
}

}  // namespace

void alter(Draft& draft, const AddPartitionField& added) {
  check_is_known(draft.spec);
  add(draft, parse_field(draft, added.field));
}

void alter(Draft& draft, const DropPartitionField& drop) {
  check_is_known(draft.spec);
  remove(draft, existing_field(draft, drop.field));
}

void alter(Draft& draft, const ReplacePartitionField& replace) {
  check_is_known(draft.spec);
  PartitionField& old = existing_field(draft, replace.field);
  PartitionField field = parse_field(draft, replace.with);
  if (!has_same_values(old, field)) {
    remove(draft, old);
    add(draft, std::move(field));
  } else if (!field.name.empty()) {
    old.name = field.name;
    claim_name(draft, old);
  }
}

void alter(Draft& draft, const SetSortOrder& set) {
  WriteOrder order = parse_write_order(set.order, draft.schema);
  draft.order = {.fields = std::move(order.fields)};
  draft.z_order = std::move(order.z_order);
  for (const int32_t id : draft.z_order) draft.check_is_meant(id);
  for (const SortField& field : draft.order.fields) draft.check_is_meant(field.source_id);
}

}  // namespace serac
