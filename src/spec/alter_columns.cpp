#include <algorithm>
#include <array>
#include <optional>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "spec/draft.h"
#include "spec/evolution.h"
#include "spec/value_text.h"

namespace serac {
namespace {

/// For what only a struct's members have: a name, a place, a comment and defaults.
FoundColumn as_member(FoundColumn found, std::string_view column) {
  if (!found.is_member) {
    fail(ErrorKind::Invalid,
         "{} is part of a list or map, which can only be widened or made optional", column);
  }
  return found;
}

FoundColumn existing_member(Draft& draft, std::string_view column) {
  return as_member(existing_column(draft, column), column);
}

/// `itself` is the column that is to have the name, if that exists.
void check_name_is_free(const Draft& draft, const std::vector<Field>& siblings,
                        std::string_view name, const Field* itself) {
  for (const Field& other : siblings) {
    if (&other != itself && equals_ignoring_case(other.name, name)) {
      fail(ErrorKind::AlreadyExists, "there is already a column {}", other.name);
    }
  }
  if (&siblings == &draft.schema.fields && is_reserved_column(name)) {
    fail(ErrorKind::Invalid, "{} is the name of a metadata column; choose another", name);
  }
}

void validate_type(const Draft& draft, const std::string& column, const Type& type) {
  int32_t last_id = 0;
  const Schema alone{.fields = {Field{column, type}}};
  validate_schema(with_fresh_ids(alone, last_id), draft.base.format_version);
}

/// In Java's order. Members' names must differ in more than letter case.
void assign_new_ids(std::vector<Field>& fields, Draft& draft) {
  for (Field& field : fields) {
    check_name_is_free(draft, fields, field.name, &field);
    field.id = ++draft.last_column_id;
  }
  for (Field& field : fields) assign_new_ids(field.type.fields, draft);
}

std::optional<std::string> default_json(const Type& type, std::string_view literal,
                                        std::string_view column) {
  try {
    Tokens tokens(literal);
    if (tokens.at_end()) return std::nullopt;
    if (!tokens.peek().is("NULL") &&
        (is_nested(type.id) || is_unordered(type.id) || type.id == TypeId::Unknown)) {
      fail(ErrorKind::Invalid, "a column of the type {} can only default to NULL",
           type.to_string());
    }
    const Value value = parse_literal(tokens, type);
    tokens.expect_end();
    return is_null(value) ? std::nullopt : std::optional(value_to_json(type, value));
  } catch (...) {
    rethrow_in("the default of", column, ErrorKind::Invalid);
  }
}

void insert_at(const Draft& draft, std::vector<Field>& fields, Field field,
               const ColumnPosition& position) {
  auto place = position.first ? fields.begin() : fields.end();
  if (!position.after.empty()) {
    if (position.first) fail(ErrorKind::Invalid, "a column cannot be both first and after another");
    const Field* neighbour = find_field_named(fields, position.after);
    if (neighbour == nullptr) {
      fail(ErrorKind::Invalid, "{} cannot go after {}, which is not another column beside it",
           field.name, position.after);
    }
    draft.check_is_meant(neighbour->id);
    place = fields.begin() + (neighbour - fields.data()) + 1;
  }
  fields.insert(place, std::move(field));
}

Field take_out(const FoundColumn& found) {
  Field field = std::move(*found.field);
  found.siblings->erase(found.siblings->begin() + (found.field - found.siblings->data()));
  return field;
}

/// Whether a partition or sort field is made from the column, or from one inside it.
bool is_made_from(const auto& term, const Field& column) {
  const auto holds = [&](int32_t id) { return find_field({&column, 1}, id) != nullptr; };
  return holds(term.source_id) || std::ranges::any_of(term.source_ids, holds);
}

void check_is_unused(const Draft& draft, const Field& field, std::string_view column) {
  for (const PartitionField& partition : draft.spec.fields) {
    if (!is_made_from(partition, field)) continue;
    if (partition.transform.kind != Transform::Kind::Void) {
      fail(ErrorKind::Invalid,
           "{} cannot be dropped while the table is partitioned by it; drop the partition field {} "
           "first",
           column, partition.name);
    }
    // The void field has to stay, and Java cannot write a partition that has no source.
    if (draft.base.format_version == 1) {
      fail(ErrorKind::Invalid,
           "{} cannot be dropped, since a version 1 table keeps every field that it was "
           "partitioned by; set the table property 'format-version' to '2' first",
           column);
    }
  }
  std::vector<SortField> order = draft.order.fields;
  for (const int32_t id : draft.z_order) order.push_back({.source_id = id});
  for (const SortField& sorted : order) {
    if (!is_made_from(sorted, field)) continue;
    fail(ErrorKind::Invalid,
         "{} cannot be dropped while the table is sorted by it; change the sort order first",
         column);
  }
  for (const int32_t id : draft.schema.identifier_field_ids) {
    if (find_field({&field, 1}, id) == nullptr) continue;
    fail(ErrorKind::Invalid,
         "{} cannot be dropped while it identifies rows; change the identifier fields first",
         column);
  }
}

void check_can_promote_date(const Draft& draft, const Field& field, const WidenColumn& widen) {
  using enum Transform::Kind;
  for (const PartitionSpec* spec : draft.all_specs()) {
    for (const PartitionField& partition : spec->fields) {
      const Transform::Kind kind = partition.transform.kind;
      const bool keeps_values = kind == Year || kind == Month || kind == Day || kind == Void;
      if (keeps_values || !is_made_from(partition, field)) continue;
      fail(ErrorKind::Invalid,
           "{} cannot become {}: the values of the partition field {} would change", widen.column,
           widen.type.to_string(), partition.name);
    }
  }
  for (const SortOrder& order : draft.base.sort_orders) {
    for (const SortField& sorted : order.fields) {
      const Transform::Kind kind = sorted.transform.kind;
      if ((kind != Bucket && kind != Unknown) || !is_made_from(sorted, field)) continue;
      fail(ErrorKind::Invalid,
           "{} cannot become {}: files are sorted by {} of it, which would change", widen.column,
           widen.type.to_string(), sorted.transform.to_string());
    }
  }
  // Java takes the four bytes of an old bound for microseconds, and so skips or deletes wrong
  // files.
  constexpr std::string_view kConsent = "serac.allow-date-promotion";
  if (draft.base.snapshots.empty() || bool_property(draft.base.properties, kConsent, false)) return;
  fail(ErrorKind::Unsupported,
       "{} cannot go from date to {} unless the table property '{}' is 'true': Iceberg Java would "
       "misread the bounds of old files until they are rewritten",
       widen.column, widen.type.to_string(), kConsent);
}

void check_can_promote(const Draft& draft, const Field& field, const WidenColumn& widen) {
  const Type& to = widen.type;
  if (field.type.id == TypeId::Unknown) {
    for (const PartitionSpec* spec : draft.all_specs()) {
      for (const PartitionField& partition : spec->fields) {
        if (!is_made_from(partition, field) || partition.transform.applies_to(to)) continue;
        fail(ErrorKind::Invalid, "{} cannot become {}: the partition field {} is made from it",
             widen.column, to.to_string(), partition.name);
      }
    }
  } else if (field.type.id == TypeId::Date && is_timestamp(to.id) && !has_zone(to.id) &&
             draft.base.format_version >= 3) {
    check_can_promote_date(draft, field, widen);
  } else if (is_nested(field.type.id) && field.type.id == to.id) {
    fail(ErrorKind::Invalid,
         "the type of {0} is changed one nested column at a time, as in {0}.{1}", widen.column,
         quote_name_if_needed(field.type.fields.back().name));
  } else if (!is_widening(field.type, to)) {
    fail(ErrorKind::Invalid,
         "{} cannot go from {} to {}, since old files are not rewritten; int can become long, "
         "float can become double, and a decimal can get more digits at the same scale. For other "
         "changes, add a column of the new type, fill it with UPDATE, drop the old one and take "
         "its name",
         widen.column, field.type.to_string(), to.to_string());
  }
}

}  // namespace

bool is_widening(const Type& from, const Type& to) {
  if (from.id == TypeId::Decimal && to.id == TypeId::Decimal) {
    return from.scale == to.scale && from.precision < to.precision;
  }
  return (from.id == TypeId::Int && to.id == TypeId::Long) ||
         (from.id == TypeId::Float && to.id == TypeId::Double);
}

void alter(Draft& draft, const AddColumn& add) {
  const FoundColumn found = as_member(look_up_column(draft, add.column), add.column);
  if (found.field != nullptr && add.if_not_exists) return;
  check_name_is_free(draft, *found.siblings, found.name, nullptr);
  validate_type(draft, add.column, add.type);
  const std::optional<std::string> value = default_json(add.type, add.default_value, add.column);
  if (add.required && !value) {
    fail(ErrorKind::Invalid,
         "the new column {} cannot be required without a default, since old rows have no value for "
         "it",
         add.column);
  }
  Field field{found.name, add.type, add.required, add.doc, value, value, ++draft.last_column_id};
  assign_new_ids(field.type.fields, draft);
  insert_at(draft, *found.siblings, std::move(field), add.position);
}

void alter(Draft& draft, const DropColumn& drop) {
  if (drop.if_exists && look_up_column(draft, drop.column).field == nullptr) return;
  const FoundColumn found = existing_member(draft, drop.column);
  if (found.siblings->size() == 1) {
    fail(ErrorKind::Invalid, "{} cannot be dropped: it is the last column of its {}", drop.column,
         found.siblings == &draft.schema.fields ? "table" : "struct");
  }
  check_is_unused(draft, *found.field, drop.column);
  std::erase_if(draft.spec.fields,
                [&](const PartitionField& unused) { return is_made_from(unused, *found.field); });
  take_out(found);
}

void alter(Draft& draft, const RenameColumn& rename) {
  const FoundColumn found = existing_member(draft, rename.column);
  check_name_is_free(draft, *found.siblings, rename.new_name, found.field);
  found.field->name = rename.new_name;
}

void alter(Draft& draft, const MoveColumn& move) {
  const FoundColumn found = existing_member(draft, move.column);
  insert_at(draft, *found.siblings, take_out(found), move.position);
}

void alter(Draft& draft, const WidenColumn& widen) {
  Field& field = *existing_column(draft, widen.column).field;
  validate_type(draft, widen.column, widen.type);
  if (field.type.to_string() == widen.type.to_string()) return;
  check_can_promote(draft, field, widen);
  // The float 0.1 is not the double 0.1, and old rows must keep their value.
  for (std::optional<std::string>* json : {&field.initial_default, &field.write_default}) {
    if (!*json) continue;
    Value value = value_from_json(field.type, JsonDocument(**json).root());
    if (field.type.id == TypeId::Date && !is_null(value)) {
      value = parse_value(widen.type, format_value(field.type, value) + "T00:00:00");
    }
    *json = value_to_json(widen.type, value);
  }
  field.type = widen.type;
  assign_new_ids(field.type.fields, draft);
}

void alter(Draft& draft, const CommentColumn& comment) {
  existing_member(draft, comment.column).field->doc = comment.doc;
}

void alter(Draft& draft, const SetDefault& set) {
  Field& field = *existing_member(draft, set.column).field;
  field.write_default = default_json(field.type, set.value, set.column);
}

void alter(Draft& draft, const SetRequired& set) {
  Field& field = *existing_column(draft, set.column).field;
  if (set.required && !field.required) {
    fail(ErrorKind::Invalid,
         "{} cannot become required, since old rows and other writers may have left it NULL",
         set.column);
  }
  field.required = set.required;
}

void alter(Draft& draft, const SetIdentifierFields& set) {
  std::vector<int32_t> ids;
  for (const std::string& column : set.columns) {
    const int32_t id = existing_column(draft, column).field->id;
    if (!std::ranges::contains(ids, id)) ids.push_back(id);
  }
  if (!std::ranges::is_permutation(ids, draft.schema.identifier_field_ids)) {
    draft.schema.identifier_field_ids = std::move(ids);
  }
}

void alter(Draft& draft, const DropIdentifierFields& drop) {
  for (const std::string& column : drop.columns) {
    const int32_t id = existing_column(draft, column).field->id;
    if (std::erase(draft.schema.identifier_field_ids, id) == 0) {
      fail(ErrorKind::Invalid, "{} is not an identifier field", column);
    }
  }
}

bool is_reserved_column(std::string_view name) {
  constexpr auto kMetadataColumns = std::to_array<std::string_view>(
      {"_file", "_pos", "_deleted", "_spec_id", "_partition", "_row_id",
       "_last_updated_sequence_number", "_change_type", "_change_ordinal", "_commit_snapshot_id"});
  return std::ranges::contains(kMetadataColumns, to_lower(name));
}

}  // namespace serac
