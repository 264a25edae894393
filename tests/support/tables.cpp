#include "support/tables.h"

#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "catalog/config/open_catalog.h"
#include "commit/table_transaction.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_types.h"
#include "support/context.h"

namespace serac::test {

Warehouse::Warehouse(Properties conf)
    : catalog(open_embedded_catalog(folder.path(), local_context(std::move(conf)))) {
  catalog->create_namespace({"db"}, {});
}

TableState Warehouse::create(const std::string& name, std::string_view columns,
                             const TableOptions& options) {
  return TableTransaction::create(catalog, {{"db"}, name}, Schema::parse(columns), options)
      .commit();
}

TableState Warehouse::append(const TableState& table, std::vector<DataFile> files) {
  TableTransaction transaction(catalog, table);
  transaction.append(std::move(files));
  return transaction.commit();
}

std::shared_ptr<arrow::RecordBatch> batch_from_json(const std::vector<Field>& fields,
                                                    std::string_view rows) {
  const auto type = arrow::struct_(to_arrow(fields)->fields());
  return unwrap(
      arrow::RecordBatch::FromStructArray(unwrap(arrow::json::ArrayFromJSONString(type, rows))));
}

std::vector<std::string> files_under(std::string_view location) {
  std::vector<std::string> names;
  std::error_code missing;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(local_path(location), missing)) {
    if (entry.is_regular_file()) names.push_back(entry.path().filename().string());
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace serac::test
