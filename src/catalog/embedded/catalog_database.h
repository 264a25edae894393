#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "catalog/embedded/sqlite.h"
#include "catalog/table_state.h"

namespace serac {

enum class EntryKind : uint8_t { Table, View };

/// What a name stands for.
struct CatalogEntry {
  EntryKind kind = EntryKind::Table;
  std::string metadata_location;
};
using CatalogEntries = std::map<TableId, CatalogEntry>;

/// The rows of Java's JdbcCatalog, in a SQLite file that the first write creates. Thread-safe.
class CatalogDatabase {
 public:
  CatalogDatabase(std::string warehouse_folder, std::shared_ptr<FileIO> io);

  const std::string& path() const { return path_; }
  /// The file whose locks writers queue on.
  std::string queue_path() const { return path_ + "-queue"; }

  void create_namespace(const Namespace& space, const Properties& properties);
  std::optional<Properties> find_namespace(const Namespace& space);
  std::vector<Namespace> list_namespaces(const Namespace& parent);
  void drop_namespace(const Namespace& space);

  std::optional<CatalogEntry> find(const TableId& id);
  std::vector<TableId> list(const Namespace& space, EntryKind kind);
  /// Read again only after a change.
  std::shared_ptr<const CatalogEntries> all_entries();
  void rename(const TableId& id, EntryKind kind, const TableId& new_id);
  void drop(const TableId& id, EntryKind kind);

  /// A name that gets a new location. The previous one is empty for a name that must be free.
  struct Move {
    TableId id;
    std::string previous;
    std::string next;
  };
  /// Makes all or none. Throws ErrorKind::Conflict if a name has left its previous location.
  void move(EntryKind kind, std::span<const Move> moves);

 private:
  /// Whether there is a catalog to read yet.
  bool connect();
  void create_file();
  std::vector<Properties> query(const std::string& sql, Sqlite::Arguments arguments = {});
  void write(const std::function<void()>& action);

  bool has_namespace(const Namespace& space);
  void require_namespace(const Namespace& space);
  void require_entry(const TableId& id, EntryKind kind);
  void require_free_name(const TableId& id);
  void insert(const TableId& id, EntryKind kind, const std::string& location);

  const std::string folder_;
  const std::string path_;
  const std::shared_ptr<FileIO> io_;
  std::recursive_mutex mutex_;
  std::optional<Sqlite> database_;
  bool has_tables_ = false;
  /// With SQLite's data_version when they were read.
  std::shared_ptr<const CatalogEntries> entries_;
  std::string entries_version_;
};

/// Throws unless a table, view or namespace can have this name.
void check_catalog_name(std::string_view name);

}  // namespace serac
