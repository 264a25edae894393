#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "catalog/catalog_backend.h"
#include "serac/catalog.h"
#include "spec/data_file.h"
#include "support/folders.h"

namespace serac::test {

/// A catalog in a temporary folder, with the namespace "db".
class Warehouse {
 public:
  explicit Warehouse(Properties conf = {});

  /// Creates db.NAME from Schema::parse(columns).
  TableState create(const std::string& name, std::string_view columns,
                    const TableOptions& options = {});
  /// Commits files of any content, which must exist.
  TableState append(const TableState& table, std::vector<DataFile> files);

  TempFolder folder;
  std::shared_ptr<CatalogBackend> catalog;
};

/// Rows from JSON, `[[1, "a"], [2, null]]`, in the types that to_arrow() gives the fields.
std::shared_ptr<arrow::RecordBatch> batch_from_json(const std::vector<Field>& fields,
                                                    std::string_view rows);

/// The names of the files at any depth under a location, sorted.
std::vector<std::string> files_under(std::string_view location);

}  // namespace serac::test
