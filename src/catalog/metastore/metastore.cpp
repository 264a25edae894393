#include "catalog/metastore/metastore.h"

#include <algorithm>

#include "base/error.h"
#include "base/lexer.h"
#include "base/properties.h"
#include "base/text.h"

namespace serac {

bool is_metastore_name(std::string_view name) {
  const auto fits = [](char c) {
    return is_digit(c) || c == '_' || c == '-' || (c >= 'a' && c <= 'z');
  };
  return !name.empty() && name.size() <= 255 && std::ranges::all_of(name, fits);
}

bool is_metastore_name(const Namespace& space) {
  return space.size() == 1 && is_metastore_name(space[0]);
}

bool is_metastore_name(const TableId& id) {
  return is_metastore_name(id.space) && is_metastore_name(id.name);
}

void check_metastore_name(const Namespace& space) {
  if (space.size() != 1)
    fail(ErrorKind::Invalid, "a metastore has no nested namespaces, such as {}",
         dotted_name(space));
  check_metastore_name(TableId{space, space[0]});
}

void check_metastore_name(const TableId& id) {
  if (!is_metastore_name(id.name)) {
    fail(ErrorKind::Invalid,
         "a name in a metastore takes only lower-case letters, digits and underscores, unlike '{}'",
         id.name);
  }
  if (!is_metastore_name(id.space)) fail_no_namespace(id.space);
}

std::optional<CatalogEntry> entry_in(const Properties& parameters) {
  const std::string type = to_lower(first_property(parameters, {"table_type"}));
  std::string location = first_property(parameters, {"metadata_location"});
  if (location.empty() || (type != "iceberg" && type != "iceberg-view")) return std::nullopt;
  return CatalogEntry{type == "iceberg" ? EntryKind::Table : EntryKind::View, std::move(location)};
}

void point_parameters(Properties& parameters, const PointerMove& move) {
  parameters["table_type"] = move.table ? "ICEBERG" : "ICEBERG-VIEW";
  parameters["metadata_location"] = move.next;
  if (!move.previous.empty()) parameters["previous_metadata_location"] = move.previous;
}

/// Only for people and tools that browse the metastore. Engines go by the metadata file.
std::string hive_type_of(const Type& type) {
  std::vector<std::string> parts;
  for (const Field& field : type.fields) {
    parts.push_back((type.id == TypeId::Struct ? field.name + ':' : "") + hive_type_of(field.type));
  }
  if (is_timestamp(type.id)) return "timestamp";
  switch (type.id) {
    case TypeId::Boolean: return "boolean";
    case TypeId::Int: return "int";
    case TypeId::Long: return "bigint";
    case TypeId::Float: return "float";
    case TypeId::Double: return "double";
    case TypeId::Date: return "date";
    case TypeId::Decimal: return std::format("decimal({},{})", type.precision, type.scale);
    case TypeId::Struct: return std::format("struct<{}>", join(parts, ","));
    case TypeId::List: return std::format("array<{}>", join(parts, ","));
    case TypeId::Map: return std::format("map<{}>", join(parts, ","));
    case TypeId::Unknown:
    case TypeId::Time:
    case TypeId::String:
    case TypeId::Uuid: return "string";
    default: return "binary";
  }
}

void fail_taken_by_hive(const TableId& id) {
  fail(ErrorKind::AlreadyExists,
       "{} already exists in the metastore; if it is a Hive table, CALL system.migrate converts it",
       id.to_string());
}

}  // namespace serac
