#include "sql/materialized/group_refresh.h"

#include <format>

#include "base/text.h"

// In these queries a tally of NULL is one that is not known. A group whose row needs such a tally
// is read from the source again.

namespace serac::sql {
namespace {

using Measure = Grouping::Measure;

std::string listed_keys(const Grouping& grouping, std::string_view row) {
  return for_each_name(grouping.keys, std::format("{}.{{0}}", row), ", ");
}

/// For each group that changes: what its tallies grow by, and whether each count gains and loses.
HeldRows differences(Engine& engine, const Grouping& grouping, const SourceChanges& changes) {
  Names names = grouping.keys;
  std::vector<std::string> items = grouping.keys;
  std::vector<std::string> signs_of_change;
  const auto add = [&](const std::string& name, const std::string& value) {
    names.push_back(name);
    items.push_back(value);
  };
  for (const Measure& measure : grouping.measures) {
    for (const std::string& tally : {measure.count, measure.sum}) {
      if (tally.empty()) continue;
      add(tally, std::format("sum(if(sign > 0, {0}, -{0}))", tally));
      signs_of_change.push_back(items.back() + " <> 0");
    }
    add(measure.count + "_gains", std::format("bool_or(sign > 0 AND {} > 0)", measure.count));
    add(measure.count + "_loses", std::format("bool_or(sign < 0 AND {} > 0)", measure.count));
    if (measure.is_floating) signs_of_change.push_back(items.back());
  }
  return HeldRows::of(
      engine, names,
      Composed(std::format("SELECT {} FROM signed GROUP BY {} HAVING {}", join(items, ", "),
                           join(grouping.keys, ", "), join(signs_of_change, " OR ")))
          .with("signed", changes.signed_rows(*grouping.tally_query, grouping.names))
          .node());
}

/// The result's rows, with their keys first and by the keys' names.
Node keyed_result(const Grouping& grouping, const ResultEdit& edit) {
  std::vector<std::string> keys;
  for (const size_t place : grouping.key_places) keys.push_back(edit.names()[place]);
  if (keys.empty()) keys.emplace_back("0");
  return selected(join(keys, ", ") + ", *", edit.rows(), {});
}

/// A measure's count and sum before the changes, from `kept` or from `result`.
std::pair<std::string, std::string> old_tallies(const Grouping& grouping, const Measure& measure,
                                                bool are_kept) {
  if (are_kept) {
    return {std::format("coalesce(kept.{}, 0)", measure.count),
            std::format("coalesce(kept.{}, 0)", measure.sum)};
  }
  std::string count = "NULL";
  std::string sum = "NULL";
  if (measure.sum_place) {
    count = std::format("if(result.c{} IS NULL, 0, NULL)", *measure.sum_place);
    sum = std::format("coalesce(result.c{}, 0)", *measure.sum_place);
  }
  if (measure.count_place) count = std::format("result.c{}", *measure.count_place);
  // HAVING may have hidden a group that has rows.
  const auto unless_absent = [&](const std::string& value) {
    return std::format("if(result.file IS NULL, {}, {})", grouping.has_having ? "NULL" : "0",
                       value);
  };
  return {unless_absent(count), unless_absent(sum)};
}

/// For each group that changes: its new tallies, whether they are enough, and where its row is.
HeldRows merged_groups(Engine& engine, const Grouping& grouping, const HeldRows& changed,
                       const std::optional<HeldRows>& kept, const ResultEdit& edit) {
  std::vector<std::string> tallies;
  std::vector<std::string> signs_of_rows;
  std::vector<std::string> needs;
  for (const Measure& measure : grouping.measures) {
    const auto [old_count, old_sum] = old_tallies(grouping, measure, kept.has_value());
    const std::string count = std::format("({} + changed.{})", old_count, measure.count);
    std::string has_values = std::format("{} > 0 OR changed.{}_gains", count, measure.count);
    tallies.push_back(count);
    if (!measure.sum.empty()) {
      std::string sum = std::format("({} + changed.{})", old_sum, measure.sum);
      if (measure.is_floating) {
        sum = std::format("if(changed.{}_loses, NULL, {})", measure.count, sum);
      }
      tallies.push_back(std::format("if({} = 0, 0, {})", count, sum));
      has_values += std::format(" OR {} <> 0", sum);
      needs.push_back(tallies.back() + " IS NOT NULL");
      needs.push_back(std::format("({} IS NOT NULL OR {})", count, has_values));
    }
    if (measure.needs_count) needs.push_back(count + " IS NOT NULL");
    signs_of_rows.push_back(has_values);
  }
  const bool can_vanish = !grouping.key_places.empty();
  if (can_vanish) needs.push_back(std::format("({})", join(signs_of_rows, " OR ")));
  const std::string is_gone = can_vanish ? tallies[0] + " = 0" : "false";

  Names names = grouping.names;
  names.insert(names.end(), {"is_gone", "is_known", "file", "position"});
  Types types = grouping.types;
  types.insert(types.end(), {duckdb::LogicalType::BOOLEAN, duckdb::LogicalType::BOOLEAN,
                             duckdb::LogicalType::VARCHAR, duckdb::LogicalType::BIGINT});
  const HeldRows before = kept ? *kept : HeldRows::none(engine, grouping.names, grouping.types);
  Node query =
      Composed(std::format("SELECT {}, {}, ({}) IS TRUE, ({}) IS TRUE, file, position FROM changed "
                           "LEFT JOIN result ON {} LEFT JOIN kept ON {}",
                           listed_keys(grouping, "changed"), join(tallies, ", "), is_gone,
                           needs.empty() ? "true" : join(needs, " AND "),
                           agree_in(grouping.keys, "changed", "result"),
                           agree_in(grouping.keys, "changed", "kept")))
          .with("changed", changed.node())
          .with("result", filtered(keyed_result(grouping, edit), grouping.keys,
                                   *enclosing_filter(engine, changed, grouping.keys)))
          .with("kept", before.node())
          .node();
  return HeldRows::of(engine, names, cast_to(types, std::move(query)));
}

HeldRows groups_where(Engine& engine, const Grouping& grouping, const HeldRows& merged,
                      std::string_view condition) {
  return HeldRows::of(
      engine, grouping.names,
      Composed(std::format("SELECT {} FROM merged WHERE {}", join(grouping.names, ", "), condition))
          .with("merged", merged.node())
          .node());
}

Node tallied_again(Engine& engine, const Grouping& grouping, const HeldRows& groups) {
  return Composed("FROM tallied SEMI JOIN wanted ON " +
                  agree_in(grouping.keys, "tallied", "wanted"))
      .with("tallied", filtered(grouping.tally_query->Copy(), grouping.names,
                                *enclosing_filter(engine, groups, grouping.keys)))
      .with("wanted", groups.node())
      .node();
}

}  // namespace

GroupRefresh refresh_groups(Engine& engine, const Grouping& grouping, const SourceChanges& changes,
                            const std::optional<HeldRows>& tallies, ResultEdit& edit) {
  const HeldRows changed = differences(engine, grouping, changes);
  if (changed.size() == 0) return {tallies};
  const HeldRows merged = merged_groups(engine, grouping, changed, tallies, edit);
  HeldRows current = groups_where(engine, grouping, merged, "is_known AND NOT is_gone");
  const HeldRows unknown = groups_where(engine, grouping, merged, "NOT is_known AND NOT is_gone");
  if (unknown.size() > 0) {
    current = HeldRows::of(engine, grouping.names,
                           Composed("FROM known UNION ALL FROM tallied_again")
                               .with("known", current.node())
                               .with("tallied_again", tallied_again(engine, grouping, unknown))
                               .node());
  }
  edit.remove(Composed("SELECT file, position FROM merged WHERE file IS NOT NULL")
                  .with("merged", merged.node())
                  .node());
  edit.add(grouping.result_of(current.node()));

  GroupRefresh outcome{.rescanned = static_cast<int64_t>(unknown.size())};
  if (!tallies) return outcome;
  outcome.tallies =
      HeldRows::of(engine, grouping.names,
                   Composed(std::format("FROM kept ANTI JOIN changed ON {} UNION ALL FROM renewed",
                                        agree_in(grouping.keys, "kept", "changed")))
                       .with("kept", tallies->node())
                       .with("changed", changed.node())
                       .with("renewed", current.node())
                       .node());
  return outcome;
}

}  // namespace serac::sql
