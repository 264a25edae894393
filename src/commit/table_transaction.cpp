#include "commit/table_transaction.h"

#include <algorithm>
#include <set>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/lexer.h"
#include "commit/commit_settings.h"
#include "commit/definition_changes.h"
#include "commit/snapshot_change.h"

namespace serac {

namespace {

/// The oldest tables have no UUID until an upgrade gives them one, so their history has to tell.
bool is_same_table(const TableMetadata& then, const TableMetadata& now) {
  if (then.uuid == now.uuid) return true;
  const SnapshotPtr snapshot = then.current_snapshot();
  return then.uuid.empty() && snapshot && now.find_snapshot(snapshot->id);
}

}  // namespace

struct TableTransaction::State {
  State(std::shared_ptr<CatalogBackend> owner, TableState table)
      : catalog(std::move(owner)), base(std::move(table)), staged(base) {}

  ~State() {
    if (may_have_committed) return;
    for (const auto& change : changes) {
      for (const std::string& path : change->new_files()) base.context.io->remove_quietly(path);
    }
  }

  /// Builds the changes that `staged` does not hold yet.
  void stage() {
    for (; built < changes.size(); ++built) {
      std::vector<TableUpdate> more = changes[built]->build(staged);
      staged.metadata = std::make_shared<const TableMetadata>(
          apply_updates(staged.metadata.get(), "", more, base.context.runtime->now_ms()));
      std::ranges::move(more, std::back_inserter(updates));
    }
  }

  /// Adds a change that is checked at once, and is left out if it fails.
  void add_now(std::unique_ptr<Change> change) {
    stage();
    changes.push_back(std::move(change));
    try {
      stage();
    } catch (...) {
      changes.pop_back();
      throw;
    }
  }

  /// Moves the base to the catalog's version. Returns whether that holds the changes already.
  bool refresh() {
    std::optional<TableState> current = catalog->find_table(base.id);
    if (base.metadata && (!current || !is_same_table(*base.metadata, *current->metadata))) {
      fail(ErrorKind::Conflict, "another writer dropped {} meanwhile", base.id.to_string());
    }
    if (!current || current->metadata_location == base.metadata_location) return false;
    staged = base = std::move(*current);
    built = 0;
    updates.clear();
    const bool has_landed = std::ranges::any_of(
        changes, [&](const auto& change) { return change->is_in(*base.metadata); });
    may_have_committed |= has_landed;
    return has_landed;
  }

  void sync_new_files() {
    std::vector<std::string> paths;
    for (const auto& change : changes) {
      for (std::string& path : change->new_files()) {
        if (synced.insert(path).second) paths.push_back(std::move(path));
      }
    }
    base.context.io->sync(paths, base.metadata ? base.metadata->location : "");
  }

  /// After a lost reply, the catalog may show that the commit landed. That it does not show so
  /// proves nothing, since the request may still be on its way.
  bool turns_out_committed() {
    try {
      return refresh();
    } catch (const Error&) {
      return false;
    }
  }

  /// Returns the conflict, if another writer got in between.
  std::optional<Error> try_commit(const std::stop_token& stop) {
    const auto turn = catalog->take_turn(base.id, stop);
    if (refresh()) return std::nullopt;
    stage();
    if (updates.empty()) return std::nullopt;
    sync_new_files();
    throw_if_stopped(stop);
    const TableCommit request{base.id, requirements_for(base.metadata.get(), updates), updates};
    may_have_committed = true;
    try {
      base = catalog->commit(request);
    } catch (const Error& error) {
      if (turns_out_committed()) return std::nullopt;
      may_have_committed = error.kind() == ErrorKind::CommitUnknown;
      if (error.kind() != ErrorKind::Conflict) throw;
      return error;
    }
    return std::nullopt;
  }

