#include "sql/load/agreement.h"

#include <utility>
#include <vector>

#include "base/error.h"
#include "base/properties.h"
#include "spec/layout_text.h"
#include "text/decoder.h"

namespace serac::sql {
namespace {

/// What decides the partition of a row.
auto effective_fields(const PartitionSpec& spec) {
  std::vector<std::pair<int32_t, Transform>> fields;
  for (const PartitionField& field : spec.fields) {
    if (PartitionSpec{.fields = {field}}.is_unpartitioned()) continue;
    fields.emplace_back(field.source_id, field.transform);
  }
  return fields;
}

[[noreturn]] void fail_disagreeing(const TableState& table, std::string_view flag,
                                   std::string_view given, std::string_view actual) {
  fail(
      ErrorKind::Invalid,
      "{} '{}' disagrees with table {}, which has {}; leave the flag out, or run ALTER TABLE first",
      flag, given, table.id.to_string(), actual.empty() ? "none" : std::format("'{}'", actual));
}

}  // namespace

void check_agrees(const TableState& table, const LoadOptions& options) {
  const TableMetadata& metadata = *table.metadata;
  const Schema& schema = metadata.schema();
  if (!options.partition_by.empty() &&
      effective_fields(parse_partition_spec(options.partition_by, schema)) !=
          effective_fields(metadata.spec())) {
    fail_disagreeing(table, "--partition-by", options.partition_by,
                     format_partition_spec(metadata.spec(), schema));
  }
  if (!options.sort_by.empty() &&
      parse_sort_order(options.sort_by, schema).fields != metadata.sort_order().fields) {
    fail_disagreeing(table, "--sort-by", options.sort_by,
                     format_sort_order(metadata.sort_order(), schema));
  }
  Properties properties = metadata.properties;
  properties["format-version"] = std::to_string(metadata.format_version);
  for (const auto& [key, value] : options.properties) {
    const std::optional<std::string_view> actual = find_property(properties, key);
    if (actual == value) continue;
    fail_disagreeing(table, "--property", key + "=" + value, actual.value_or(""));
  }
}

GivenTypes parse_types(const Properties& types) {
  GivenTypes parsed;
  for (const auto& [column, type] : types) {
    try {
      parsed.emplace(text::fold_case(column), Type::parse(type));
    } catch (const Error&) {
      rethrow_in("--type", column + "=" + type, ErrorKind::Invalid);
    }
  }
  return parsed;
}

void check_types(std::span<const Field> fields, const GivenTypes& types) {
  GivenTypes unused = types;
  for_each_field(fields, [&](std::span<const Field* const> path) {
    const auto given = unused.extract(text::fold_case(full_name(path)));
    const std::string actual = given ? path.back()->type.to_string() : "";
    if (!given || given.mapped().to_string() == actual) return;
    fail(ErrorKind::Invalid, "--type gives column '{}' the type {}, but the table's is {}",
         given.key(), given.mapped().to_string(), actual);
  });
  if (unused.empty()) return;
  fail(ErrorKind::Invalid, "--type names '{}', which is not a column", unused.begin()->first);
}

}  // namespace serac::sql
