// Serac's side of the benchmarks. bench/contenders.py describes the requests it serves.
// usage: bench_worker sql|api THREADS

#include <arrow/array/array_base.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <chrono>
#include <format>
#include <iostream>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <vector>

#include "serac/catalog.h"
#include "serac/error.h"
#include "serac/load.h"
#include "serac/migration.h"
#include "serac/session.h"

namespace {

using Fields = std::vector<std::string>;

constexpr std::string_view table_name = "bench.orders";

template <typename T>
T value_of(arrow::Result<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return std::move(result).ValueUnsafe();
}

arrow::RecordBatchVector batches_of(const serac::Rows& rows) {
  return value_of(value_of(arrow::ImportRecordBatchReader(rows.get()))->ToRecordBatches());
}

serac::Rows rows_of(const arrow::RecordBatchVector& batches) {
  serac::Rows rows;
  const auto status =
      arrow::ExportRecordBatchReader(value_of(arrow::RecordBatchReader::Make(batches)), rows.get());
  if (!status.ok()) throw std::runtime_error(status.ToString());
  return rows;
}

Fields cells_of(const serac::Rows& rows) {
  Fields cells;
  for (const auto& batch : batches_of(rows)) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      for (const auto& column : batch->columns()) {
        cells.push_back(value_of(column->GetScalar(row))->ToString());
      }
    }
  }
  return cells;
}

serac::Properties pairs_of(const Fields& request, int first) {
  serac::Properties pairs;
  for (const std::string& pair : request | std::views::drop(first)) {
    pairs[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
  }
  return pairs;
}

/// One open catalog, with all that it has cached.
class Warehouse {
 public:
  Warehouse(std::string_view folder, const serac::Properties& settings, bool through_sql)
      : catalog_(settings.contains("uri") ? serac::Catalog::load("", settings)
                                          : serac::Catalog::open(folder, settings)),
        through_sql_(through_sql) {}

  Fields serve(const Fields& request) {
    const auto& name = request.at(0);
    if (name == "plan") return plan(request.at(1));
    if (name == "create") return create(request.at(1));
    if (name == "append") return append();
    if (name == "try_append") return try_append();
    if (name == "merge") return merge(request.at(1));
    if (name == "delete")
      return change(std::format("DELETE FROM {} WHERE {}", table_name, request.at(1)));
    if (name == "delete_keys") return delete_keys(request.at(1), std::stoi(request.at(2)));
    if (name == "call") return change(request.at(1));
    if (name == "add_files") return add_files(request.at(1));
    if (name == "load") return load(request);
    if (name == "set") return set(request);
    if (name == "query") return sql(request.at(2));
    if (name == "lookup") return lookup(request.at(1));
    throw std::runtime_error("no such request: " + name);
  }

 private:
  serac::Table& table() {
    if (!table_) table_ = catalog_.load_table(table_name);
    return *table_;
  }

  Fields sql(std::string_view text) { return cells_of(session().query(text)); }

  serac::Session& session() {
    if (!session_) session_.emplace(catalog_);
    return *session_;
  }

  Fields plan(const std::string& key) {
    const auto files = table().scan({.filter = "customer_id = " + key}).files();
    int64_t rows = 0;
    for (const auto& file : files) rows += file.rows;
    return {std::to_string(files.size()), std::to_string(rows)};
  }

  Fields create(const std::string& file) {
    // A table of its own turns the file into Arrow batches and a schema.
    serac::load(session(), {.files = {file}, .into = "bench.source"});
    const auto source = catalog_.load_table("bench.source");
    held_ = batches_of(source.scan().read());
    if (!catalog_.has_table(table_name)) catalog_.create_table(table_name, source.schema());
    table_ = catalog_.load_table(table_name);
    catalog_.purge_table("bench.source");
    return {};
  }

  Fields append() {
    table().append(rows_of(held_));
    return {table().current_snapshot().value().summary.at("total-records")};
  }

  Fields try_append() try {
    append();
    return {"committed"};
  } catch (const serac::Error& error) {
    if (error.kind() != serac::ErrorKind::Conflict) throw;
    return {"refused"};
  }

  Fields change(std::string_view statement) {
    sql(statement);
    return {};
  }

  Fields merge(std::string file) {
    for (size_t at = 0; (at = file.find('\'', at)) != std::string::npos; at += 2)
      file.insert(at, "'");
    return change(
        std::format("MERGE INTO {} t USING read_parquet('{}') s ON t.id = s.id "
                    "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
                    table_name, file));
  }

  /// Each file has keys from all over the table.
  Fields delete_keys(const std::string& condition, int files) {
    sql(std::format("CREATE TEMP TABLE keys AS SELECT id FROM {} WHERE {}", table_name, condition));
    for (int file = 0; file < files; ++file) {
      table().delete_keys(
          session().query(std::format("FROM keys WHERE hash(id) % {} = {}", files, file)));
    }
    return {};
  }

  Fields add_files(const std::string& folder) {
    serac::add_files(table(), {folder});
    return {};
  }

  Fields set(const Fields& request) {
    properties_ = pairs_of(request, 1);
    return {};
  }

  Fields load(const Fields& request) {
    const auto& layout = request.at(1);
    properties_["write.parquet.compression-level"] = request.at(2);
    serac::load(session(),
                {.files = {request.begin() + 3, request.end()},
                 .into = std::string(table_name),
                 .partition_by = layout == "partitioned" ? "month(ordered_at), country" : "",
                 .sort_by = layout == "sorted" ? "id" : "",
                 .properties = properties_});
    return {};
  }

  Fields lookup(const std::string& key) {
    if (through_sql_) return sql(std::format("SELECT * FROM {} WHERE id = {}", table_name, key));
    return cells_of(table().scan({.filter = "id = " + key}).read());
  }

  serac::Catalog catalog_;
  bool through_sql_;
  serac::Properties properties_;
  std::optional<serac::Table> table_;
  std::optional<serac::Session> session_;
  arrow::RecordBatchVector held_;
};

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw std::runtime_error("usage: bench_worker sql|api THREADS");
  std::optional<Warehouse> warehouse;
  for (std::string line; std::getline(std::cin, line);) {
    const auto request = line | std::views::split('\t') | std::ranges::to<Fields>();
    const auto start = std::chrono::steady_clock::now();
    Fields answer;
    if (request.at(0) == "open") {
      serac::Properties settings = pairs_of(request, 2);
      settings.emplace("serac.threads", arguments[2]);
      warehouse.emplace(request.at(1), settings, std::string_view(arguments[1]) == "sql");
    } else {
      answer = warehouse.value().serve(request);
    }
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    for (const auto& cell : answer) std::cout << '\t' << cell;
    std::cout << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << "bench_worker: " << error.what() << '\n';
  return 1;
}
