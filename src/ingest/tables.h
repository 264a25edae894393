#pragma once

#include <functional>
#include <memory>

#include "commit/table_transaction.h"

namespace serac::ingestion {

/// What a table gets that is made for frequent commits, under the properties that are given.
Properties streaming_properties(const Properties& given);

/// Commits a change to a table, which `change` may have to create. Its namespace is created if need
/// be. It throws ErrorKind::Conflict or AlreadyExists where another writer got in between.
TableState change_or_create(const std::shared_ptr<CatalogBackend>& catalog, TableState table,
                            const std::function<void(TableTransaction&)>& change);

/// Its metadata is null if there is no such table.
TableState state_of(CatalogBackend& catalog, const TableId& id);

}  // namespace serac::ingestion
