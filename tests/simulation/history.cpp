#include "simulation/history.h"

#include <array>
#include <format>
#include <utility>

namespace serac::simulation {
namespace {

std::string describe(const Statement& statement) {
  std::string text = std::format("  #{} {} {}@{}", statement.number, name_of(statement.verb),
                                 statement.table, statement.branch);
  if (!statement.name.empty()) text += ' ' + statement.name;
  if (statement.snapshot_id != 0) text += std::format(" {}", statement.snapshot_id);
  if (statement.limit != 0) text += std::format(" limit {}", statement.limit);
  if (!statement.filter.column.empty()) text += " where " + statement.filter.to_string();
  for (const auto& [key, value] : statement.properties) text += std::format(" {}={}", key, value);
  for (const Values& row : statement.rows) {
    text += " (";
    for (const auto& [column, value] : row) text += std::format(" {}={}", column, value);
    text += " )";
  }
  return text + '\n';
}

}  // namespace

std::string Filter::to_string() const {
  if (column.empty()) return "true";
  if (low == high) return std::format("{} = {}", column, low);
  return std::format("{0} >= {1} and {0} <= {2}", column, low, high);
}

bool Filter::passes(const Values& row) const {
  const auto value = row.find(column);
  return column.empty() || (value != row.end() && value->second >= low && value->second <= high);
}

std::string_view name_of(Verb verb) {
  static constexpr std::array kNames{"create table",
                                     "read",
                                     "append",
                                     "delete",
                                     "update",
                                     "upsert",
                                     "delete keys",
                                     "overwrite",
                                     "overwrite partitions",
                                     "stage",
                                     "publish",
                                     "set properties",
                                     "add column",
                                     "drop column",
                                     "add partition field",
                                     "drop partition field",
                                     "create branch",
                                     "drop branch",
                                     "fast-forward",
                                     "roll back",
                                     "compact",
                                     "compact deletes",
                                     "rewrite manifests",
                                     "compute statistics",
                                     "expire",
                                     "remove orphans"};
  return kNames.at(std::to_underlying(verb));
}

std::string History::to_string() const {
  static constexpr std::array kOutcomes{"acknowledged", "failed", "unknown"};
  std::string text;
  for (const Operation& operation : operations) {
    text +=
        std::format("operation {}, from version {} to {}: {}", operation.number, operation.began_at,
                    operation.ended_at, kOutcomes.at(std::to_underlying(operation.outcome)));
    if (operation.last_read) text += std::format(", read {}", *operation.last_read);
    for (size_t place = 1; place < versions.size(); ++place) {
      if (versions[place].operation == operation.number) text += std::format(", made {}", place);
    }
    text += '\n';
    if (!operation.description.empty()) text += "  " + operation.description + '\n';
    for (const Statement& statement : operation.statements) text += describe(statement);
    for (const std::string& fault : operation.faults) text += "  injected: " + fault + '\n';
    for (const Error& error : operation.errors) text += std::format("  error: {}\n", error.what());
  }
  return text;
}

}  // namespace serac::simulation
