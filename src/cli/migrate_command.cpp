#include <algorithm>
#include <format>
#include <memory>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/interrupts.h"
#include "cli/report_text.h"
#include "serac/migration.h"

namespace serac::cli {
namespace {

struct Request {
  HiveFolder source;
  std::string into;
  MigrationOptions options;
};

void print_partitions(const std::vector<MigratedPartition>& partitions) {
  if (partitions.empty() || partitions[0].name.empty()) return;
  size_t width = std::string_view("partition").size();
  for (const MigratedPartition& one : partitions) width = std::max(width, one.name.size());
  const auto print = [&](std::string_view name, const auto& files, const auto& rows) {
    console().results() << std::format("{:<{}} {:>7} {:>13}\n", name, width, files, rows);
  };
  print("partition", "files", "rows");
  for (const MigratedPartition& one : partitions) print(printable(one.name), one.files, one.rows);
  console().results().flush();
}

void report(const Request& request, const MigrationResult& result) {
  print_partitions(result.partitions);
  for (const std::string& notice : result.notices) console().notice(notice);
  if (result.files_taken_before > 0) {
    console().notice(std::format("Passed over {} that {} has taken before",
                                 count_text(result.files_taken_before, "file"), request.into));
  }
  const MigrationOptions& options = request.options;
  console().notice(std::format("{} {} with {} into {}{}", options.rewrite ? "Copied" : "Adopted",
                               count_text(result.files, "file"), count_text(result.rows, "row"),
                               result.created_table ? "the new table " : "", request.into));
  if (result.files == 0) return;
  console().notice(std::format("Row counts {}agree in {}", options.deep ? "and checksums " : "",
                               count_text(std::ssize(result.partitions), "partition")));
  console().notice(std::format("Size: {} before, {} after{}", size_text(result.source_bytes),
                               size_text(result.table_bytes),
                               options.rewrite ? "" : ", in the same files"));
}

}  // namespace

Action declare_migrate(Command& command) {
  auto request = std::make_shared<Request>();
  HiveFolder& source = request->source;
  MigrationOptions& options = request->options;
  command.text(
      {"SOURCE", "", "A Hive table's folder, or its name in a metastore; never changed", true},
      source.path);
  command.text({"--into", "TABLE", "The table, such as shop.orders; created if need be", true},
               request->into);
  command.flag("--rewrite", "Copy the rows instead of adopting the files; needed for text",
               options.rewrite);
  command.flag("--deep", "Compare checksums of the rows as well as their number", options.deep);
  command.optional_text(
      {"--partition-by", "FIELDS", "Of a new table, with --rewrite: 'day(ts)', or '' for none"},
      options.partition_by);
  command.text({"--sort-by", "FIELDS", "Of a new table: 'country, amount desc'"}, options.sort_by);
  command.pairs({"--property", "KEY=VALUE", "Of a new table: format-version=3; repeatable"},
                options.properties);
  command.text({"--columns", "COLUMNS", "What the files do not say: 'id bigint, day date'"},
               source.columns);
  command.pairs({"--serde", "KEY=VALUE", "Of text, by Hive's names: field.delim=,; repeatable"},
                source.serde);
  command.pairs({"--partition", "COLUMN=VALUE", "Take only partitions with it; once for a column"},
                source.partition_filter);
  command.flag("--again", "Take files that were taken before, unless the table refers to them",
               source.again);
  command.flag("--ignore-changes", "Go on although files that were taken have changed or gone",
               source.ignore_changes);

  return [request](const Catalog& opened) {
    Catalog catalog = opened;
    const auto run = [&] {
      const StopOnInterrupt stop;
      request->options.stop = stop.token();
      return migrate(catalog, request->source, request->into, request->options);
    };
    report(*request, run());
  };
}

}  // namespace serac::cli
