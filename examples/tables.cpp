// Creates a table, appends to it, reads it as it is and as it was, and changes it.

#include <arrow/c/bridge.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>

#include <iostream>

#include "serac/serac.h"

namespace {

/// Any Arrow reader will do; this one holds a few rows given as JSON.
serac::Rows orders_from_json(std::string_view json) {
  const auto type =
      arrow::struct_({arrow::field("id", arrow::int64()), arrow::field("country", arrow::utf8()),
                      arrow::field("amount", arrow::float64())});
  const auto array = arrow::json::ArrayFromJSONString(type, json).ValueOrDie();
  const auto batch = arrow::RecordBatch::FromStructArray(array).ValueOrDie();
  const auto reader = arrow::RecordBatchReader::Make({batch}).ValueOrDie();

  serac::Rows rows;
  const arrow::Status status = arrow::ExportRecordBatchReader(reader, rows.get());
  if (!status.ok()) status.Abort();
  return rows;
}

void print(const serac::Rows& rows) {
  const auto reader = arrow::ImportRecordBatchReader(rows.get()).ValueOrDie();
  std::cout << reader->ToTable().ValueOrDie()->ToString();
}

void change(serac::Catalog& catalog, serac::Table& orders) {
  const int64_t before = orders.current_snapshot()->id;
  orders.delete_where("amount < 100");
  orders.update_where("country = 'DE' and amount > 200", {{"amount", "200"}});
  const serac::WriteResult result =
      orders.upsert(orders_from_json(R"([[3, "DE", 99.0], [4, "JP", 15.0]])"), {"id"});
  std::cout << result.updated << " updated, " << result.inserted << " inserted\n";

  print(orders.changes({.after = before, .pair_updates = true, .key = {"id"}}));
  orders.roll_back_to(before);

  if (catalog.has_table("demo.archive")) catalog.purge_table("demo.archive");
  auto transaction = catalog.begin();
  auto current = transaction.load_table("demo.orders");
  auto archive = transaction.create_table("demo.archive", current.schema());
  archive.append(current.scan({.filter = "id < 3"}).read());
  current.delete_where("id < 3");
  transaction.commit();

  orders.alter({serac::AddColumn{"coupon", serac::Type::parse("string")},
                serac::ReplacePartitionField{"country", "bucket(4, id)"}});
  orders.create_ref({.name = "march", .is_tag = true});
}

void run() {
  auto catalog = serac::Catalog::open("warehouse");
  if (!catalog.has_namespace("demo")) catalog.create_namespace("demo");
  if (catalog.has_table("demo.orders")) catalog.purge_table("demo.orders");

  const auto schema = serac::Schema::parse("id long not null, country string, amount double");
  auto orders = catalog.create_table("demo.orders", schema, {.partition_by = "country"});

  orders.append(orders_from_json(R"([[1, "DE", 250.0], [2, "FR", 80.0]])"));
  const int64_t first = orders.current_snapshot()->id;
  orders.append(orders_from_json(R"([[3, "DE", 120.5]])"));

  print(orders.scan({.filter = "amount > 100", .columns = {"id", "amount"}}).read());
  std::cout << "rows at first: " << orders.scan({.snapshot_id = first}).count() << '\n';
  change(catalog, orders);

  serac::rewrite_data_files(orders, {.sort_by = "amount", .options = {{"rewrite-all", "true"}}});
  serac::expire_snapshots(orders, {.retain_last = 3});
  for (const serac::Finding& finding : serac::examine(orders).findings) {
    std::cout << finding.message << ": " << finding.statement << '\n';
  }
}

}  // namespace

int main() {
  try {
    run();
  } catch (const serac::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
