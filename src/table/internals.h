#pragma once

#include <memory>

#include "catalog/catalog_backend.h"
#include "scan/scan_plan.h"
#include "serac/catalog.h"

namespace serac {

/// The way between the public handles and what they hold.
struct Internals {
  static Catalog catalog(std::shared_ptr<CatalogBackend> backend) {
    return Catalog(std::move(backend));
  }
  static const std::shared_ptr<CatalogBackend>& backend(const Catalog& catalog) {
    return catalog.backend_;
  }

  /// A null catalog makes it read-only.
  static Table table(std::shared_ptr<CatalogBackend> catalog, TableState state);
  static const TableState& state(const Table& table);

  static Scan scan(const TableState& table, const ScanOptions& options);

  /// For the sql folder, where the state's type is complete.
  template <typename SessionType>
  static auto& session(SessionType& session) {
    return *session.state_;
  }
};

}  // namespace serac
