#include "model/plain_table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <format>
#include <utility>

#include "base/text.h"

namespace serac::model {
namespace {

/// The first four dates lie before 1970.
constexpr int kFirstDigitOf1970 = 4;

Cell own_cell(const Column& column, const Cells& cells) {
  const auto cell = cells.find(column.id);
  return cell == cells.end() ? column.initial_default : cell->second;
}

std::string text_of(Kind kind, int digit) {
  switch (kind) {
    case Kind::Int:
    case Kind::Long: return std::to_string(digit);
    case Kind::String: return std::format("s{}", digit);
    case Kind::Date:
      return digit < kFirstDigitOf1970 ? std::format("1969-12-{}", 28 + digit)
                                       : std::format("1970-01-0{}", digit - 3);
    case Kind::List: return digit == 0 ? "[]" : std::format("[{0},{0}]", digit);
    default: return std::format("{}.5", digit);
  }
}

std::string spell_type(const Column& column, bool for_duckdb) {
  static constexpr std::array kNames{"int",          "bigint",        "float",  "double",
                                     "decimal(5,1)", "decimal(20,1)", "string", "date"};
  if (column.kind == Kind::List) return for_duckdb ? "int[]" : "array<int>";
  if (column.kind != Kind::Struct) return kNames.at(std::to_underlying(column.kind));
  std::vector<std::string> members;
  for (const Column& member : column.members) {
    members.push_back(member.name + (for_duckdb ? " " : ": ") + spell_type(member, for_duckdb));
  }
  return for_duckdb ? "struct(" + join(members, ", ") + ')' : "struct<" + join(members, ", ") + '>';
}

/// The specification's hash of an integer: 32-bit Murmur3 of its eight bytes.
uint32_t hash_of(uint32_t digit) {
  uint32_t hash = 0;
  for (const uint32_t word : {digit, 0U}) {
    hash =
        std::rotl(hash ^ (std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U), 13) * 5 + 0xe6546b64U;
  }
  hash ^= 8;
  hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
  return hash ^ (hash >> 16);
}

Place place_with(int id, const Columns& columns) {
  const std::vector<Place> places = places_of(columns);
  return *std::ranges::find_if(places, [id](const Place& place) { return place.column.id == id; });
}

}  // namespace

Cell Place::in(const Cells& cells) const {
  const auto is_present = [&](int id) { return cells.contains(id) && cells.at(id); };
  return std::ranges::all_of(parents, is_present) ? own_cell(column, cells) : std::nullopt;
}

std::vector<Place> places_of(const Columns& columns) {
  std::vector<Place> places;
  for (const Column& column : columns) {
    places.emplace_back(column, column.name);
    for (Place& inner : places_of(column.members)) {
      inner.name = column.name + '.' + inner.name;
      inner.parents.insert(inner.parents.begin(), column.id);
      places.push_back(std::move(inner));
    }
  }
  return places;
}

std::vector<Place> top_places_of(const Columns& columns) {
  std::vector<Place> places;
  for (const Column& column : columns) places.emplace_back(column, column.name);
  return places;
}

std::string type_of(const Column& column) { return spell_type(column, false); }

std::string literal_of(Kind kind, int digit) {
  const std::string text = text_of(kind, digit);
  if (kind == Kind::Date) return "DATE '" + text + "'";
  return kind == Kind::String ? "'" + text + "'" : text;
}

std::string sql_of(const Column& column, const Cells& cells) {
  const Cell cell = own_cell(column, cells);
  if (!cell || column.kind != Kind::Struct) {
    return (cell ? literal_of(column.kind, *cell) : "NULL") + "::" + spell_type(column, true);
  }
  std::vector<std::string> members;
  for (const Column& member : column.members) {
    members.push_back(member.name + ": " + sql_of(member, cells));
  }
  return '{' + join(members, ", ") + '}';
}

std::string json_of(const Columns& columns, const Cells& cells) {
  std::string json;
  for (const Column& column : columns) {
    json += (json.empty() ? "\"" : ",\"") + column.name + "\":";
    const Cell cell = own_cell(column, cells);
    if (!cell) {
      json += "null";
    } else if (column.kind == Kind::Struct) {
      json += '{' + json_of(column.members, cells) + '}';
    } else if (column.kind == Kind::String || column.kind == Kind::Date) {
      json += '"' + text_of(column.kind, *cell) + '"';
    } else {
      json += text_of(column.kind, *cell);
    }
  }
  return json;
}

std::string PartitionField::sql(const Columns& columns) const {
  static constexpr std::array kStarts{"identity(", "bucket(3, ", "truncate(4, ", "month("};
  return kStarts.at(std::to_underlying(transform)) + place_with(source_id, columns).name + ')';
}

Cell PartitionField::of(const Columns& columns, const Cells& cells) const {
  const Cell cell = place_with(source_id, columns).in(cells);
  if (!cell || transform == Transform::Identity) return cell;
  if (transform == Transform::Bucket) return static_cast<int>((hash_of(*cell) & INT32_MAX) % 3);
  if (transform == Transform::Truncate) return *cell / 4;
  return *cell < kFirstDigitOf1970 ? -1 : 0;
}

std::optional<size_t> PlainTable::head(const std::string& branch) const {
  return branches.contains(branch) ? std::optional(branches.at(branch)) : std::nullopt;
}

std::vector<Row> PlainTable::rows(const std::string& branch) const {
  return branches.contains(branch) ? snapshots[branches.at(branch)].rows : std::vector<Row>();
}

std::vector<size_t> PlainTable::ancestors(std::optional<size_t> last) const {
  std::vector<size_t> places;
  for (; last; last = snapshots[*last].parent) places.insert(places.begin(), *last);
  return places;
}

}  // namespace serac::model
