#include "migrate/partition_values.h"

#include <algorithm>

#include "base/error.h"
#include "migrate/text/values.h"
#include "spec/value_text.h"

namespace serac::hive {
namespace {

bool spells(const Type& type, std::string_view text) {
  try {
    return format_value(type, parse_value(type, text)) == text;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Type infer_partition_type(const HiveTable& source, size_t column) {
  std::vector<std::string_view> values;
  for (const HivePartition& partition : source.partitions) {
    if (partition.values[column]) values.emplace_back(*partition.values[column]);
  }
  for (const TypeId id : {TypeId::Int, TypeId::Long, TypeId::Date}) {
    const auto fits = [&](std::string_view value) { return spells({id}, value); };
    if (!values.empty() && std::ranges::all_of(values, fits)) return {id};
  }
  return {TypeId::String};
}

Partition partition_values(const HivePartition& partition, std::span<const Field> columns) {
  Partition values;
  for (size_t i = 0; i < columns.size(); ++i) {
    try {
      const std::optional<std::string>& text = partition.values[i];
      values.push_back(text ? value_of_text(columns[i].type, *text) : Value());
      if (columns[i].required && is_null(values.back())) {
        fail(ErrorKind::Invalid, "it is required, and cannot be NULL");
      }
    } catch (...) {
      rethrow_in(std::format("folder '{}': column", partition.folder), columns[i].name,
                 ErrorKind::Invalid);
    }
  }
  return values;
}

}  // namespace serac::hive
