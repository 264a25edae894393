#include "sql/call/arguments.h"

#include <algorithm>
#include <array>
#include <duckdb/common/types/data_chunk.hpp>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "spec/value.h"
#include "sql/lookup.h"
#include "sql/syntax/clauses.h"
#include "sql/syntax/dialect.h"

namespace serac::sql {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

/// Takes the tokens up to the comma or parenthesis that ends an expression.
std::string read_expression(Tokens& tokens) {
  std::string expression = balanced_text(tokens, "an argument", ",");
  if (tokens.at_end()) tokens.fail_expecting("')'");
  return expression;
}

/// The items, if the whole expression is `function(item, ...)`.
std::optional<std::vector<std::string>> items_of(std::string_view expression,
                                                 std::string_view function) {
  Tokens tokens(expression);
  if (!tokens.accept(function) || !tokens.accept("(")) return std::nullopt;
  // DuckDB's own map([keys], [values]) and array(query).
  for (const char* start : {"[", "select", "from", "with"}) {
    if (tokens.peek().is(start)) return std::nullopt;
  }
  std::vector<std::string> items;
  while (!tokens.accept(")")) {
    if (!items.empty()) tokens.expect(",");
    items.emplace_back(read_expression(tokens));
  }
  return tokens.at_end() ? std::optional(std::move(items)) : std::nullopt;
}

/// Respells Spark's array(a, b) and map(key, value, ...).
std::string without_spark_constructors(std::string_view expression) {
  if (const auto items = items_of(expression, "array")) return "[" + join(*items, ", ") + "]";
  const auto items = items_of(expression, "map");
  if (!items) return std::string(expression);
  if (items->size() % 2 != 0) {
    fail(ErrorKind::Invalid, "map() takes keys and values by turns, and {} has no value",
         first_code_points(items->back(), 60));
  }
  std::array<std::vector<std::string>, 2> columns;
  for (size_t i = 0; i < items->size(); ++i) {
    columns[i % 2].push_back(std::format("CAST({} AS VARCHAR)", (*items)[i]));
  }
  return std::format("map([{}], [{}])", join(columns[0], ", "), join(columns[1], ", "));
}

duckdb::Value evaluate(Engine& engine, std::string_view expression) {
  const std::string select = std::format("SELECT ({})", without_spark_constructors(expression));
  Cursor cursor = engine.query(to_duckdb_dialect(split_script(select).at(0), [&](const Name& name) {
    return Lookup(engine).duckdb_name(name);
  }));
  std::vector<duckdb::Value> values;
  while (const auto chunk = cursor.next()) {
    if (chunk->size() > 1 || chunk->ColumnCount() > 1) values.emplace_back();
    values.push_back(chunk->GetValue(0, 0));
  }
  if (values.size() != 1) fail(ErrorKind::Invalid, "{} is not one value", expression);
  return values[0];
}

bool is_text(const duckdb::Value& value) {
  return !value.IsNull() && value.type().id() == LogicalTypeId::VARCHAR;
}

/// A timestamp becomes its milliseconds. Nothing if the value is of another kind.
std::optional<duckdb::Value> convert(duckdb::ClientContext& context, const duckdb::Value& value,
                                     ParameterType type) {
  const LogicalTypeId id = value.type().id();
  const auto only_if = [&](bool fits) { return fits ? std::optional(value) : std::nullopt; };
  const auto as_long = [](std::optional<int64_t> number) {
    return number ? std::optional(duckdb::Value::BIGINT(*number)) : std::nullopt;
  };
  switch (type) {
    case ParameterType::Text: return only_if(is_text(value));
    case ParameterType::Boolean: return only_if(id == LogicalTypeId::BOOLEAN);
    case ParameterType::Long: return as_long(parse_integer(value.ToString()));
    case ParameterType::Timestamp: return as_long(to_epoch_ms(context, value));
    case ParameterType::TextList:
      return only_if(id == LogicalTypeId::LIST &&
                     std::ranges::all_of(duckdb::ListValue::GetChildren(value), is_text));
    case ParameterType::LongList:
      return only_if(id == LogicalTypeId::LIST &&
                     std::ranges::all_of(duckdb::ListValue::GetChildren(value), [](auto& item) {
                       return parse_integer(item.ToString()).has_value();
                     }));
    case ParameterType::TextMap:
      return only_if(id == LogicalTypeId::MAP &&
                     std::ranges::none_of(duckdb::MapValue::GetChildren(value), [](auto& entry) {
                       return duckdb::StructValue::GetChildren(entry)[1].IsNull();
                     }));
  }
  std::unreachable();
}

std::string_view description_of(ParameterType type) {
  constexpr std::array<std::string_view, 7> kDescriptions{
      "a string",        "a whole number of 64 bits", "true or false",
      "a timestamp",     "an array of strings",       "an array of whole numbers",
      "a map of strings"};
  return kDescriptions.at(std::to_underlying(type));
}

/// "fast_forward(table, branch, to)", with the optional ones in brackets.
std::string signature_of(std::string_view procedure, std::span<const Parameter> parameters) {
  std::vector<std::string> names;
  for (const Parameter& parameter : parameters) {
    names.push_back(parameter.is_required ? std::string(parameter.name)
                                          : std::format("[{}]", parameter.name));
  }
  return std::format("{}({})", procedure, join(names, ", "));
}

/// The expression for each parameter, or an empty one.
std::vector<std::string> read_arguments(Tokens& tokens, std::string_view signature,
                                        std::span<const Parameter> parameters) {
  std::vector<std::string> expressions(parameters.size());
  bool has_named = false;
  tokens.expect("(");
  for (size_t count = 0; !tokens.accept(")"); ++count) {
    if (count > 0) tokens.expect(",");
    size_t place = count;
    if (tokens.peek(1).is("=>") || (tokens.peek(1).is(":") && tokens.peek(2).is("="))) {
      const std::string name = to_lower(tokens.name());
      if (!tokens.accept("=>")) tokens.expect(": =");
      place = std::ranges::find(parameters, name, &Parameter::name) - parameters.begin();
      if (place == parameters.size()) {
        fail(ErrorKind::Invalid, "{} has no parameter '{}'", signature, name);
      }
      if (!expressions[place].empty()) {
        fail(ErrorKind::Invalid, "{} was given '{}' twice", signature, name);
      }
      has_named = true;
    } else if (has_named && !tokens.peek().is(")")) {
      fail(ErrorKind::Invalid, "in {}, an argument after a named one needs a name too", signature);
    }
    std::string expression = read_expression(tokens);
    if (place >= parameters.size()) {
      fail(ErrorKind::Invalid, "{} was given too many arguments", signature);
    }
    expressions[place] = std::move(expression);
  }
  tokens.expect_end();
  return expressions;
}

}  // namespace

