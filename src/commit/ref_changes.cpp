#include "commit/ref_changes.h"

#include <format>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/utf8.h"

namespace serac {
namespace {

using Updates = std::vector<TableUpdate>;

std::string_view kind_of(bool is_tag) { return is_tag ? "tag" : "branch"; }

std::optional<SnapshotRef> find_ref(const TableState& table, std::string_view name) {
  const auto found = table.metadata->refs.find(name);
  return found == table.metadata->refs.end() ? std::nullopt : std::optional(found->second);
}

void validate(const Ref& ref) {
  if (ref.name.empty() || !is_valid_utf8(ref.name)) {
    fail(ErrorKind::Invalid, "a {} needs a name, in UTF-8", kind_of(ref.is_tag));
  }
  if (ref.is_tag && ref.name == kMainBranch) fail(ErrorKind::Invalid, "main must be a branch");
  if (ref.is_tag && (ref.min_snapshots_to_keep || ref.max_snapshot_age_ms)) {
    fail(ErrorKind::Invalid, "the tag '{}' has one snapshot, and so no snapshot retention",
         ref.name);
  }
  if (ref.max_ref_age_ms.value_or(1) < 1 || ref.min_snapshots_to_keep.value_or(1) < 1 ||
      ref.max_snapshot_age_ms.value_or(1) < 1) {
    fail(ErrorKind::Invalid, "the retention of '{}' must be above zero", ref.name);
  }
}

int64_t snapshot_for(const TableState& table, const Ref& ref) {
  if (ref.snapshot_id) return version_by_id(*table.metadata, *ref.snapshot_id).snapshot->id;
  if (const SnapshotPtr current = table.metadata->current_snapshot()) return current->id;
  fail(ErrorKind::Invalid, "{} has no current snapshot for the {} '{}' to point to",
       table.id.to_string(), kind_of(ref.is_tag), ref.name);
}

update::SetRef with_limits(SnapshotRef stored, const Ref& ref) {
  if (ref.max_ref_age_ms) stored.max_ref_age_ms = ref.max_ref_age_ms;
  if (ref.min_snapshots_to_keep) stored.min_snapshots_to_keep = ref.min_snapshots_to_keep;
  if (ref.max_snapshot_age_ms) stored.max_snapshot_age_ms = ref.max_snapshot_age_ms;
  return {ref.name, stored};
}

/// Adds updates that hold for as long as the ref stays as it is now.
void add_while_unchanged(TableTransaction& transaction, std::string_view name, Updates updates) {
  transaction.add(
      metadata_change([name = std::string(name), updates = std::move(updates),
                       expected = find_ref(transaction.table(), name)](const TableState& table) {
        const std::optional<SnapshotRef> ref = find_ref(table, name);
        if (ref != expected) {
          fail(ErrorKind::Conflict, "another writer {} meanwhile",
               ref ? std::format("set '{}' of {} to snapshot {}", name, table.id.to_string(),
                                 ref->snapshot_id)
                   : std::format("dropped '{}' of {}", name, table.id.to_string()));
        }
        for (const TableUpdate& update : updates) {
          const auto* set = std::get_if<update::SetRef>(&update);
          if (set == nullptr || table.metadata->find_snapshot(set->ref.snapshot_id)) continue;
          fail(ErrorKind::Conflict, "another writer expired snapshot {} of {} meanwhile",
               set->ref.snapshot_id, table.id.to_string());
        }
        return updates;
      }));
}

void create_empty_branch(TableTransaction& transaction, const Ref& ref) {
  transaction.all_or_none([&] {
    // The empty snapshot would otherwise be built on what another writer has put there.
    add_while_unchanged(transaction, kMainBranch, {});
    add_while_unchanged(transaction, ref.name, {});
    transaction.edit({.target = WriteTarget{.branch = ref.name, .may_create_branch = true},
                      .operation = "append"});
    add_while_unchanged(transaction, ref.name,
                        {with_limits(transaction.table().metadata->refs.at(ref.name), ref)});
  });
}

}  // namespace

void check_has_ref(const TableState& table, std::string_view name, bool is_tag) {
  const std::optional<SnapshotRef> ref = find_ref(table, name);
  if (!ref) {
    fail(ErrorKind::NotFound, "{} has no {} '{}'", table.id.to_string(), kind_of(is_tag), name);
  }
  if (ref->is_tag != is_tag) {
    fail(ErrorKind::Invalid, "'{}' is a {}, not a {}", name, kind_of(ref->is_tag), kind_of(is_tag));
  }
}

void create_ref(TableTransaction& transaction, const Ref& ref) {
  validate(ref);
  const TableState table = transaction.table();
  if (const std::optional<SnapshotRef> taken = find_ref(table, ref.name)) {
    fail(ErrorKind::AlreadyExists, "{} already has a {} '{}'", table.id.to_string(),
         kind_of(taken->is_tag), ref.name);
  }
  if (!ref.is_tag && !ref.snapshot_id && !table.metadata->current_snapshot()) {
    return create_empty_branch(transaction, ref);
  }
  const SnapshotRef stored{.snapshot_id = snapshot_for(table, ref), .is_tag = ref.is_tag};
  add_while_unchanged(transaction, ref.name, {with_limits(stored, ref)});
}

void replace_ref(TableTransaction& transaction, const Ref& ref) {
  validate(ref);
  const TableState table = transaction.table();
  check_has_ref(table, ref.name, ref.is_tag);
  SnapshotRef stored = table.metadata->refs.at(ref.name);
  stored.snapshot_id = snapshot_for(table, ref);
  add_while_unchanged(transaction, ref.name, {with_limits(stored, ref)});
}

void drop_ref(TableTransaction& transaction, std::string_view name) {
  const TableState table = transaction.table();
  if (name == kMainBranch) fail(ErrorKind::Invalid, "the branch main cannot be dropped");
  if (!find_ref(table, name)) {
    fail(ErrorKind::NotFound, "{} has no branch or tag '{}'", table.id.to_string(), name);
  }
  add_while_unchanged(transaction, name, {update::RemoveRef{std::string(name)}});
}

}  // namespace serac
