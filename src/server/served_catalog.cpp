#include "server/served_catalog.h"

#include "base/error.h"
#include "catalog/sql/sql_store.h"

namespace serac::server {

std::shared_ptr<ServedCatalog> ServedCatalog::over(CatalogBackend& catalog,
                                                   std::vector<std::string> allowed_locations,
                                                   std::vector<std::string> private_files) {
  Namespace top;
  const auto* pointers = dynamic_cast<const PointerCatalog*>(&catalog.owner_of(top));
  auto* store = pointers == nullptr ? nullptr : dynamic_cast<SqlStore*>(pointers->store().get());
  if (store == nullptr)
    fail(ErrorKind::Unsupported, "only a catalog on SQLite or PostgreSQL can be served");
  if (pointers->warehouse().empty())
    fail(ErrorKind::Invalid, "a catalog needs a warehouse to be served");
  for (std::string& location : allowed_locations) location = absolute_location(location);
  allowed_locations.push_back(pointers->warehouse());
  private_files.push_back(store->database().path());
  std::erase(private_files, "");
  return std::make_shared<ServedCatalog>(
      *pointers, store->database(),
      std::make_shared<const Folders>(allowed_locations, private_files));
}

ServedCatalog::ServedCatalog(const PointerCatalog& catalog, Database& database,
                             std::shared_ptr<const Folders> allowed)
    : PointerCatalog(catalog.store(), catalog.warehouse(),
                     {catalog.context().runtime, confined_io(catalog.context().io, allowed)}),
      database_(database),
      io_(catalog.context().io),
      allowed_(std::move(allowed)) {}

}  // namespace serac::server
