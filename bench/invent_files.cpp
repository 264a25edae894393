// Makes bench.orders a table of files that do not exist, for jobs that read only metadata. It has
// a commit and a partition for each day. File N holds the customers from N * 1000 up to the next's.
// usage: bench_invent_files WAREHOUSE DAYS FILES_PER_DAY

#include <format>
#include <iostream>
#include <random>

#include "table/internals.h"

namespace {

constexpr int kColumns = 20;
constexpr int64_t kRowsPerFile = 1'000'000;

serac::DataFile invent_file(const serac::TableMetadata& table, int64_t day, int64_t number,
                            std::mt19937_64& chance) {
  serac::DataFile file;
  file.path =
      std::format("{}/data/day={}/{:016x}{:016x}.parquet", table.location, day, chance(), chance());
  file.partition = {day};
  file.record_count = kRowsPerFile;
  file.file_size = int64_t{400} << 20;
  for (const serac::Field& field : table.schema().fields) {
    const auto lower = static_cast<int64_t>(field.id == 1   ? day
                                            : field.id == 2 ? number * 1000
                                                            : chance() % 1'000'000);
    file.metrics.emplace_back(field.id, chance() % 4'000'000, kRowsPerFile, 0, std::nullopt,
                              to_bound(field.type, lower),
                              to_bound(field.type, field.id == 1 ? day : lower + 999));
  }
  return file;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 4)
    throw std::runtime_error("usage: bench_invent_files WAREHOUSE DAYS FILES_PER_DAY");
  std::string columns = "day int, customer_id long";
  for (int column = 3; column <= kColumns; ++column) columns += std::format(", c{} long", column);
  serac::Catalog catalog = serac::Catalog::open(arguments[1]);
  catalog.create_namespace("bench");
  serac::Table table =
      catalog.create_table("bench.orders", serac::Schema::parse(columns), {.partition_by = "day"});
  std::mt19937_64 chance(1);  // NOLINT(bugprone-random-generator-seed): the same table each time
  int64_t number = 0;
  for (int64_t day = 0; day < std::stoi(arguments[2]); ++day) {
    serac::Internals::change(table, [&](serac::TableTransaction& transaction) {
      serac::SnapshotEdit edit;
      for (int file = 0; file < std::stoi(arguments[3]); ++file) {
        edit.adopted.push_back(invent_file(*transaction.table().metadata, day, number++, chance));
      }
      transaction.edit(std::move(edit));
    });
  }
} catch (const std::exception& error) {
  std::cerr << "bench_invent_files: " << error.what() << '\n';
  return 1;
}
