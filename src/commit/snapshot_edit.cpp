#include "commit/snapshot_edit.h"

#include "base/error.h"
#include "base/properties.h"

namespace serac {

TableVersion version_to_change(const TableMetadata& metadata, const WriteTarget& target) {
  const bool is_main = target.branch == kMainBranch;
  if (!target.wap_id.empty() && !is_main) {
    fail(ErrorKind::Invalid, "a write cannot both go to the branch '{}' and be staged as '{}'",
         target.branch, target.wap_id);
  }
  if (!target.wap_id.empty() && !bool_property(metadata.properties, "write.wap.enabled", false)) {
    fail(ErrorKind::Invalid, "staging a write as '{}' needs the table property write.wap.enabled",
         target.wap_id);
  }
  const auto ref = metadata.refs.find(target.branch);
  if (ref == metadata.refs.end()) {
    if (is_main || target.may_create_branch) return current_version(metadata);
    fail(ErrorKind::NotFound, "the table has no branch '{}'", target.branch);
  }
  if (ref->second.is_tag) {
    fail(ErrorKind::Invalid, "'{}' is a tag, and only a branch can be written", target.branch);
  }
  return version_by_ref(metadata, target.branch);
}

}  // namespace serac