Arguments::Arguments(Engine& engine, std::string_view procedure,
                     std::span<const Parameter> parameters, Tokens& tokens) {
  const std::string signature = signature_of(procedure, parameters);
  const std::vector<std::string> expressions = read_arguments(tokens, signature, parameters);
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    const bool is_given = !expressions[i].empty();
    const duckdb::Value value = is_given ? evaluate(engine, expressions[i]) : duckdb::Value();
    if (value.IsNull()) {
      if (!parameter.is_required) continue;
      fail(ErrorKind::Invalid, "{} needs '{}'{}", signature, parameter.name,
           is_given ? ", which cannot be NULL" : "");
    }
    std::optional<duckdb::Value> converted = convert(engine.context(), value, parameter.type);
    if (!converted) {
      fail(ErrorKind::Invalid, "'{}' of {} must be {}, not {}", parameter.name, procedure,
           description_of(parameter.type), expressions[i]);
    }
    values_.emplace(parameter.name, *std::move(converted));
  }
}

const duckdb::Value* Arguments::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? nullptr : &found->second;
}

std::optional<std::string> Arguments::text(std::string_view name) const {
  const duckdb::Value* value = find(name);
  return value ? std::optional(duckdb::StringValue::Get(*value)) : std::nullopt;
}

std::optional<int64_t> Arguments::integer(std::string_view name) const {
  const duckdb::Value* value = find(name);
  return value ? std::optional(duckdb::BigIntValue::Get(*value)) : std::nullopt;
}

std::optional<bool> Arguments::boolean(std::string_view name) const {
  const duckdb::Value* value = find(name);
  return value ? std::optional(duckdb::BooleanValue::Get(*value)) : std::nullopt;
}

std::optional<int64_t> Arguments::timestamp_ms(std::string_view name) const {
  return integer(name);
}

std::vector<std::string> Arguments::list(std::string_view name) const {
  std::vector<std::string> items;
  if (const duckdb::Value* value = find(name)) {
    for (const duckdb::Value& item : duckdb::ListValue::GetChildren(*value)) {
      items.push_back(item.ToString());
    }
  }
  return items;
}

std::vector<int64_t> Arguments::integers(std::string_view name) const {
  std::vector<int64_t> numbers;
  for (const std::string& item : list(name)) numbers.push_back(*parse_integer(item));
  return numbers;
}

Name Arguments::table_name(std::string_view name) const { return parse_table_name(*text(name)); }

Properties Arguments::map(std::string_view name) const {
  Properties entries;
  if (const duckdb::Value* value = find(name)) {
    for (const duckdb::Value& entry : duckdb::MapValue::GetChildren(*value)) {
      const auto& parts = duckdb::StructValue::GetChildren(entry);
      entries[parts[0].ToString()] = parts[1].ToString();
    }
  }
  return entries;
}

Name parse_table_name(std::string_view text) {
  try {
    Tokens tokens(text);
    Name name = tokens.dotted_name();
    tokens.expect_end();
    return name;
  } catch (const Error&) {
    fail(ErrorKind::Invalid,
         "'{}' is not a table's name: write 'db.t', with double quotes around a part that is not a "
         "plain word",
         text);
  }
}

std::optional<int64_t> to_epoch_ms(duckdb::ClientContext& context, const duckdb::Value& value) {
  duckdb::Value instant;
  std::string error;
  if (!value.TryCastAs(context, LogicalType::TIMESTAMP_TZ, instant, &error) || instant.IsNull()) {
    return std::nullopt;
  }
  return floor_div(instant.GetValueUnsafe<int64_t>(), 1000);
}

}  // namespace serac::sql
