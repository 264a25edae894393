#include "sql/catalog/table_parts.h"

#include <algorithm>
#include <format>
#include <memory>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "scan/metadata_tables.h"

namespace serac::sql {
namespace {

constexpr std::string_view kBranch = "branch_";
constexpr std::string_view kTag = "tag_";
constexpr std::string_view kSnapshot = "snapshot_id_";
constexpr std::string_view kTime = "at_timestamp_";

std::optional<std::string_view> after(std::string_view prefix, std::string_view name) {
  if (!equals_ignoring_case(name.substr(0, prefix.size()), prefix)) return std::nullopt;
  return name.substr(prefix.size());
}

std::optional<int64_t> number_after(std::string_view prefix, std::string_view name) {
  return after(prefix, name).and_then(parse_integer);
}

TableVersion version_of_ref(const TableState& table, std::string_view name, bool is_tag) {
  const auto& refs = table.metadata->refs;
  const auto ref = refs.find(name);
  const bool exists =
      ref == refs.end() ? name == kMainBranch && !is_tag : ref->second.is_tag == is_tag;
  if (exists) return version_by_ref(*table.metadata, name);
  const std::string cure =
      ref == refs.end() ? ""
                        : std::format(": to read it, write {}{}", is_tag ? kBranch : kTag, name);
  fail(ErrorKind::NotFound, "{} has no {} '{}'{}", table.id.to_string(), is_tag ? "tag" : "branch",
       name, cure);
}

}  // namespace

bool is_metadata_table(std::string_view name) {
  return std::ranges::contains(metadata_table_names(), to_lower(name));
}

bool names_part(std::string_view name) {
  return is_metadata_table(name) || after(kBranch, name) || after(kTag, name) ||
         number_after(kSnapshot, name) || number_after(kTime, name);
}

Relation part_of(const TableState& table, std::string_view name) {
  const TableMetadata& metadata = *table.metadata;
  Relation relation{table, current_version(metadata)};
  if (const auto branch = after(kBranch, name)) {
    relation.version = version_of_ref(table, *branch, false);
    relation.branch = *branch;
  } else if (const auto tag = after(kTag, name)) {
    relation.version = version_of_ref(table, *tag, true);
  } else if (const auto id = number_after(kSnapshot, name)) {
    relation.version = version_by_id(metadata, *id);
  } else if (const auto time = number_after(kTime, name)) {
    relation.version = version_as_of(metadata, *time);
  } else {
    relation.metadata_table = to_lower(name);
    relation.metadata_schema =
        std::make_shared<Schema>(metadata_table_schema(metadata, relation.metadata_table));
  }
  relation.is_past = !relation.branch && !relation.is_metadata();
  return relation;
}

}  // namespace serac::sql
