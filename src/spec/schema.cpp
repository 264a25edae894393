#include "spec/schema.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/lexer.h"
#include "base/text.h"
#include "spec/value_text.h"

namespace serac {
namespace {

using Path = std::vector<const Field*>;
using Visit = std::function<void(std::span<const Field* const>)>;

void walk(std::span<const Field> fields, Path& path, const Visit& visit) {
  for (const Field& field : fields) {
    path.push_back(&field);
    visit(path);
    walk(field.type.fields, path, visit);
    path.pop_back();
  }
}

bool extend_path(std::span<const Field> fields, int32_t id, Path& path) {
  for (const Field& field : fields) {
    path.push_back(&field);
    if (field.id == id || extend_path(field.type.fields, id, path)) return true;
    path.pop_back();
  }
  return false;
}

/// Whether old files' values and bounds still read, and still hash to the same buckets.
bool can_keep_id(const Type& old_type, const Type& type) {
  if (old_type.id == type.id) {
    return old_type.precision <= type.precision && old_type.scale == type.scale &&
           old_type.length == type.length && old_type.parameters == type.parameters;
  }
  return (old_type.id == TypeId::Int && type.id == TypeId::Long) ||
         (old_type.id == TypeId::Float && type.id == TypeId::Double);
}

std::optional<std::string> initial_default_as(const Type& type, const Field& old) {
  if (!old.initial_default || old.type.id == type.id) return old.initial_default;
  return value_to_json(type, value_from_json(old.type, JsonDocument(*old.initial_default).root()));
}

void assign_ids(std::span<Field> fields, std::span<const Field> previous, int32_t& last_id) {
  std::vector<std::span<const Field>> previous_children;
  for (Field& field : fields) {
    const auto old = std::ranges::find(previous, field.name, &Field::name);
    const bool keep = old != previous.end() && can_keep_id(old->type, field.type);
    field.id = keep ? old->id : ++last_id;
    // Branches and older snapshots still have rows that take it.
    if (keep) field.initial_default = initial_default_as(field.type, *old);
    previous_children.push_back(keep ? std::span(old->type.fields) : std::span<const Field>());
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    assign_ids(fields[i].type.fields, previous_children[i], last_id);
  }
}

void validate_default(const Type& type, const Json& json) {
  if (json.is_null()) return;
  if (type.id == TypeId::Struct) {
    for (const auto& [id, member] : json.members()) {
      const auto field = std::ranges::find(type.fields, parse_integer(id).value_or(-1), &Field::id);
      if (field != type.fields.end()) validate_default(field->type, member);
    }
  } else if (type.id == TypeId::List) {
    for (const Json& item : json.items()) validate_default(type.fields[0].type, item);
  } else if (type.id == TypeId::Map) {
    for (const Json& key : json["keys"].items()) validate_default(type.fields[0].type, key);
    for (const Json& value : json["values"].items()) validate_default(type.fields[1].type, value);
  } else {
    value_from_json(type, json);
  }
}

void validate_names(std::span<const Field> fields) {
  if (fields.empty()) fail(ErrorKind::Invalid, "a table or struct needs at least one column");
  std::set<std::string_view> names;
  for (const Field& field : fields) {
    if (field.name.empty()) fail(ErrorKind::Invalid, "a column has no name");
    if (!names.insert(field.name).second) {
      fail(ErrorKind::Invalid, "there are two columns named '{}'", field.name);
    }
  }
}

void validate_type(const Type& type) {
  const size_t children = type.id == TypeId::List ? 1 : type.id == TypeId::Map ? 2 : 0;
  if (type.id == TypeId::Struct) {
    validate_names(type.fields);
  } else if (type.fields.size() != children) {
    fail(ErrorKind::Invalid, "its type must have {} nested fields", children);
  }
  if (type.id == TypeId::Decimal) decimal_type(type.precision, type.scale);
  if (type.id == TypeId::Fixed) fixed_type(type.length);
  if (type.id == TypeId::Geography) spatial_type(type.id, kDefaultCrs, edges_of(type));
  if (type.id == TypeId::Map && !type.fields[0].required) {
    fail(ErrorKind::Invalid, "a map's keys must be required");
  }
}

void validate_field(const Field& field, int format_version) {
  validate_type(field.type);
  const TypeId id = field.type.id;
  if (id == TypeId::Unknown && field.required) {
    fail(ErrorKind::Invalid, "the type unknown cannot be required");
  }
  if (format_version < 3) {
    constexpr std::string_view kCure = "set the table property 'format-version' to '3'";
    if (is_nanosecond(id)) {
      fail(ErrorKind::Invalid,
           "the type {} needs format version 3, and Spark cannot open a table that has it; {}, or "
           "give the column a type of microseconds",
           field.type.to_string(), kCure);
    }
    if (id == TypeId::Unknown || is_unordered(id)) {
      fail(ErrorKind::Invalid, "the type {} needs format version 3; {}", field.type.to_string(),
           kCure);
    }
    if (field.initial_default) {
      fail(ErrorKind::Invalid, "an initial default needs format version 3; {}", kCure);
    }
  }
  for (const auto* json : {&field.initial_default, &field.write_default}) {
    if (*json) validate_default(field.type, JsonDocument(**json).root());
  }
}

void validate_identifier(const Schema& schema, int32_t id) {
  const Path path = path_to_field(schema.fields, id);
  if (path.empty()) fail(ErrorKind::Invalid, "the identifier field {} is not in the schema", id);
  const auto is_required_struct = [](const Field* field) {
    return field->required && field->type.id == TypeId::Struct;
  };
  const Field& field = *path.back();
  if (!field.required || is_nested(field.type.id) || is_floating(field.type.id) ||
      is_unordered(field.type.id) ||
      !std::all_of(path.begin(), path.end() - 1, is_required_struct)) {
    fail(
        ErrorKind::Invalid,
        "'{}' cannot identify rows: it must be required, primitive, not floating-point or spatial, "
        "and outside lists, maps and optional structs",
        full_name(path));
  }
}

}  // namespace

void for_each_field(std::span<const Field> fields, const Visit& visit) {
  Path path;
  walk(fields, path, visit);
}

Path path_to_field(std::span<const Field> fields, int32_t id) {
  Path path;
  extend_path(fields, id, path);
  return path;
}

const Field* find_field(std::span<const Field> fields, int32_t id) {
  const Path path = path_to_field(fields, id);
  return path.empty() ? nullptr : path.back();
}

std::string full_name(std::span<const Field* const> path) {
  std::vector<std::string> names;
  for (const Field* field : path) names.push_back(field->name);
  return join(names, ".");
}

const Field* find_field_named(std::span<const Field> fields, std::string_view name) {
  if (const auto exact = std::ranges::find(fields, name, &Field::name); exact != fields.end()) {
    return &*exact;
  }
  const auto is_alike = [&](const Field& field) { return equals_ignoring_case(field.name, name); };
  if (std::ranges::count_if(fields, is_alike) != 1) return nullptr;
  return &*std::ranges::find_if(fields, is_alike);
}

std::vector<const Field*> namesakes_of(std::span<const Field* const> path, const Schema& schema) {
  std::vector<const Field*> namesakes;
  std::span<const Field> fields = schema.fields;
  for (const Field* step : path) {
    const Field* namesake = find_field_named(fields, step->name);
    if (namesake == nullptr) break;
    namesakes.push_back(namesake);
    fields = namesake->type.fields;
  }
  return namesakes;
}

const Field& resolve_column(const Schema& schema, std::span<const std::string> names) {
  std::span<const Field> fields = schema.fields;
  const Field* field = nullptr;
  for (const std::string& name : names) {
    if (field != nullptr && field->type.id != TypeId::Struct) {
      fail(ErrorKind::Invalid, "there is no column {}: {} is not a struct", dotted_name(names),
           field->name);
    }
    field = find_field_named(fields, name);
    if (field == nullptr) {
      std::vector<std::string> known;
      for (const Field& other : fields) known.push_back(quote_name_if_needed(other.name));
      fail(ErrorKind::Invalid, "there is no column {} among {}", dotted_name(names),
           first_code_points(join(known, ", "), 400));
    }
    fields = field->type.fields;
  }
  if (field == nullptr) fail(ErrorKind::Invalid, "a column's name is empty");
  return *field;
}

int32_t highest_field_id(const Schema& schema) {
  int32_t highest = 0;
  for_each_field(schema.fields, [&](auto path) { highest = std::max(highest, path.back()->id); });
  return highest;
}

Schema with_fresh_ids(const Schema& schema, int32_t& last_id, const Schema* previous) {
  Schema fresh = schema;
  assign_ids(fresh.fields, previous != nullptr ? previous->fields : std::span<const Field>(),
             last_id);
  for (int32_t& id : fresh.identifier_field_ids) {
    validate_identifier(schema, id);
    std::vector<std::string> names;
    for (const Field* field : path_to_field(schema.fields, id)) names.push_back(field->name);
    id = resolve_column(fresh, names).id;
  }
  return fresh;
}

void validate_schema(const Schema& schema, int format_version) {
  validate_names(schema.fields);
  std::set<int32_t> ids;
  std::set<std::string> full_names;
  for_each_field(schema.fields, [&](std::span<const Field* const> path) {
    if (path.size() > kMaxTypeDepth) {
      fail(ErrorKind::Invalid, "column '{}' is nested more than {} deep", path[0]->name,
           kMaxTypeDepth);
    }
    try {
      if (!ids.insert(path.back()->id).second) fail(ErrorKind::Invalid, "its id is used twice");
      // Java cannot load a table that has both a column "a.b" and a struct a with a field b.
      if (!full_names.insert(full_name(path)).second) {
        fail(ErrorKind::Invalid, "another column has the same dotted name; rename one");
      }
      validate_field(*path.back(), format_version);
    } catch (...) {
      rethrow_in("column", full_name(path), ErrorKind::Invalid);
    }
  });
  for (const int32_t id : schema.identifier_field_ids) validate_identifier(schema, id);
}

}  // namespace serac
