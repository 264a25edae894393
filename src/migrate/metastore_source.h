#pragma once

#include <optional>
#include <string_view>

#include "catalog/metastore/metastore.h"
#include "migrate/hive_table.h"

namespace serac::hive {

/// A Hive table, by its name in a catalog that is a metastore.
struct MetastoreSource {
  CatalogBackend* catalog;
  /// As that catalog has it.
  TableId id;

  Metastore& metastore() const { return *catalog->metastore(); }
};

/// Nothing where the text is rather a folder: it has a slash, or its catalog is no metastore.
std::optional<MetastoreSource> metastore_source(CatalogBackend& catalog, std::string_view text);

/// Finds the files of its partitions, wherever they lie. Refuses a table whose files are not simply
/// its rows, or are in a format that Serac does not read.
HiveTable read_metastore_table(const MetastoreSource& source, bool takes_text);

/// A metastore's table or a folder, whichever the text names.
HiveTable read_source(CatalogBackend& catalog, FileIO& io, std::string_view text, bool takes_text);

}  // namespace serac::hive
