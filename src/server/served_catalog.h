#pragma once

#include "catalog/pointer/pointer_catalog.h"
#include "catalog/sql/database.h"
#include "server/confinement.h"

namespace serac::server {

/// A SQL catalog that touches no file outside its allowed locations.
class ServedCatalog final : public PointerCatalog {
 public:
  /// `private_files` stay out of reach even where they lie in the warehouse. Throws unless
  /// `catalog` is on SQLite or PostgreSQL, and has a warehouse.
  static std::shared_ptr<ServedCatalog> over(CatalogBackend& catalog,
                                             std::vector<std::string> allowed_locations,
                                             std::vector<std::string> private_files);

  ServedCatalog(const PointerCatalog& catalog, Database& database,
                std::shared_ptr<const Folders> allowed);

  Database& database() const { return database_; }
  const Folders& allowed() const { return *allowed_; }

  /// Only among this server's threads: another process must not hold up its clients.
  std::shared_ptr<void> take_turn(const TableId& id, const std::stop_token& stop) override {
    return turns_.take(id, stop);
  }

 private:
  Context context_of(const MetadataPtr& table) const override {
    return {context().runtime, confined_io(io_, allowed_, table)};
  }

  Database& database_;
  const std::shared_ptr<FileIO> io_;
  const std::shared_ptr<const Folders> allowed_;
  LocalTurns turns_;
};

}  // namespace serac::server
