#pragma once

#include <utility>

#include "catalog/catalog_backend.h"
#include "serac/error.h"

namespace serac {

/// Creates a namespace if it is missing, and drops it again unless it is kept.
class BorrowedNamespace {
 public:
  BorrowedNamespace(CatalogBackend& catalog, Namespace space)
      : catalog_(catalog), space_(std::move(space)) {
    try {
      if (catalog.find_namespace(space_)) return;
      catalog.create_namespace(space_, {});
      drops_ = true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::AlreadyExists) throw;
    }
  }
  BorrowedNamespace(const BorrowedNamespace&) = delete;
  ~BorrowedNamespace() {
    try {
      if (drops_) catalog_.drop_namespace(space_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): another writer has a table in it
    }
  }

  void keep() { drops_ = false; }

 private:
  CatalogBackend& catalog_;
  Namespace space_;
  bool drops_ = false;
};

/// Whether a try at creating a table may have failed because another writer created it meanwhile,
/// or failed and dropped the namespace.
inline bool lost_race_to_create(const Error& error, CatalogBackend& catalog,
                                const Namespace& space) {
  return error.kind() == ErrorKind::AlreadyExists ||
         (error.kind() == ErrorKind::NotFound && !catalog.find_namespace(space));
}

}  // namespace serac
