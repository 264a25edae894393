#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "catalog/catalog_backend.h"
#include "catalog/embedded/catalog_database.h"
#include "catalog/embedded/writer_queue.h"
#include "catalog/file_removal.h"
#include "catalog/metadata_files.h"

namespace serac {
namespace {

using Move = CatalogDatabase::Move;

/// The last version of a table that was read or written.
struct KnownVersion {
  std::string location;
  MetadataPtr metadata;
};

class EmbeddedCatalog final : public CatalogBackend {
 public:
  EmbeddedCatalog(std::string_view warehouse, Context context)
      : warehouse_(absolute_location(warehouse)),
        context_(std::move(context)),
        database_(local_path(warehouse_), context_.io) {}

  const Context& context() const override { return context_; }

  void create_namespace(const Namespace& space, const Properties& properties) override {
    database_.create_namespace(space, properties);
  }
  std::optional<Properties> find_namespace(const Namespace& space) override {
    return database_.find_namespace(space);
  }
  std::vector<Namespace> list_namespaces(const Namespace& parent) override {
    return database_.list_namespaces(parent);
  }
  void drop_namespace(const Namespace& space) override { database_.drop_namespace(space); }

  std::vector<TableId> list_tables(const Namespace& space) override {
    return database_.list(space, EntryKind::Table);
  }
  void rename_table(const TableId& id, const TableId& new_id) override {
    database_.rename(id, EntryKind::Table, new_id);
  }
  void drop_table(const TableId& id) override { database_.drop(id, EntryKind::Table); }

  std::optional<TableState> find_table(const TableId& id) override {
    return table_at(id, database_.find(id));
  }

  FindTable freeze() override {
    return [this, entries = database_.all_entries()](const TableId& id) {
      const auto entry = entries->find(id);
      return entry == entries->end() ? std::nullopt : table_at(id, entry->second);
    };
  }

  std::string default_location(const TableId& id) override {
    const Properties properties = find_namespace(id.space).value_or(Properties());
    std::string location = warehouse_;
    for (const std::string& level : id.space) location += '/' + escape_path_segment(level);
    if (const auto chosen = properties.find("location"); chosen != properties.end()) {
      location = absolute_location(chosen->second);
    }
    return location + '/' + escape_path_segment(id.name);
  }

  TableState register_table(const TableId& id, const std::string& metadata_location) override {
    const std::string location = absolute_location(metadata_location);
    const MetadataPtr metadata = read_metadata_file(*context_.io, location);
    const Move move{id, "", location};
    database_.move(EntryKind::Table, {&move, 1});
    return remember({id, location, metadata, context_});
  }

  /// Locations are absolute, so the tables of a copied warehouse still lie in the original.
  void check_owns_files(const TableState& table) override {
    refuse_if_registered_twice(table);
    std::filesystem::path folder = std::filesystem::absolute(local_path(table.metadata->location));
    for (; folder.has_relative_path(); folder = folder.parent_path()) {
      std::error_code missing;
      if (std::filesystem::equivalent(folder / "catalog.db", database_.path(), missing)) return;
      if (std::filesystem::exists(folder / "catalog.db", missing)) {
        fail(ErrorKind::Invalid,
             "the files of {} lie in another warehouse, '{}', as they do after a warehouse is "
             "copied",
             table.id.to_string(), folder.string());
      }
    }
  }

  std::vector<TableState> commit(std::span<const TableCommit> commits) override {
    std::vector<TableState> tables;
    std::vector<std::optional<TableState>> bases;
    std::vector<Move> moves;
    publish(EntryKind::Table, moves, [&] {
      for (const TableCommit& commit : commits) {
        tables.push_back(write_next(commit, bases.emplace_back(find_table(commit.id)), moves));
      }
    });
    for (size_t i = 0; i < tables.size(); ++i) {
      remember(tables[i]);
      if (bases[i]) remove_superseded_metadata(*this, *bases[i]->metadata, tables[i]);
    }
    return tables;
  }

  std::shared_ptr<void> take_turn(const TableId& id, const std::stop_token& stop) override {
    return wait_for_turn(database_.queue_path(), id.to_string(), stop);
  }

