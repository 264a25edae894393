#pragma once

#include <memory>

#include "catalog/catalog_backend.h"
#include "modify/keyed_changes.h"

namespace serac::ingestion {

/// Remembers the keys that ordered changes have deleted, so that a stale change cannot bring a row
/// back. They are in a table beside the one that lost the rows, and are committed first: that a key
/// is noted too early only turns away changes that its delete will undo.
class DeletedKeys {
 public:
  DeletedKeys(std::shared_ptr<CatalogBackend> catalog, const TableId& owner);

  const TableId& id() const { return id_; }
  void turn_away_stale(const TableState& owner, KeyedChanges& changes);
  /// The batches have the key's columns.
  void add(const TableState& owner, const TableKey& key, const Batches& deletes);

 private:
  /// Whether it exists, for this very table and key. Throws if another table has its name.
  static bool serves(const TableState& table, const TableState& owner, const TableKey& key);

  const std::shared_ptr<CatalogBackend> catalog_;
  const TableId id_;
  KeyIndex index_{KeyIndex::Kind::Exact};
};

}  // namespace serac::ingestion
