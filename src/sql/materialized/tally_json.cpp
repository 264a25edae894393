#include "sql/materialized/tally_json.h"

#include "base/error.h"
#include "base/json.h"

namespace serac::sql {
namespace {

std::optional<duckdb::Value> tally_value(std::string_view text, const duckdb::LogicalType& type) {
  duckdb::Value value;
  std::string error;
  if (!duckdb::Value(std::string(text)).DefaultTryCastAs(type, value, &error)) return std::nullopt;
  return value;
}

bool write_tally(JsonWriter& json, const duckdb::Value& value) {
  if (value.IsNull()) {
    json.raw("null");
    return true;
  }
  const std::string text = value.ToString();
  json.string(text);
  const std::optional<duckdb::Value> again = tally_value(text, value.type());
  return again && duckdb::Value::NotDistinctFrom(*again, value);
}

}  // namespace

std::string tallies_to_json(const HeldRows& tallies, int64_t max_bytes) {
  // A value takes at least its quotes, a digit and a comma.
  if (std::cmp_greater(tallies.size() * tallies.names.size() * 4, max_bytes)) return {};
  JsonWriter json;
  json.begin_array();
  for (const duckdb::DataChunk& chunk : tallies.rows->Chunks()) {
    for (size_t row = 0; row < chunk.size(); ++row) {
      json.begin_array();
      for (size_t column = 0; column < chunk.ColumnCount(); ++column) {
        if (!write_tally(json, chunk.GetValue(column, row))) return {};
      }
      json.end_array();
    }
  }
  std::string text = json.end_array().take();
  return std::ssize(text) > max_bytes ? std::string() : text;
}

std::optional<HeldRows> tallies_from_json(Engine& engine, const Grouping& grouping,
                                          const std::string& json) try {
  if (json.empty()) return std::nullopt;
  const Types& types = grouping.types;
  HeldRows tallies = HeldRows::none(engine, grouping.names, types);
  duckdb::DataChunk chunk;
  chunk.Initialize(engine.context(), types);
  const JsonDocument document(json);
  for (const Json& group : document.root().items()) {
    const std::vector<Json> texts = group.items();
    if (texts.size() != types.size()) return std::nullopt;
    for (size_t i = 0; i < types.size(); ++i) {
      const std::optional<duckdb::Value> value = texts[i].is_null()
                                                     ? duckdb::Value(types[i])
                                                     : tally_value(texts[i].as_string(), types[i]);
      if (!value) return std::nullopt;
      chunk.SetValue(i, chunk.size(), *value);
    }
    chunk.SetCardinality(chunk.size() + 1);
    if (chunk.size() < chunk.GetCapacity()) continue;
    tallies.rows->Append(chunk);
    chunk.Reset();
  }
  if (chunk.size() > 0) tallies.rows->Append(chunk);
  return tallies;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace serac::sql
