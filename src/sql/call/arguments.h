#pragma once

#include <cstdint>
#include <duckdb/common/types/value.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/lexer.h"
#include "serac/properties.h"
#include "sql/engine.h"
#include "sql/syntax/statement.h"

namespace serac::sql {

enum class ParameterType : uint8_t { Text, Long, Boolean, Timestamp, TextList, LongList, TextMap };

struct Parameter {
  std::string_view name;
  ParameterType type = ParameterType::Text;
  bool is_required = false;
};

/// The values of a CALL's arguments, by parameter. One that is NULL counts as left out.
class Arguments {
 public:
  /// Reads from the opening parenthesis to the statement's end, and evaluates each expression.
  Arguments(Engine& engine, std::string_view procedure, std::span<const Parameter> parameters,
            Tokens& tokens);

  std::optional<std::string> text(std::string_view name) const;
  std::optional<int64_t> integer(std::string_view name) const;
  std::optional<bool> boolean(std::string_view name) const;
  std::optional<int64_t> timestamp_ms(std::string_view name) const;
  /// These three are empty if left out.
  std::vector<std::string> list(std::string_view name) const;
  std::vector<int64_t> integers(std::string_view name) const;
  Properties map(std::string_view name) const;
  /// Of a required text.
  Name table_name(std::string_view name = "table") const;

 private:
  const duckdb::Value* find(std::string_view name) const;

  std::map<std::string_view, duckdb::Value> values_;
};

/// Reads a table's name that was given as text: 'db.t', 'db."a b"'.
Name parse_table_name(std::string_view text);

/// The instant of a timestamp, a date or such a text. Without a zone, it is in the session's.
std::optional<int64_t> to_epoch_ms(duckdb::ClientContext& context, const duckdb::Value& value);

}  // namespace serac::sql
