#include "commit/snapshot_change.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <stdexcept>

#include "base/error.h"
#include "commit/commit_settings.h"
#include "commit/conflicts.h"
#include "commit/encryption_changes.h"
#include "commit/ingest_state.h"
#include "commit/manifest_filter.h"
#include "commit/manifest_merge.h"
#include "commit/snapshot_summary.h"
#include "manifest/manifest_reader.h"
#include "manifest/manifest_writer.h"
#include "storage/clean_up.h"

namespace serac {
namespace {

/// Fills in what a version 1 list may lack and later versions require.
void complete_description(const TableState& table, int64_t parent_id, ManifestFile& manifest) {
  if (!manifest.added_snapshot_id) manifest.added_snapshot_id = parent_id;
  if (manifest.files.is_known() && manifest.rows.is_known()) return;
  CountsByStatus files{0, 0, 0};
  CountsByStatus rows{0, 0, 0};
  read_manifest(*table.context.io, *table.metadata, manifest, std::vector<int32_t>(),
                [&](const ManifestEntry& entry) {
                  files.add(entry.status, 1);
                  rows.add(entry.status, entry.file.record_count);
                });
  manifest.files = files;
  manifest.rows = rows;
}

/// Gives new manifests the snapshot's sequence number and, from version 3, their row ids.
void assign_numbers(const TableMetadata& metadata, Snapshot& snapshot, ManifestList& manifests) {
  int64_t next_row_id = metadata.next_row_id;
  // Oldest first, so that row ids rise in the order in which rows were written.
  for (ManifestFile& manifest : std::views::reverse(manifests)) {
    for (int64_t* number : {&manifest.sequence_number, &manifest.min_sequence_number}) {
      if (*number == kUnassignedSequence) *number = snapshot.sequence_number;
    }
    if (metadata.format_version >= 3 && !manifest.holds_deletes && !manifest.first_row_id) {
      manifest.first_row_id = next_row_id;
      next_row_id += *manifest.rows.live();
    }
  }
  if (metadata.format_version >= 3) {
    snapshot.first_row_id = metadata.next_row_id;
    snapshot.added_rows = next_row_id - metadata.next_row_id;
  }
}

class SnapshotChange final : public Change {
 public:
  SnapshotChange(const TableState& table, SnapshotEdit edit, ArrangeManifests arrange)
      : context_(table.context),
        written_for_(table.metadata),
        edit_(std::move(edit)),
        arrange_(std::move(arrange)),
        commit_uuid_(context_.runtime->new_uuid()) {
    for (const auto* files : {&edit_.added, &edit_.adopted}) {
      for (const DataFile& file : *files) files_.push_back(&file);
    }
    while (snapshot_id_ == 0 || written_for_->find_snapshot(snapshot_id_)) {
      snapshot_id_ = static_cast<int64_t>(context_.runtime->random() >> 1);
    }
  }

  std::vector<TableUpdate> build(const TableState& table) override {
    check_for_conflicts(edit_, *written_for_, table);
    if (only_checks()) return {};
    if (!edit_.adopted.empty()) check_encrypted_alike(*written_for_, table);
    remove_all(attempt_files_);
    try {
      return add_snapshot(table);
    } catch (...) {
      // The transaction may go on, and new_files() must not name files that were never written.
      remove_all(attempt_files_);
      if (manifests_version_ == 0) remove_all(own_manifest_files_);
      throw;
    }
  }

  bool only_checks() const override { return edit_.is_empty() && edit_.operation.empty(); }

  std::vector<std::string> new_files() const override {
    std::vector<std::string> paths = own_manifest_files_;
    paths.insert(paths.end(), attempt_files_.begin(), attempt_files_.end());
    for (const DataFile& file : edit_.added) paths.push_back(file.path);
    return paths;
  }

  bool is_in(const TableMetadata& metadata) const override {
    return metadata.find_snapshot(snapshot_id_) != nullptr;
  }

 private:
  std::vector<TableUpdate> add_snapshot(const TableState& table) {
    const TableMetadata& metadata = *table.metadata;
    if (manifests_version_ != metadata.format_version) write_own_manifests(metadata);

    const SnapshotPtr parent = version_to_change(metadata, edit_.target).snapshot;
    const auto new_path = [&] { return new_manifest_path(metadata, attempt_files_); };
    ManifestList inherited = inherited_manifests(table, parent);
    const std::vector<DataFile> removed =
        remove_from_manifests(table, edit_, snapshot_id_, inherited, new_path);
    ManifestList manifests(own_manifests_.rbegin(), own_manifests_.rend());
    Properties totals = summary(removed, parent.get());
    inherit_ingest_state(metadata, parent, totals);
    std::ranges::move(
        arrange_ ? arrange_(table, inherited, snapshot_id_, new_path, totals)
                 : merge_manifests(table, inherited, own_manifests_.size(), snapshot_id_, new_path),
        std::back_inserter(manifests));

    Snapshot snapshot{
        .id = snapshot_id_,
        .parent_id = parent ? std::optional(parent->id) : std::nullopt,
        .sequence_number = metadata.format_version == 1 ? 0 : metadata.last_sequence_number + 1,
        .summary = std::move(totals),
        .schema_id = metadata.current_schema_id};
    assign_numbers(metadata, snapshot, manifests);
    snapshot.manifest_list = std::format("{}/snap-{}-{}-{}.avro", metadata.metadata_folder(),
                                         snapshot_id_, ++attempts_, commit_uuid_);
    attempt_files_.push_back(snapshot.manifest_list);
    std::vector<TableUpdate> updates = write_manifest_list(context_, metadata, snapshot, manifests);

    // Later than the version before it, so that each snapshot has a time at which it was current.
    snapshot.timestamp_ms =
        std::max(context_.runtime->now_ms(), metadata.last_updated_ms + (parent ? 1 : 0));
    updates.emplace_back(update::AddSnapshot{std::move(snapshot)});
    if (edit_.target.wap_id.empty()) updates.emplace_back(move_branch(metadata));
    return updates;
  }

