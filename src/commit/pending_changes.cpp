#include "commit/pending_changes.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "storage/clean_up.h"

namespace serac {
namespace {

/// The oldest tables have no UUID until an upgrade gives them one, so their history has to tell.
bool is_same_table(const TableMetadata& then, const TableMetadata& now) {
  if (then.uuid == now.uuid) return true;
  const SnapshotPtr snapshot = then.current_snapshot();
  return then.uuid.empty() && snapshot && now.find_snapshot(snapshot->id);
}

}  // namespace

PendingChanges::PendingChanges(std::shared_ptr<CatalogBackend> catalog, TableState table)
    : catalog_(std::move(catalog)), base_(std::move(table)), staged_(base_) {}

PendingChanges::~PendingChanges() {
  if (!may_have_committed_) remove_files_from(0);
}

void PendingChanges::remove_files_from(size_t first) const {
  for (const auto& change : changes_ | std::views::drop(first)) {
    clean_up(*base_.context.io, change->new_files());
  }
}

const TableState& PendingChanges::staged() {
  while (steps_.size() < changes_.size()) {
    std::vector<TableUpdate> updates = changes_[steps_.size()]->build(staged_);
    if (!updates.empty()) {
      Runtime& runtime = *base_.context.runtime;
      TableMetadata next = apply_updates(staged_.metadata.get(), "", updates, runtime.now_ms());
      encryption_.complete(runtime, staged_.metadata.get(), next, updates);
      staged_.metadata = std::make_shared<const TableMetadata>(std::move(next));
    }
    steps_.emplace_back(staged_.metadata, std::move(updates));
  }
  return staged_;
}

bool PendingChanges::only_checks() const {
  return std::ranges::all_of(changes_, &Change::only_checks);
}

void PendingChanges::use_context(const Context& context) {
  base_.context = staged_.context = context;
}

void PendingChanges::cut_to(size_t count) {
  remove_files_from(count);
  changes_.resize(count);
  steps_.resize(count);
  staged_.metadata = steps_.empty() ? base_.metadata : steps_.back().metadata;
}

bool PendingChanges::refresh() {
  std::optional<TableState> current = catalog_->find_table(base_.id);
  if (base_.metadata && (!current || !is_same_table(*base_.metadata, *current->metadata))) {
    fail(ErrorKind::Conflict, "another writer dropped {} meanwhile", base_.id.to_string());
  }
  if (!current || current->metadata_location == base_.metadata_location) return false;
  staged_ = base_ = std::move(*current);
  steps_.clear();
  return std::ranges::any_of(changes_,
                             [&](const auto& change) { return change->is_in(*base_.metadata); });
}

void PendingChanges::sync_new_files() {
  std::vector<std::string> paths;
  for (const auto& change : changes_) {
    for (std::string& path : change->new_files()) {
      if (!synced_.contains(path)) paths.push_back(std::move(path));
    }
  }
  base_.context.io->sync(paths, base_.metadata ? base_.metadata->location : "");
  // Only now, or a second commit would pass over a file that could not be stored.
  synced_.insert(paths.begin(), paths.end());
}

TableCommit PendingChanges::request() {
  staged();
  TableCommit commit{
      .id = base_.id, .base_location = base_.metadata_location, .base = base_.metadata};
  for (const Step& step : steps_) {
    commit.updates.insert(commit.updates.end(), step.updates.begin(), step.updates.end());
  }
  commit.requirements = requirements_for(base_.metadata.get(), commit.updates);
  // A check is of a branch that the updates need not move.
  if (base_.metadata && std::ranges::any_of(changes_, &Change::only_checks)) {
    const auto& refs = base_.metadata->refs;
    if (!refs.contains(kMainBranch)) {
      commit.requirements.emplace_back(require::RefAt{std::string(kMainBranch), std::nullopt});
    }
    for (const auto& [name, ref] : refs) {
      commit.requirements.emplace_back(require::RefAt{name, ref.snapshot_id});
    }
  }
  return commit;
}

void PendingChanges::settle(TableState committed) {
  staged_ = base_ = std::move(committed);
  changes_.clear();
  steps_.clear();
  may_have_committed_ = false;
}

}  // namespace serac