  std::vector<TableId> list_views(const Namespace& space) override {
    return database_.list(space, EntryKind::View);
  }
  void rename_view(const TableId& id, const TableId& new_id) override {
    database_.rename(id, EntryKind::View, new_id);
  }
  void drop_view(const TableId& id) override { database_.drop(id, EntryKind::View); }

  std::optional<ViewState> find_view(const TableId& id) override {
    const std::optional<CatalogEntry> entry = database_.find(id);
    if (!entry || entry->kind != EntryKind::View) return std::nullopt;
    return ViewState{id, entry->metadata_location,
                     read_view_file(*context_.io, entry->metadata_location)};
  }

  void commit_view(const ViewState& base, const ViewMetadata& next) override {
    check_catalog_name(base.id.name);
    std::vector<Move> moves;
    publish(EntryKind::View, moves, [&] {
      moves.emplace_back(base.id, base.metadata_location,
                         write_view_file(context_, next, base.metadata_location));
      context_.io->sync({&moves[0].next, 1}, "");
    });
  }

 private:
  void refuse_if_registered_twice(const TableState& table) {
    const auto entries = database_.all_entries();
    const std::string folder = local_path(table.metadata->metadata_folder()) + '/';
    for (const auto& [id, entry] : *entries) {
      if (id == table.id || !entry.metadata_location.contains(folder)) continue;
      const std::optional<TableState> other = table_at(id, entry);
      if (other && other->metadata->uuid == table.metadata->uuid) {
        fail(ErrorKind::Invalid, "{} shares its files with {}", table.id.to_string(),
             id.to_string());
      }
    }
  }

  std::optional<TableState> table_at(const TableId& id, const std::optional<CatalogEntry>& entry) {
    if (!entry || entry->kind != EntryKind::Table) return std::nullopt;
    const std::string& location = entry->metadata_location;
    const auto known = context_.runtime->cache.find<KnownVersion>(id.to_string());
    if (known && known->location == location) {
      return TableState{id, location, known->metadata, context_};
    }
    return remember({id, location, read_metadata_file(*context_.io, location), context_});
  }

  /// Writes and syncs the table's next metadata file, and adds the move to it.
  TableState write_next(const TableCommit& commit, const std::optional<TableState>& base,
                        std::vector<Move>& moves) {
    if (!base) check_catalog_name(commit.id.name);
    const TableMetadata* before = base ? base->metadata.get() : nullptr;
    const std::string previous = base ? base->metadata_location : "";
    check_requirements(before, commit.requirements);
    if (!commit.base_location.empty() && commit.base_location != previous) {
      fail(ErrorKind::Conflict, "another writer committed first");
    }
    if (base && commit.updates.empty()) {
      moves.emplace_back(commit.id, previous, previous);
      return *base;
    }
    const auto metadata = std::make_shared<const TableMetadata>(
        apply_updates(before, previous, commit.updates, context_.runtime->now_ms()));
    const std::string location = write_metadata_file(context_, *metadata, previous);
    moves.emplace_back(commit.id, previous, location);
    context_.io->sync({&location, 1}, base ? before->location : "");
    return {commit.id, location, metadata, context_};
  }

  /// Makes the moves that `write_files` adds, or removes their files if it is sure that it has not.
  void publish(EntryKind kind, const std::vector<Move>& moves,
               const std::function<void()>& write_files) {
    try {
      write_files();
      database_.move(kind, moves);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::CommitUnknown) throw;
      for (const Move& move : moves) {
        if (move.next != move.previous) context_.io->remove_quietly(move.next);
      }
      throw;
    }
  }

  TableState remember(TableState table) const {
    constexpr size_t kBytesPerItem = 4096;
    const size_t items = table.metadata->snapshots.size() + table.metadata->schemas.size();
    context_.runtime->cache.put(
        table.id.to_string(),
        std::make_shared<const KnownVersion>(table.metadata_location, table.metadata),
        items * kBytesPerItem);
    return table;
  }

  const std::string warehouse_;
  const Context context_;
  CatalogDatabase database_;
};

}  // namespace

std::shared_ptr<CatalogBackend> open_embedded_catalog(std::string_view warehouse, Context context) {
  return std::make_shared<EmbeddedCatalog>(warehouse, std::move(context));
}

}  // namespace serac