  /// Waits twice as long each time, and up to half as long again by chance.
  void back_off(const CommitSettings& settings, int64_t attempt,
                const std::stop_token& stop) const {
    constexpr int64_t kStepMs = 50;
    constexpr int64_t kDayMs = 86'400'000;
    const Runtime& runtime = *base.context.runtime;
    int64_t wait = std::min(settings.min_wait_ms, kDayMs) << std::min<int64_t>(attempt, 20);
    wait += static_cast<int64_t>(runtime.random() % (wait / 2 + 1));
    for (wait = std::min(wait, settings.max_wait_ms); wait > 0; wait -= kStepMs) {
      throw_if_stopped(stop);
      runtime.sleep(std::min(wait, kStepMs));
    }
  }

  std::shared_ptr<CatalogBackend> catalog;
  /// Its metadata is null while the table does not exist.
  TableState base;
  std::vector<std::unique_ptr<Change>> changes;

  /// The base with the first `built` changes, which make these updates.
  TableState staged;
  size_t built = 0;
  std::vector<TableUpdate> updates;

  std::set<std::string> synced;
  bool may_have_committed = false;
};

TableTransaction::TableTransaction(std::unique_ptr<State> state) : state_(std::move(state)) {}

TableTransaction::TableTransaction(std::shared_ptr<CatalogBackend> catalog, TableState table)
    : state_(std::make_unique<State>(std::move(catalog), std::move(table))) {}

TableTransaction::TableTransaction(TableTransaction&&) noexcept = default;
TableTransaction::~TableTransaction() = default;

TableTransaction TableTransaction::create(std::shared_ptr<CatalogBackend> catalog,
                                          const TableId& id, const Schema& schema,
                                          const TableOptions& options) {
  TableState absent{.id = id, .context = catalog->context()};
  if (catalog->find_table(id)) {
    fail(ErrorKind::AlreadyExists, "the table {} already exists", id.to_string());
  }
  if (!catalog->find_namespace(id.space)) {
    fail(ErrorKind::NotFound, "there is no namespace {}", dotted_name(id.space));
  }
  TableOptions placed = options;
  placed.location = options.location.empty() ? catalog->default_location(id)
                                             : absolute_location(options.location);
  auto state = std::make_unique<State>(std::move(catalog), absent);
  state->add_now(define_table(absent, schema, placed));
  return TableTransaction(std::move(state));
}

TableTransaction TableTransaction::create_or_replace(std::shared_ptr<CatalogBackend> catalog,
                                                     const TableId& id, const Schema& schema,
                                                     const TableOptions& options) {
  const std::optional<TableState> table = catalog->find_table(id);
  if (!table) return create(std::move(catalog), id, schema, options);
  TableOptions placed = options;
  if (!options.location.empty()) placed.location = absolute_location(options.location);
  auto state = std::make_unique<State>(std::move(catalog), *table);
  state->add_now(define_table(*table, schema, placed));
  return TableTransaction(std::move(state));
}

const TableState& TableTransaction::table() {
  state_->stage();
  return state_->staged;
}

void TableTransaction::append(std::vector<DataFile> files) {
  // Built at commit, on the version that is current by then.
  if (!files.empty()) state_->changes.push_back(add_files(state_->staged, std::move(files)));
}

void TableTransaction::update_properties(Properties set, std::vector<std::string> unset) {
  state_->add_now(change_properties(std::move(set), std::move(unset)));
}

void TableTransaction::sort_by(std::string_view order) {
  state_->add_now(change_sort_order(std::string(order)));
}

TableState TableTransaction::commit(const std::stop_token& stop) {
  State& state = *state_;
  const Runtime& runtime = *state.base.context.runtime;
  const CommitSettings settings(state.staged.metadata->properties);
  // Data files can take long to sync, which is no reason to keep other writers waiting.
  state.sync_new_files();
  const int64_t started_ms = runtime.now_ms();
  for (int64_t attempt = 0;; ++attempt) {
    const std::optional<Error> conflict = state.try_commit(stop);
    if (!conflict) return state.base;
    if (attempt >= settings.retries || runtime.now_ms() - started_ms > settings.total_timeout_ms) {
      fail(ErrorKind::Conflict,
           "cannot commit to {} in {} attempts: {}; commit.retry.num-retries allows more",
           state.base.id.to_string(), attempt + 1, conflict->what());
    }
    state.back_off(settings, attempt, stop);
  }
}

}  // namespace serac
