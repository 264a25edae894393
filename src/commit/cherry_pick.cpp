#include "commit/cherry_pick.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "commit/ref_moves.h"
#include "commit/snapshot_change.h"
#include "scan/snapshot_files.h"
#include "spec/evolution.h"

namespace serac {
namespace {

constexpr const char* kWapId = "wap.id";
constexpr const char* kPublishedWapId = "published-wap-id";
constexpr const char* kSourceId = "source-snapshot-id";
constexpr const char* kReplacesPartitions = "replace-partitions";

std::string_view summary_of(const Snapshot& snapshot, std::string_view key) {
  return find_property(snapshot.summary, key).value_or("");
}

/// The snapshot that first made the change, which copies share.
std::string origin_of(const TableMetadata& metadata, const Snapshot& snapshot) {
  std::string origin = std::to_string(snapshot.id);
  const Snapshot* copy = &snapshot;
  // Damaged metadata may hold a cycle.
  for (size_t steps = 0; copy != nullptr && steps < metadata.snapshots.size(); ++steps) {
    const std::optional<int64_t> source = parse_integer(summary_of(*copy, kSourceId));
    if (!source) break;
    origin = std::to_string(*source);
    copy = metadata.find_snapshot(*source).get();
  }
  return origin;
}

/// One snapshot, as it bears on one version of its table.
class Pick {
 public:
  Pick(const TableState& table, int64_t snapshot_id)
      : table_(table),
        metadata_(*table.metadata),
        source_(version_by_id(metadata_, snapshot_id)),
        snapshot_(*source_.snapshot),
        main_(ancestors_of(metadata_, metadata_.current_snapshot())) {}

  bool is_fast_forward() const {
    return snapshot_.parent_id == (main_.empty() ? std::nullopt : std::optional(main_[0]->id));
  }

  void check_is_new() const {
    const std::string_view wap_id = summary_of(snapshot_, kWapId);
    const std::string origin = origin_of(metadata_, snapshot_);
    for (const SnapshotPtr& ancestor : main_) {
      if (!wap_id.empty() && (summary_of(*ancestor, kWapId) == wap_id ||
                              summary_of(*ancestor, kPublishedWapId) == wap_id)) {
        refuse(std::format("'{}' was already published, as snapshot {}", wap_id, ancestor->id));
      }
      if (ancestor->id == snapshot_.id) refuse("it is already an ancestor of the current snapshot");
      if (origin_of(metadata_, *ancestor) == origin) {
        refuse(std::format("it was already applied, as snapshot {}", ancestor->id));
      }
    }
  }

  void check_can_be_repeated() const {
    const bool is_append = operation_of(snapshot_) == "append";
    if (!is_append && (operation_of(snapshot_) != "overwrite" ||
                       !bool_property(snapshot_.summary, kReplacesPartitions, false))) {
      refuse("it is neither an append nor a dynamic overwrite, and its parent is not current");
    }
    check_nothing_expired_since();
    check_schema();
    if (!is_append) check_partitions_are_unchanged();
  }

  SnapshotEdit edit() const {
    SnapshotEdit edit{.operation = std::string(operation_of(snapshot_))};
    Properties& summary = edit.target.summary;
    summary[kSourceId] = std::to_string(snapshot_.id);
    if (const auto wap_id = summary_of(snapshot_, kWapId); !wap_id.empty()) {
      summary[kPublishedWapId] = wap_id;
    }
    for (ManifestEntry& entry : files_changed_by(table_, source_.snapshot, std::nullopt)) {
      if (entry.file.content == FileContent::Data) {
        (entry.is_live() ? edit.adopted : edit.removed).push_back(std::move(entry.file));
      } else if (entry.is_live()) {
        refuse("it adds delete files, and its parent is not current");
      }
    }
    return edit;
  }

 private:
  [[noreturn]] void refuse(std::string_view reason) const {
    fail(ErrorKind::Invalid, "cannot cherry-pick snapshot {} of {}: {}", snapshot_.id,
         table_.id.to_string(), reason);
  }

  void check_nothing_expired_since() const {
    if (main_.empty()) return;
    const Snapshot& oldest = *main_.back();
    if (!oldest.parent_id || oldest.timestamp_ms <= snapshot_.timestamp_ms) return;
    // What the snapshot itself descends from cannot have been a copy of it.
    for (const SnapshotPtr& ancestor : ancestors_of(metadata_, source_.snapshot)) {
      if (ancestor->parent_id == oldest.parent_id) return;
    }
    refuse("later snapshots have expired, so it may have been applied already");
  }

