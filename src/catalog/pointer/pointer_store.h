#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "catalog/catalog_backend.h"
#include "catalog/turns.h"

namespace serac {

enum class EntryKind : uint8_t { Table, View };

inline std::string_view noun_of(EntryKind kind) {
  return kind == EntryKind::Table ? "table" : "view";
}

/// What a name stands for.
struct CatalogEntry {
  EntryKind kind = EntryKind::Table;
  std::string metadata_location;
};
using CatalogEntries = std::map<TableId, CatalogEntry>;

/// A name that gets a new metadata file. With the same one again, it is only checked.
struct PointerMove {
  TableId id;
  /// Empty for a name that must be free.
  std::string previous;
  std::string next;
  /// What is in the new file, for stores that keep a description of their own. One is null.
  MetadataPtr table{};
  std::shared_ptr<const ViewMetadata> view{};
  std::vector<std::string> removed_properties{};
};

/// Keeps namespaces, and for each table and view the location of its current metadata file.
/// Thread-safe. Functions that CatalogBackend has too are as there.
class PointerStore {
 public:
  virtual ~PointerStore() = default;

  virtual void create_namespace(const Namespace& space, const Properties& properties) = 0;
  virtual std::optional<Properties> find_namespace(const Namespace& space) = 0;
  virtual void update_namespace(const Namespace& space, const Properties& set,
                                std::span<const std::string> unset) = 0;
  virtual std::vector<Namespace> list_namespaces(const Namespace& parent) = 0;
  virtual void drop_namespace(const Namespace& space) = 0;
  /// Where a new table goes, unless its namespace has a location.
  virtual std::string folder_in(const std::string& warehouse, const Namespace& space) const = 0;

  virtual std::optional<CatalogEntry> find(const TableId& id) = 0;
  virtual std::vector<TableId> list(const Namespace& space, EntryKind kind) = 0;
  /// As they all are at one moment. Null if it cannot tell.
  virtual std::shared_ptr<const CatalogEntries> all_entries() { return nullptr; }
  virtual void rename(const TableId& id, EntryKind kind, const TableId& new_id) = 0;
  virtual void drop(const TableId& id, EntryKind kind) = 0;
  /// Drops a table, unless it has left the location where the move starts.
  virtual void drop_unmoved(const PointerMove& move);

  /// Why move() takes only one name at a time. Empty if it takes several.
  virtual std::string_view move_limit() const { return {}; }
  /// Makes all or none. Throws ErrorKind::Conflict if a name has left its previous location.
  virtual void move(EntryKind kind, std::span<const PointerMove> moves) = 0;

  virtual std::shared_ptr<void> take_turn(const TableId& id, const std::stop_token& stop) {
    return turns_.take(id, stop);
  }
  virtual void check_owns_files(const TableState& /*table*/) {}
  virtual Metastore* metastore() { return nullptr; }

 private:
  LocalTurns turns_;
};

/// Throws ErrorKind::NotFound unless there is an entry, of that kind.
void require_kind(const TableId& id, const std::optional<CatalogEntry>& entry, EntryKind kind);
/// Throws ErrorKind::AlreadyExists if there is one.
void require_free(const TableId& id, const std::optional<CatalogEntry>& entry);
/// Throws ErrorKind::Conflict unless it is where the move starts.
void require_unmoved(const PointerMove& move, const std::optional<CatalogEntry>& entry);

}  // namespace serac
