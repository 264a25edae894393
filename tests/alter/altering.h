#pragma once

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "datafile/arrow_values.h"
#include "serac/serac.h"
#include "spec/value_text.h"
#include "support/errors.h"
#include "support/tables.h"

namespace serac::test {

/// The table db.t, with one row.
class Altering : public testing::Test {
 protected:
  Altering() { append(table, R"([[1, "a1", "b1"]])"); }

  static void append(Table& to, std::string_view json) {
    to.append(export_rows(
        unwrap(arrow::RecordBatchReader::Make({batch_from_json(to.schema().fields, json)}))));
  }

  /// The catalog's current rows, sorted: "id=1 a=a1".
  std::vector<std::string> rows(const ScanOptions& options = {}) const {
    const Scan scan = catalog.load_table("db.t").scan(options);
    const Schema schema = scan.schema();
    std::vector<std::string> rows;
    const auto reader = import_rows(scan.read());
    while (const auto batch = next_batch(*reader)) {
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        std::vector<std::string> cells;
        for (const Field& field : schema.fields) {
          const Value value = value_at(field.type, *batch->GetColumnByName(field.name), row);
          cells.push_back(field.name + '=' + format_value(field.type, value));
        }
        rows.push_back(join(cells, " "));
      }
    }
    std::ranges::sort(rows);
    return rows;
  }

  Warehouse warehouse;
  Catalog catalog = Catalog::open(warehouse.folder.path());
  Table table = catalog.create_table("db.t", Schema::parse("id int not null, a string, b string"));
};

}  // namespace serac::test
