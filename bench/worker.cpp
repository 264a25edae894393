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
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "serac/catalog.h"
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

std::string select_from(std::span<const std::string> files) {
  std::string list;
  for (const auto& file : files) {
    list += list.empty() ? "'" : ", '";
    for (const char letter : file) list.append(letter == '\'' ? 2 : 1, letter);
    list += '\'';
  }
  return std::format("SELECT * FROM read_parquet([{}])", list);
}

/// One open catalog, with all that it has cached.
class Warehouse {
 public:
  Warehouse(std::string_view folder, const std::string& threads, bool through_sql)
      : catalog_(serac::Catalog::open(folder, {{"serac.threads", threads}})),
        through_sql_(through_sql) {}

  Fields serve(const Fields& request) {
    const auto& name = request.at(0);
    if (name == "plan") return plan(request.at(1));
    if (name == "create") return create(request.at(1));
    if (name == "append") return append();
    if (name == "load") return load(request.at(1), request.at(2), std::span(request).subspan(3));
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
    const auto rows = select_from({&file, 1});
    catalog_.create_namespace("bench");
    sql(std::format("CREATE TABLE {} AS {} LIMIT 0", table_name, rows));
    held_ = batches_of(session().query(rows));
    return {};
  }

  Fields append() {
    table().append(rows_of(held_));
    return {table().current_snapshot().value().summary.at("total-records")};
  }

  Fields load(std::string_view layout, std::string_view level, std::span<const std::string> files) {
    const auto create = std::format(
        "CREATE TABLE {} {} TBLPROPERTIES ('write.parquet.compression-level' = '{}') AS {}",
        table_name, layout == "partitioned" ? "PARTITIONED BY (month(ordered_at), country)" : "",
        level, select_from(files));
    catalog_.create_namespace("bench");
    if (layout == "sorted") {
      sql(std::format("{0} LIMIT 0; ALTER TABLE {1} WRITE ORDERED BY id; INSERT INTO {1} {2}",
                      create, table_name, select_from(files)));
    } else {
      sql(create);
    }
    return {};
  }

  Fields lookup(const std::string& key) {
    if (through_sql_) return sql(std::format("SELECT * FROM {} WHERE id = {}", table_name, key));
    return cells_of(table().scan({.filter = "id = " + key}).read());
  }

  serac::Catalog catalog_;
  bool through_sql_;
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
      warehouse.emplace(request.at(1), arguments[2], std::string_view(arguments[1]) == "sql");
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