  void check_schema() const {
    if (const auto column = newly_required_column(*source_.schema, metadata_.schema())) {
      refuse(std::format("the column {} has become required since", *column));
    }
  }

  void check_partitions_are_unchanged() const {
    const auto parent = std::ranges::find(main_, snapshot_.parent_id, &Snapshot::id);
    if (snapshot_.parent_id && parent == main_.end()) {
      refuse("it overwrites a snapshot that is not an ancestor of the current one");
    }
    const std::vector<int32_t> no_metrics;
    std::set<PartitionId> replaced;
    std::set<int32_t> written_specs;
    for (const ManifestEntry& entry : files_changed_by(table_, source_.snapshot, no_metrics)) {
      if (entry.file.content == FileContent::Data) replaced.insert(partition_id(entry.file));
      if (entry.is_live()) written_specs.insert(entry.file.spec_id);
    }
    // Of a file of another spec, it copies the rows that stay, which later deletes would miss.
    const bool may_copy_rows =
        !replaced.empty() && replaced.begin()->first != replaced.rbegin()->first;
    for (const SnapshotPtr& later : std::span(main_.begin(), parent)) {
      for (const ManifestEntry& entry : files_changed_by(table_, later, no_metrics)) {
        const DataFile& file = entry.file;
        // A file of another spec may hold rows of any partition.
        const bool may_overlap = entry.is_live() && !written_specs.contains(file.spec_id);
        if ((file.content == FileContent::Data || may_copy_rows) &&
            (may_overlap || replaced.contains(partition_id(file)))) {
          refuse(std::format("snapshot {} has since changed a partition that it replaces ('{}')",
                             later->id, file.path));
        }
      }
    }
  }

  const TableState& table_;
  const TableMetadata& metadata_;
  const TableVersion source_;
  const Snapshot& snapshot_;
  /// Newest first.
  const std::vector<SnapshotPtr> main_;
};

class CherryPick final : public Change {
 public:
  CherryPick(MetadataPtr asked_on, int64_t snapshot_id, std::shared_ptr<int64_t> result)
      : asked_on_(std::move(asked_on)), snapshot_id_(snapshot_id), result_(std::move(result)) {}

  std::vector<TableUpdate> build(const TableState& table) override {
    std::vector<TableUpdate> updates =
        build_or_conflict(asked_on_, table, [&](const TableState&) { return apply_to(table); });
    if (result_) *result_ = std::get<update::SetRef>(updates.back()).ref.snapshot_id;
    return updates;
  }

  std::vector<std::string> new_files() const override {
    return copy_ ? copy_->new_files() : std::vector<std::string>();
  }

  bool is_in(const TableMetadata& metadata) const override {
    return copy_ && copy_->is_in(metadata);
  }

 private:
  std::vector<TableUpdate> apply_to(const TableState& table) {
    const Pick pick(table, snapshot_id_);
    pick.check_is_new();
    if (!copy_ && pick.is_fast_forward()) {
      return {branch_moved_to(*table.metadata, kMainBranch, snapshot_id_)};
    }
    pick.check_can_be_repeated();
    if (!copy_) copy_ = snapshot_change(table, pick.edit());
    return copy_->build(table);
  }

  const MetadataPtr asked_on_;
  const int64_t snapshot_id_;
  const std::shared_ptr<int64_t> result_;
  /// Made once, so that its snapshot keeps its id. Null while a fast-forward will do.
  std::unique_ptr<Change> copy_;
};

}  // namespace

std::unique_ptr<Change> cherry_pick(const TableState& table, int64_t snapshot_id,
                                    std::shared_ptr<int64_t> result) {
  return std::make_unique<CherryPick>(table.metadata, snapshot_id, std::move(result));
}

int64_t staged_snapshot(const TableState& table, std::string_view wap_id) {
  std::optional<int64_t> found;
  for (const SnapshotPtr& snapshot : table.metadata->snapshots) {
    if (wap_id.empty() || summary_of(*snapshot, kWapId) != wap_id) continue;
    if (found) {
      fail(ErrorKind::Invalid,
           "snapshots {} and {} of {} were both staged as '{}': cherry-pick one, or stage several "
           "writes on a branch",
           *found, snapshot->id, table.id.to_string(), wap_id);
    }
    found = snapshot->id;
  }
  if (!found) {
    fail(ErrorKind::NotFound, "no snapshot of {} was staged as '{}'", table.id.to_string(), wap_id);
  }
  return *found;
}

}  // namespace serac
