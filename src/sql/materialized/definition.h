#pragma once

#include <string>

#include "sql/materialized/queries.h"

namespace serac::sql {

/// What a materialized view computes. It is kept in the result table's properties.
struct Definition {
  std::string query;
  /// Where its names without a namespace lie.
  Namespace space;
  /// Those of the session that made it which change what a query means, such as the time zone.
  Properties settings;

  static Definition in_session(Engine& engine, std::string query, Namespace space);
  /// Throws unless the table is a materialized view.
  static Definition of(const TableState& table);

  Properties as_properties() const;
  /// Call it under DefinedSettings, some of which steer the parser.
  Node parse(Engine& engine, const TableId& id) const;

  bool operator==(const Definition&) const = default;
};

bool has_definition(const TableMetadata& metadata);

/// Gives the session a definition's settings while it lives.
class DefinedSettings {
 public:
  DefinedSettings(Engine& engine, const Definition& definition);
  DefinedSettings(const DefinedSettings&) = delete;
  ~DefinedSettings();

 private:
  void restore() noexcept;

  Engine& engine_;
  Properties replaced_;
};

}  // namespace serac::sql
