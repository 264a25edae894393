#include <algorithm>
#include <set>

#include "base/error.h"
#include "catalog/file_removal.h"
#include "commit/other_tables.h"
#include "maintain/cleanup.h"
#include "maintain/retention.h"

namespace serac {
namespace {

std::vector<SnapshotPtr> snapshots_where(const TableMetadata& metadata,
                                         const std::set<int64_t>& ids, bool are_listed) {
  std::vector<SnapshotPtr> snapshots = metadata.snapshots.to_vector();
  std::erase_if(snapshots, [&](auto& one) { return ids.contains(one->id) != are_listed; });
  return snapshots;
}

/// A schema stays if a snapshot has it, or if it is the last to describe a column that a spec or an
/// equality delete needs.
std::vector<int32_t> needless_schemas(const TableMetadata& metadata,
                                      std::span<const SnapshotPtr> snapshots,
                                      const std::set<int32_t>& columns) {
  std::set<int32_t> needed{metadata.current_schema_id};
  for (const SnapshotPtr& snapshot : snapshots) {
    if (!snapshot->schema_id) return {};
    needed.insert(*snapshot->schema_id);
  }
  for (const int32_t column : columns) {
    if (find_field(metadata.schema().fields, column) != nullptr) continue;
    const auto newest = std::find_if(metadata.schemas.rbegin(), metadata.schemas.rend(),
                                     [&](auto& one) { return find_field(one->fields, column); });
    if (newest != metadata.schemas.rend()) needed.insert((*newest)->id);
  }
  std::vector<int32_t> needless;
  for (const auto& schema : metadata.schemas) {
    if (!needed.contains(schema->id)) needless.push_back(schema->id);
  }
  return needless;
}

void remove_needless_layouts(const TableMetadata& metadata, std::span<const SnapshotPtr> snapshots,
                             const ReachableFiles& files, std::vector<TableUpdate>& updates) {
  std::set<int32_t> columns = files.key_ids();
  std::vector<int32_t> specs;
  for (const PartitionSpec& spec : metadata.specs) {
    if (spec.id != metadata.default_spec_id && !files.spec_ids().contains(spec.id)) {
      specs.push_back(spec.id);
      continue;
    }
    for (const PartitionField& field : spec.fields) columns.insert(field.source_id);
  }
  if (!specs.empty()) updates.emplace_back(update::RemoveSpecs{specs});
  const std::vector<int32_t> schemas = needless_schemas(metadata, snapshots, columns);
  if (!schemas.empty()) updates.emplace_back(update::RemoveSchemas{schemas});
}

/// The keys of their manifest lists.
std::set<std::string> keys_only_of(const TableMetadata& metadata, const std::set<int64_t>& ids) {
  std::set<std::string> keys;
  for (const SnapshotPtr& one : snapshots_where(metadata, ids, true)) keys.insert(one->key_id);
  for (const SnapshotPtr& one : snapshots_where(metadata, ids, false)) keys.erase(one->key_id);
  keys.erase("");
  return keys;
}

/// What an expiry has found out, over all its attempts.
struct Expiry {
  /// The version of the last attempt.
  TableState before;
  /// Only shrinks, so that `kept` never holds the files of a snapshot that goes.
  std::optional<std::set<int64_t>> ids{};
  ReachableFiles kept{};
};

/// Reads all that stays before it commits: if that is damaged, the old snapshots are the way back.
class ExpiryChange final : public Change {
 public:
  ExpiryChange(const ExpiryOptions& options, const std::stop_token& stop, Expiry& expiry)
      : options_(options), stop_(stop), expiry_(expiry) {}

