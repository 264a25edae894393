#pragma once

#include <optional>
#include <string>

#include "catalog/catalog_backend.h"

// Tables, views and their parts, spelt as SQL declares them.

namespace serac::sql {

std::string type_sql(const Type& type);
/// A write default as a literal. Nothing for a nested one, which SQL cannot declare.
std::optional<std::string> default_literal(const Field& field);
std::string identifier_fields(const Schema& schema);
/// With those that Spark derives from the metadata.
Properties shown_properties(const TableMetadata& metadata);

std::string create_table_sql(const TableState& table);
std::string create_view_sql(const ViewState& view);

}  // namespace serac::sql
