#include "sql/materialized/definition.h"

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/connection.hpp>
#include <format>

#include "base/error.h"
#include "base/json.h"
#include "base/lexer.h"
#include "base/properties.h"
#include "base/wording.h"
#include "sql/views/view_query.h"

namespace serac::sql {
namespace {

constexpr const char* kQueryProperty = "serac.materialized-view.query";
constexpr const char* kNamespaceProperty = "serac.materialized-view.namespace";
constexpr const char* kSettingsProperty = "serac.materialized-view.settings";

Properties settings_with_meaning(Engine& engine) {
  Properties settings;
  for (const char* name :
       {"TimeZone", "Calendar", "default_collation", "default_order", "default_null_order",
        "integer_division", "ieee_floating_point_ops", "preserve_identifier_case"}) {
    duckdb::Value value;
    engine.context().TryGetCurrentSetting(name, value);
    settings[name] = value.ToString();
  }
  return settings;
}

std::string set_statement(const std::string& name, std::string_view value) {
  return std::format("SET {} = {}", name, sql_string(value));
}

}  // namespace

Definition Definition::in_session(Engine& engine, std::string query, Namespace space) {
  return {std::move(query), std::move(space), settings_with_meaning(engine)};
}

Definition Definition::of(const TableState& table) {
  if (!has_definition(*table.metadata)) {
    fail(ErrorKind::Invalid, "{} is a table, not a materialized view", table.id.to_string());
  }
  const Properties& properties = table.metadata->properties;
  try {
    const std::optional<std::string_view> space = find_property(properties, kNamespaceProperty);
    const JsonDocument settings(find_property(properties, kSettingsProperty).value_or("{}"));
    return {properties.at(kQueryProperty), space ? parse_namespace(*space) : table.id.space,
            settings.root().as_properties()};
  } catch (const Error&) {
    rethrow_in("materialized view", table.id.to_string(), ErrorKind::Invalid);
  }
}

Properties Definition::as_properties() const {
  return {{kQueryProperty, query},
          {kNamespaceProperty, dotted_name(space)},
          {kSettingsProperty, JsonWriter().properties(settings).take()}};
}

Node Definition::parse(Engine& engine, const TableId& id) const {
  const ViewVersion version{.sql = {ViewSql{kViewDialect, query}}, .default_namespace = space};
  return std::move(
      parse_view_query(*engine.catalog(), id, version, engine.context().GetParserOptions())->node);
}

bool has_definition(const TableMetadata& metadata) {
  return metadata.properties.contains(kQueryProperty);
}

DefinedSettings::DefinedSettings(Engine& engine, const Definition& definition) : engine_(engine) {
  try {
    for (const auto& [name, value] : settings_with_meaning(engine)) {
      const std::string_view defined = find_property(definition.settings, name).value_or(value);
      if (defined == value) continue;
      replaced_[name] = value;
      engine.query(set_statement(name, defined));
    }
  } catch (...) {
    restore();
    throw;
  }
}

DefinedSettings::~DefinedSettings() { restore(); }

void DefinedSettings::restore() noexcept {
  // Not through the engine, which runs nothing once it has been cancelled.
  for (const auto& [name, value] : replaced_)
    engine_.connection().Query(set_statement(name, value));
}

}  // namespace serac::sql
