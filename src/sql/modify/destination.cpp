#include "sql/modify/destination.h"

#include <format>

#include "base/error.h"
#include "base/lexer.h"
#include "base/properties.h"

namespace serac::sql {
namespace {

bool allows_wap(const TableMetadata& metadata) {
  return bool_property(metadata.properties, "write.wap.enabled", false);
}

}  // namespace

std::string Destination::name() const {
  if (target.branch == kMainBranch) return table.id.to_string();
  return std::format("branch {} of {}", quote_name_if_needed(target.branch), table.id.to_string());
}

std::string Destination::remark(bool has_changed) const {
  if (!ignored_setting.empty()) {
    return std::format("; {} was ignored, as the table's write.wap.enabled is not true",
                       ignored_setting);
  }
  if (target.wap_id.empty() || !has_changed) return {};
  return std::format("; staged as '{}', and not visible until it is published", target.wap_id);
}

Destination destination_of(const Relation& relation, const SparkSettings& settings) {
  if (relation.is_metadata()) {
    fail(ErrorKind::Invalid, "{} is a metadata table, which can only be read", relation.name());
  }
  if (relation.is_past) {
    fail(ErrorKind::Invalid,
         "a tag or an earlier version of {} can only be read: write to the table or to a branch",
         relation.name());
  }
  const TableMetadata& metadata = *relation.table.metadata;
  Destination destination{.table = relation.table};
  WriteTarget& target = destination.target;
  if (relation.branch) target.branch = *relation.branch;
  const bool has_id = !settings.wap_id.empty();
  // A branch in the table's name wins over the session's.
  const bool has_branch = !settings.wap_branch.empty() && !relation.branch;
  if (!has_id && !has_branch) return destination;
  if (!allows_wap(metadata)) {
    destination.ignored_setting = has_id ? kWapIdKey : kWapBranchKey;
    return destination;
  }
  if (has_id && has_branch) {
    fail(ErrorKind::Invalid, "both {} and {} are set: RESET one", kWapIdKey, kWapBranchKey);
  }
  target.wap_id = settings.wap_id;
  if (has_branch) target = {.branch = settings.wap_branch, .may_create_branch = true};
  // Refuses a tag, or an id with a branch, before any row is written.
  version_to_change(metadata, target);
  return destination;
}

std::string_view branch_to_read(const TableMetadata& metadata, const SparkSettings& settings) {
  const bool applies = !settings.wap_branch.empty() &&
                       metadata.refs.contains(settings.wap_branch) && allows_wap(metadata);
  if (applies) return settings.wap_branch;
  return kMainBranch;
}

}  // namespace serac::sql