  std::vector<TableUpdate> build(const TableState& table) override {
    const TableMetadata& metadata = *table.metadata;
    Expired expired = apply_retention(metadata, options_, table.context.runtime->now_ms());
    std::set<int64_t> ids;
    for (const SnapshotPtr& snapshot : snapshots_where(metadata, expired.snapshots, true)) {
      if (!expiry_.ids || expiry_.ids->contains(snapshot->id)) ids.insert(snapshot->id);
    }
    expiry_.before = table;
    expiry_.ids = ids;

    std::vector<TableUpdate> updates;
    for (std::string& name : expired.refs) updates.emplace_back(update::RemoveRef{std::move(name)});
    if (ids.empty() && !options_.clean_metadata) return updates;
    const std::vector<SnapshotPtr> staying = snapshots_where(metadata, ids, false);
    expiry_.kept.add_snapshots(table, staying, stop_);
    if (!ids.empty()) {
      updates.emplace_back(update::RemoveSnapshots{std::vector(ids.begin(), ids.end())});
    }
    for (const std::string& id : keys_only_of(metadata, ids)) {
      updates.emplace_back(update::RemoveEncryptionKey{id});
    }
    if (options_.clean_metadata) remove_needless_layouts(metadata, staying, expiry_.kept, updates);
    return updates;
  }

 private:
  const ExpiryOptions& options_;
  const std::stop_token& stop_;
  Expiry& expiry_;
};

ReachableFiles files_only_of(const TableState& table, const std::set<int64_t>& ids,
                             const ReachableFiles& kept, const std::stop_token& stop) {
  ReachableFiles files;
  files.add_snapshots(table, snapshots_where(*table.metadata, ids, true), stop, &kept);
  files.subtract(kept);
  return files;
}

ExpiryResult count(const ReachableFiles& files, size_t snapshots) {
  ExpiryResult result{.snapshots = static_cast<int64_t>(snapshots)};
  for (const auto& [key, file] : files.files()) {
    result.bytes += file.size;
    switch (file.role) {
      case FileRole::Data: ++result.data_files; break;
      case FileRole::PositionDeletes: ++result.position_delete_files; break;
      case FileRole::EqualityDeletes: ++result.equality_delete_files; break;
      case FileRole::Statistics: ++result.statistics_files; break;
      case FileRole::Manifest: ++result.manifests; break;
      default: ++result.manifest_lists;
    }
  }
  return result;
}

}  // namespace

ExpiryResult expire(Job& job, const ExpiryOptions& options) {
  check_may_delete_files(*job.catalog, job.table, "expire the snapshots of");
  for (const int64_t id : options.snapshot_ids) version_by_id(*job.table.metadata, id);
  Expiry expiry;
  job.retry_conflicts([&] {
    expiry = {};
    job.commit(std::make_unique<ExpiryChange>(options, job.stop, expiry));
  });
  if (expiry.ids->empty()) return {};
  try {
    // A REST catalog may have let another writer's commit in first.
    expiry.kept.add_snapshots(job.table, job.table.metadata->snapshots, job.stop);
    ReachableFiles files = files_only_of(expiry.before, *expiry.ids, expiry.kept, job.stop);
    spare_shared_files(*job.catalog, expiry.before, files, job.stop);
    files.remove_all(job.table.context, job.stop);
    return count(files, expiry.ids->size());
  } catch (const Error& error) {
    fail(error.kind(),
         "{} snapshots of {} have expired, but deleting their files has stopped, and "
         "remove_orphan_files can finish it: {}",
         expiry.ids->size(), job.name(), std::string_view(error.what()));
  }
}

ExpiryResult preview_expiry(const Job& job) {
  const std::set<int64_t> ids = expirable_snapshots(job);
  if (ids.empty()) return {};
  ReachableFiles kept;
  kept.add_snapshots(job.table, snapshots_where(*job.table.metadata, ids, false), job.stop);
  return count(files_only_of(job.table, ids, kept, job.stop), ids.size());
}

std::set<int64_t> expirable_snapshots(const Job& job) {
  return apply_retention(*job.table.metadata, {}, job.runtime().now_ms()).snapshots;
}

}  // namespace serac
