#pragma once

#include <memory>
#include <span>

#include "catalog/catalog_backend.h"
#include "ingest/rows/batch_decoder.h"

namespace serac::ingestion {

/// Throws unless it has the columns that dead letters need.
void check_takes_dead_letters(const TableState& table);

/// Commits the bad records that the table lacks, and creates it if need be. So a batch's can go in
/// before its rows do, however often that is repeated. They are encrypted if anything of
/// the target is. Returns whether there were any.
bool add_dead_letters(const std::shared_ptr<CatalogBackend>& catalog, const TableId& id,
                      const SourceName& source, const TableId& target,
                      const Properties& target_properties, std::span<const Rejection> rejections);

}  // namespace serac::ingestion