  Properties summary(std::span<const DataFile> removed, const Snapshot* parent) const {
    Properties summary = summarize_snapshot(files_, removed, parent);
    if (!edit_.operation.empty()) summary["operation"] = edit_.operation;
    if (!edit_.target.wap_id.empty()) summary["wap.id"] = edit_.target.wap_id;
    summary.insert(edit_.target.summary.begin(), edit_.target.summary.end());
    return summary;
  }

  update::SetRef move_branch(const TableMetadata& metadata) const {
    const auto known = metadata.refs.find(edit_.target.branch);
    SnapshotRef ref = known == metadata.refs.end() ? SnapshotRef{} : known->second;
    ref.snapshot_id = snapshot_id_;
    return {edit_.target.branch, ref};
  }

  void remove_all(std::vector<std::string>& paths) const {
    clean_up(*context_.io, paths);
    paths.clear();
  }

  /// Notes the path in `owner` before any file is there, so that a failure leaves nothing behind.
  std::string new_manifest_path(const TableMetadata& metadata, std::vector<std::string>& owner) {
    return owner.emplace_back(
        std::format("{}/{}-m{}.avro", metadata.metadata_folder(), commit_uuid_, manifest_count_++));
  }

  std::optional<int64_t> kept_sequence_number(const DataFile& file) const {
    const auto kept = edit_.kept_sequence_numbers.find(file.path);
    return kept == edit_.kept_sequence_numbers.end() ? std::nullopt : std::optional(kept->second);
  }

  void write_own_manifests(const TableMetadata& metadata) {
    remove_all(own_manifest_files_);
    own_manifests_.clear();
    manifests_version_ = 0;
    const int64_t target_bytes = CommitSettings(metadata.properties).manifest_bytes;
    std::map<std::pair<int32_t, bool>, std::vector<const DataFile*>> groups;
    for (const DataFile* file : files_) {
      groups[{file->spec_id, file->content != FileContent::Data}].push_back(file);
    }
    for (const auto& [kind, files] : groups) {
      for (auto next = files.begin(); next != files.end();) {
        ManifestWriter writer(context_, metadata, kind.first, kind.second, snapshot_id_);
        const int64_t header_bytes = writer.size();
        for (; next != files.end() && writer.size() - header_bytes < target_bytes; ++next) {
          writer.add_new(**next, kept_sequence_number(**next));
        }
        own_manifests_.push_back(
            std::move(writer).finish(new_manifest_path(metadata, own_manifest_files_)));
      }
    }
    manifests_version_ = metadata.format_version;
  }

  ManifestList inherited_manifests(const TableState& table, const SnapshotPtr& parent) const {
    ManifestList manifests = *read_manifest_list(context_, *table.metadata, parent);
    for (ManifestFile& manifest : manifests) complete_description(table, parent->id, manifest);
    std::erase_if(manifests,
                  [](const ManifestFile& manifest) { return manifest.files.live() == 0; });
    return manifests;
  }

  const Context context_;
  const MetadataPtr written_for_;
  const SnapshotEdit edit_;
  const ArrangeManifests arrange_;
  /// Those that it adds.
  std::vector<const DataFile*> files_;
  const std::string commit_uuid_;
  int64_t snapshot_id_ = 0;
  int attempts_ = 0;
  int manifest_count_ = 0;

  /// The manifests of `files_`, which every attempt in the same format version shares.
  std::vector<ManifestFile> own_manifests_;
  std::vector<std::string> own_manifest_files_;
  int manifests_version_ = 0;
  /// The manifest list and rewritten manifests of the last attempt.
  std::vector<std::string> attempt_files_;
};

}  // namespace

Snapshot& added_snapshot(std::vector<TableUpdate>& updates) {
  for (TableUpdate& one : updates) {
    if (auto* add = std::get_if<update::AddSnapshot>(&one)) return add->snapshot;
  }
  throw std::logic_error("a change has added no snapshot");
}

std::unique_ptr<Change> snapshot_change(const TableState& table, SnapshotEdit edit,
                                        ArrangeManifests arrange) {
  version_to_change(*table.metadata, edit.target);
  return std::make_unique<SnapshotChange>(table, std::move(edit), std::move(arrange));
}

}  // namespace serac
