#include "spec/draft.h"

#include <ranges>

#include "base/error.h"
#include "base/lexer.h"
#include "base/text.h"

namespace serac {
namespace {

Field* member_named(std::vector<Field>& fields, std::string_view name) {
  const Field* found = find_field_named(fields, name);
  return found == nullptr ? nullptr : &fields[found - fields.data()];
}

[[noreturn]] void fail_missing(std::string_view column, std::span<const Field> siblings) {
  std::vector<std::string> names;
  for (const Field& field : siblings) names.push_back(quote_name_if_needed(field.name));
  fail(ErrorKind::Invalid, "there is no column {} among {}", column,
       first_code_points(join(names, ", "), 400));
}

std::vector<std::string> parse_column_name(std::string_view column) {
  Tokens tokens(column);
  std::vector<std::string> names = tokens.dotted_name();
  if (!tokens.at_end())
    tokens.fail_expecting("a column's name, in double quotes if it has spaces,");
  return names;
}

}  // namespace

std::vector<const PartitionSpec*> Draft::all_specs() const {
  std::vector<const PartitionSpec*> specs{&spec};
  for (const PartitionSpec& older : base.specs) specs.push_back(&older);
  return specs;
}

void Draft::check_is_meant(int32_t column_id) const {
  const std::vector<const Field*> path = path_to_field(base.schema().fields, column_id);
  for (const auto [step, meant] : std::views::zip(path, namesakes_of(path, seen.schema()))) {
    if (meant->id != step->id) {
      fail(ErrorKind::Conflict, "another writer gave the name {} to another column meanwhile",
           full_name(path));
    }
  }
}

FoundColumn look_up_column(Draft& draft, std::string_view column) {
  FoundColumn found{.siblings = &draft.schema.fields};
  for (std::string& name : parse_column_name(column)) {
    if (!found.name.empty()) {
      if (found.field == nullptr) fail_missing(column, *found.siblings);
      Type* type = &found.field->type;
      if (type->id != TypeId::Struct && is_nested(type->id) &&
          find_field_named(type->fields, name) == nullptr) {
        type = &type->fields.back().type;
      }
      if (!is_nested(type->id)) {
        fail(ErrorKind::Invalid, "there is no column {}: {} is not a struct, but of the type {}",
             column, found.field->name, found.field->type.to_string());
      }
      if (type->id == TypeId::Map && equals_ignoring_case(name, "key")) {
        fail(ErrorKind::Invalid, "{} cannot be changed: a map's keys must stay as they are",
             column);
      }
      found.siblings = &type->fields;
      found.is_member = type->id == TypeId::Struct;
    }
    if (name.empty()) fail(ErrorKind::Invalid, "a column's name is empty");
    found.field = member_named(*found.siblings, name);
    found.name = std::move(name);
    if (found.field != nullptr) draft.check_is_meant(found.field->id);
  }
  return found;
}

FoundColumn existing_column(Draft& draft, std::string_view column) {
  FoundColumn found = look_up_column(draft, column);
  if (found.field == nullptr) fail_missing(column, *found.siblings);
  return found;
}

}  // namespace serac
