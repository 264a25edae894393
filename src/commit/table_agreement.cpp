#include "commit/table_agreement.h"

#include <utility>
#include <vector>

#include "base/error.h"
#include "base/properties.h"
#include "spec/layout_text.h"
#include "spec/write_order.h"

namespace serac {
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

void check_agrees(const TableState& table, const std::optional<std::string>& partition_by,
                  std::string_view sort_by, const Properties& given) {
  const TableMetadata& metadata = *table.metadata;
  const Schema& schema = metadata.schema();
  if (partition_by && effective_fields(parse_partition_spec(*partition_by, schema)) !=
                          effective_fields(metadata.spec())) {
    fail_disagreeing(table, "--partition-by", *partition_by,
                     format_partition_spec(metadata.spec(), schema));
  }
  if (!sort_by.empty() && parse_write_order(sort_by, schema) != write_order_of(metadata)) {
    fail_disagreeing(table, "--sort-by", sort_by, format_write_order(metadata));
  }
  Properties properties = metadata.properties;
  properties["format-version"] = std::to_string(metadata.format_version);
  for (const auto& [key, value] : given) {
    const std::optional<std::string_view> actual = find_property(properties, key);
    if (actual == value) continue;
    fail_disagreeing(table, "--property", key + "=" + value, actual.value_or(""));
  }
}

}  // namespace serac
