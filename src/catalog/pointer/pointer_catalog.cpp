#include "catalog/pointer/pointer_catalog.h"

#include <algorithm>

#include "base/error.h"
#include "base/lexer.h"
#include "base/properties.h"
#include "base/text.h"
#include "catalog/file_removal.h"
#include "catalog/metadata_files.h"
#include "spec/view_metadata.h"
#include "storage/locations.h"

namespace serac {
namespace {

/// The last version of a table that was read or written.
struct KnownVersion {
  std::string location;
  MetadataPtr metadata;
};

}  // namespace

PointerCatalog::PointerCatalog(std::shared_ptr<PointerStore> store, std::string_view warehouse,
                               Context context)
    : store_(std::move(store)),
      warehouse_(warehouse.empty() ? "" : absolute_location(warehouse)),
      context_(std::move(context)) {}

FindTable PointerCatalog::freeze() {
  const auto entries = store_->all_entries();
  if (!entries) return CatalogBackend::freeze();
  return [this, entries](const TableId& id) {
    const auto entry = entries->find(id);
    return entry == entries->end() ? std::nullopt : table_at(id, entry->second);
  };
}

std::string PointerCatalog::namespace_folder(const Namespace& space) {
  const std::string chosen = find_namespace(space).value_or(Properties())["location"];
  if (!chosen.empty()) return absolute_location(chosen);
  if (warehouse_.empty()) {
    fail(ErrorKind::Invalid,
         "a new table in {} has nowhere to go: set the catalog's warehouse, or give the namespace "
         "or the table a location",
         dotted_name(space));
  }
  return store_->folder_in(warehouse_, space);
}

std::string PointerCatalog::default_location(const TableId& id) {
  return namespace_folder(id.space) + '/' + escape_path_segment(id.name);
}

TablePlacement PointerCatalog::place_table(const TableId& id, const TableMetadata& draft) {
  if (!find_namespace(id.space)) fail_no_namespace(id.space);
  const std::optional<CatalogEntry> entry = store_->find(id);
  // That another writer has created the table shows at the commit.
  if (entry && entry->kind == EntryKind::View) require_free(id, entry);
  return {draft.location.empty() ? default_location(id) : draft.location, context_};
}

TableState PointerCatalog::point_table_at(const TableId& id, const std::string& previous,
                                          const std::string& metadata_location,
                                          MetadataPtr metadata) {
  const std::string location = metadata ? metadata_location : absolute_location(metadata_location);
  const PointerMove move{
      id, previous, location,
      metadata ? std::move(metadata) : read_metadata_file(*context_.io, location)};
  store_->move(EntryKind::Table, {&move, 1});
  return remember(id, location, move.table);
}

void PointerCatalog::check_owns_files(const TableState& table) {
  store_->check_owns_files(table);
  const auto entries = store_->all_entries();
  if (!entries) return;
  const std::string folder = comparable_location(table.metadata->metadata_folder());
  for (const auto& [id, entry] : *entries) {
    if (id == table.id || !is_within(comparable_location(entry.metadata_location), folder))
      continue;
    const std::optional<TableState> other = table_at(id, entry);
    if (other && other->metadata->uuid == table.metadata->uuid) {
      fail(ErrorKind::Invalid, "{} shares its files with {}", table.id.to_string(), id.to_string());
    }
  }
}

std::vector<TableState> PointerCatalog::commit(std::span<const TableCommit> commits) {
  if (store_->move_limit().empty()) return commit_together(commits);
  return commit_one_by_one(*this, commits, store_->move_limit(),
                           [&](const TableCommit& one) { return commit_together({&one, 1})[0]; });
}

std::vector<TableState> PointerCatalog::commit_together(std::span<const TableCommit> commits) {
  std::vector<TableState> tables;
  std::vector<std::optional<TableState>> bases;
  std::vector<PointerMove> moves;
  publish(EntryKind::Table, moves, [&] {
    for (const TableCommit& commit : commits) {
      tables.push_back(write_next(commit, bases.emplace_back(find_table(commit.id)), moves));
    }
  });
  for (size_t i = 0; i < tables.size(); ++i) {
    remember(tables[i].id, tables[i].metadata_location, tables[i].metadata);
    if (bases[i]) remove_superseded_metadata(*this, *bases[i]->metadata, tables[i]);
  }
  return tables;
}

std::optional<ViewState> PointerCatalog::find_view(const TableId& id) {
  const std::optional<CatalogEntry> entry = store_->find(id);
  if (!entry || entry->kind != EntryKind::View) return std::nullopt;
  return ViewState{id, entry->metadata_location,
                   read_view_file(*context_.io, entry->metadata_location)};
}

ViewState PointerCatalog::publish_view(const ViewState& base, const ViewMetadata& next) {
  check_catalog_name(base.id.name);
  std::vector<PointerMove> moves;
  publish(EntryKind::View, moves, [&] {
    moves.emplace_back(base.id, base.metadata_location,
                       write_view_file(context_, next, base.metadata_location), nullptr,
                       std::make_shared<const ViewMetadata>(next));
    if (base.metadata)
      moves[0].removed_properties = keys_only_in(base.metadata->properties, next.properties);
    context_.io->sync({&moves[0].next, 1}, "");
  });
  return {base.id, moves[0].next, moves[0].view};
}

std::optional<TableState> PointerCatalog::table_at(const TableId& id,
                                                   const std::optional<CatalogEntry>& entry) {
  if (!entry || entry->kind != EntryKind::Table) return std::nullopt;
  const std::string& location = entry->metadata_location;
  const auto known = context_.runtime->cache.find<KnownVersion>(warehouse_ + id.to_string());
  if (known && known->location == location) {
    return TableState{id, location, known->metadata, context_of(known->metadata)};
  }
  return remember(id, location, read_metadata_file(*context_.io, location));
}

/// Writes and syncs the table's next metadata file, and adds the move to it.
TableState PointerCatalog::write_next(const TableCommit& commit,
                                      const std::optional<TableState>& base,
                                      std::vector<PointerMove>& moves) {
  if (!base) check_catalog_name(commit.id.name);
  const TableMetadata* before = base ? base->metadata.get() : nullptr;
  const std::string previous = base ? base->metadata_location : "";
  check_requirements(before, commit.requirements);
  if (!commit.base_location.empty() && commit.base_location != previous) {
    fail(ErrorKind::Conflict, "another writer committed first");
  }
  if (base && commit.updates.empty()) {
    moves.emplace_back(commit.id, previous, previous, base->metadata);
    return *base;
  }
  const auto metadata = std::make_shared<const TableMetadata>(
      apply_updates(before, previous, commit.updates, context_.runtime->now_ms()));
  const std::string location = write_metadata_file(context_, *metadata, previous);
  moves.emplace_back(commit.id, previous, location, metadata);
  if (base)
    moves.back().removed_properties = keys_only_in(before->properties, metadata->properties);
  // A folder that has held a metadata file is durable itself.
  const std::string folder = metadata->metadata_folder();
  context_.io->sync({&location, 1}, !base                         ? ""
                                    : is_within(previous, folder) ? folder
                                                                  : before->location);
  return {commit.id, location, metadata, context_of(metadata)};
}

/// Makes the moves that `write_files` adds, or removes their files if it is sure that it has not.
void PointerCatalog::publish(EntryKind kind, const std::vector<PointerMove>& moves,
                             const std::function<void()>& write_files) {
  bool was_asked = false;
  try {
    write_files();
    was_asked = true;
    store_->move(kind, moves);
  } catch (const Error& error) {
    bool is_in_doubt = error.kind() == ErrorKind::CommitUnknown;
    // Between Serac and a metastore a request may be repeated, and refused for its own success.
    if (is_in_doubt || (was_asked && store_->metastore() != nullptr)) {
      try {
        if (std::ranges::any_of(moves, [&](auto& move) { return turns_out_made(move); })) return;
      } catch (const Error&) {
        is_in_doubt = true;
      }
    }
    if (error.kind() == ErrorKind::CommitUnknown) throw;
    if (is_in_doubt) {
      fail(ErrorKind::CommitUnknown, "{}; the change may or may not have been made",
           std::string_view(error.what()));
    }
    for (const PointerMove& move : moves) {
      if (move.next != move.previous) context_.io->remove_quietly(move.next);
    }
    throw;
  }
}

/// False proves nothing, since the request may still be on its way.
bool PointerCatalog::turns_out_made(const PointerMove& move) {
  const std::optional<CatalogEntry> entry = store_->find(move.id);
  if (!entry || move.next == move.previous) return false;
  if (entry->metadata_location == move.next) return true;
  const std::optional<TableState> table = table_at(move.id, entry);
  return table && std::ranges::contains(table->metadata->metadata_log, move.next,
                                        &MetadataLogEntry::location);
}

TableState PointerCatalog::remember(const TableId& id, const std::string& location,
                                    MetadataPtr metadata) const {
  context_.runtime->cache.put(warehouse_ + id.to_string(),
                              std::make_shared<const KnownVersion>(location, metadata),
                              bytes_in_memory(*metadata));
  Context context = context_of(metadata);
  return {id, location, std::move(metadata), std::move(context)};
}

}  // namespace serac
