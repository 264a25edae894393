#include <algorithm>
#include <duckdb/common/types/data_chunk.hpp>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "maintain/cleanup.h"
#include "maintain/relocation.h"
#include "maintain/rewrites.h"
#include "maintain/statistics.h"
#include "sql/call/file_filter.h"
#include "sql/call/procedure.h"
#include "sql/lookup.h"

namespace serac::sql {
namespace {

Job job_for(Engine& engine, const Arguments& arguments) {
  engine.check_outside_transaction();
  const TableId id = Lookup(engine).load_table_id(arguments.table_name());
  return {engine.catalog(), engine.catalog()->load_table(id), engine.stop_token()};
}

duckdb::Value int_value(int64_t number) {
  return duckdb::Value::INTEGER(static_cast<int32_t>(std::min<int64_t>(number, INT32_MAX)));
}

std::optional<int32_t> int_argument(const Arguments& arguments, std::string_view name) {
  return arguments.integer(name).transform([](int64_t number) {
    return static_cast<int32_t>(std::clamp<int64_t>(number, INT32_MIN, INT32_MAX));
  });
}

ResultRows location_if_any(const std::string& location) {
  return location.empty() ? ResultRows() : ResultRows{{duckdb::Value(location)}};
}

RewriteRequest request_of(Engine& engine, const Job& job, const Arguments& arguments) {
  return {.filter = file_filter(engine, job.table, arguments.text("where").value_or("")),
          .options = arguments.map("options")};
}

std::optional<WriteOrder> order_of(const Job& job, const Arguments& arguments) {
  const std::optional<std::string> order = arguments.text("sort_order");
  const std::string strategy =
      to_lower(arguments.text("strategy").value_or(order ? "sort" : "binpack"));
  if (strategy != "sort" && strategy != "binpack") {
    fail(ErrorKind::Invalid, "strategy must be binpack or sort, not '{}'", strategy);
  }
  if (strategy == "binpack" && order)
    fail(ErrorKind::Invalid, "the binpack strategy takes no sort_order");
  if (strategy == "binpack") return std::nullopt;
  const TableMetadata& metadata = *job.table.metadata;
  WriteOrder chosen =
      order ? parse_write_order(*order, metadata.schema()) : write_order_of(metadata);
  if (chosen == WriteOrder()) {
    fail(ErrorKind::Invalid, "{} has no sort order, so the sort strategy needs a sort_order",
         job.name());
  }
  return chosen;
}

ResultRows call_rewrite_data_files(Engine& engine, const Arguments& arguments) {
  Job job = job_for(engine, arguments);
  RewriteRequest request = request_of(engine, job, arguments);
  request.order = order_of(job, arguments);
  request.branch = arguments.text("branch").value_or(request.branch);
  const RewriteResult result = compact(job, request);
  return {{int_value(result.rewritten_files), int_value(result.added_files),
           long_value(result.rewritten_bytes), int_value(result.failed_files),
           int_value(result.removed_delete_files)}};
}

ResultRows call_rewrite_position_delete_files(Engine& engine, const Arguments& arguments) {
  Job job = job_for(engine, arguments);
  const RewriteResult result = compact_position_deletes(job, request_of(engine, job, arguments));
  return {{int_value(result.rewritten_files), int_value(result.added_files),
           long_value(result.rewritten_bytes), long_value(result.added_bytes)}};
}

ResultRows call_rewrite_manifests(Engine& engine, const Arguments& arguments) {
  Job job = job_for(engine, arguments);
  const RewriteResult result = regroup_manifests(
      job, {.spec_id = int_argument(arguments, "spec_id"), .sort_by = arguments.list("sort_by")});
  return {{int_value(result.rewritten_files), int_value(result.added_files)}};
}

ResultRows call_expire_snapshots(Engine& engine, const Arguments& arguments) {
  Job job = job_for(engine, arguments);
  const ExpiryResult result =
      expire(job, {.older_than_ms = arguments.timestamp_ms("older_than"),
                   .retain_last = int_argument(arguments, "retain_last"),
                   .snapshot_ids = arguments.integers("snapshot_ids"),
                   .clean_metadata = arguments.boolean("clean_expired_metadata").value_or(false)});
  return {{long_value(result.data_files), long_value(result.position_delete_files),
           long_value(result.equality_delete_files), long_value(result.manifests),
           long_value(result.manifest_lists), long_value(result.statistics_files)}};
}

std::vector<StoredFile> files_in_view(Engine& engine, const Name& view) {
  Name parts = view.size() == 1 ? view : Lookup(engine).duckdb_name(view);
  for (std::string& part : parts) part = sql_name(part);
  Cursor cursor = engine.query(
      std::format("SELECT file_path::VARCHAR, epoch_ms(last_modified::TIMESTAMPTZ) FROM {} "
                  "WHERE file_path IS NOT NULL AND last_modified IS NOT NULL",
                  join(parts, ".")));
  std::vector<StoredFile> files;
  while (const auto chunk = cursor.next()) {
    for (duckdb::idx_t row = 0; row < chunk->size(); ++row) {
      files.emplace_back(chunk->GetValue(0, row).ToString(), 0,
                         chunk->GetValue(1, row).GetValue<int64_t>());
    }
  }
  return files;
}

OrphanOptions::Mismatch mismatch_mode(const Arguments& arguments) {
  const std::string mode = to_lower(arguments.text("prefix_mismatch_mode").value_or("error"));
  if (mode == "error") return OrphanOptions::Mismatch::Error;
  if (mode == "ignore") return OrphanOptions::Mismatch::Ignore;
  if (mode == "delete") return OrphanOptions::Mismatch::Delete;
  fail(ErrorKind::Invalid, "prefix_mismatch_mode must be ERROR, IGNORE or DELETE, not '{}'", mode);
}

ResultRows call_remove_orphan_files(Engine& engine, const Arguments& arguments) {
  Job job = job_for(engine, arguments);
  OrphanOptions options{.older_than_ms = arguments.timestamp_ms("older_than"),
                        .location = arguments.text("location").value_or(""),
                        .dry_run = arguments.boolean("dry_run").value_or(false),
                        .equal_schemes = arguments.map("equal_schemes"),
                        .equal_authorities = arguments.map("equal_authorities"),
                        .on_mismatch = mismatch_mode(arguments)};
  if (arguments.text("file_list_view")) {
    options.files = files_in_view(engine, arguments.table_name("file_list_view"));
  }
  ResultRows rows;
  for (const StoredFile& file : remove_orphans(job, options)) {
    // DuckDB's strings are UTF-8, and a file's name need not be.
    const std::string& text = file.location;
    rows.push_back({duckdb::Value(is_valid_utf8(text) ? text : escape_path_segment(text))});
  }
  return rows;
}

StatisticsOptions statistics_options(const Arguments& arguments) {
  return {.snapshot_id = arguments.integer("snapshot_id"), .columns = arguments.list("columns")};
}

ResultRows call_compute_table_stats(Engine& engine, const Arguments& arguments) {
  Job job = job_for(engine, arguments);
  return location_if_any(add_table_statistics(job, statistics_options(arguments)));
}

ResultRows call_compute_partition_stats(Engine& engine, const Arguments& arguments) {
  Job job = job_for(engine, arguments);
  return location_if_any(add_partition_statistics(job, statistics_options(arguments)));
}

ResultRows call_rewrite_table_path(Engine& engine, const Arguments& arguments) {
  const PathResult result =
      stage_relocation(job_for(engine, arguments),
                       {.source_prefix = *arguments.text("source_prefix"),
                        .target_prefix = *arguments.text("target_prefix"),
                        .start_version = arguments.text("start_version").value_or(""),
                        .end_version = arguments.text("end_version").value_or(""),
                        .staging_location = arguments.text("staging_location").value_or(""),
                        .create_file_list = arguments.boolean("create_file_list").value_or(true)});
  const std::string& list = result.file_list_location;
  return {{duckdb::Value(result.latest_version), duckdb::Value(list.empty() ? "N/A" : list),
           int_value(result.manifests), int_value(result.delete_files)}};
}

}  // namespace

std::vector<Procedure> maintenance_procedures() {
  using enum ParameterType;
  using Parameters = std::vector<Parameter>;
  using Result = std::vector<ResultColumn>;
  constexpr auto kInt = duckdb::LogicalTypeId::INTEGER;
  constexpr auto kText = duckdb::LogicalTypeId::VARCHAR;
  const Parameter table{"table", Text, true};
  return {
      Procedure{"compute_partition_stats", Parameters{table, {"snapshot_id", Long}},
                Result{{"partition_statistics_file", kText}}, call_compute_partition_stats},
      Procedure{"compute_table_stats",
                Parameters{table, {"snapshot_id", Long}, {"columns", TextList}},
                Result{{"statistics_file", kText}}, call_compute_table_stats},
      Procedure{"expire_snapshots",
                Parameters{table,
                           {"older_than", Timestamp},
                           {"retain_last", Long},
                           {"max_concurrent_deletes", Long},
                           {"stream_results", Boolean},
                           {"snapshot_ids", LongList},
                           {"clean_expired_metadata", Boolean}},
                Result{{"deleted_data_files_count"},
                       {"deleted_position_delete_files_count"},
                       {"deleted_equality_delete_files_count"},
                       {"deleted_manifest_files_count"},
                       {"deleted_manifest_lists_count"},
                       {"deleted_statistics_files_count"}},
                call_expire_snapshots},
      Procedure{"remove_orphan_files",
                Parameters{table,
                           {"older_than", Timestamp},
                           {"location", Text},
                           {"dry_run", Boolean},
                           {"max_concurrent_deletes", Long},
                           {"file_list_view", Text},
                           {"equal_schemes", TextMap},
                           {"equal_authorities", TextMap},
                           {"prefix_mismatch_mode", Text},
                           {"prefix_listing", Boolean},
                           {"stream_results", Boolean}},
                Result{{"orphan_file_location", kText}}, call_remove_orphan_files},
      Procedure{"rewrite_data_files",
                Parameters{table,
                           {"strategy", Text},
                           {"sort_order", Text},
                           {"options", TextMap},
                           {"where", Text},
                           {"branch", Text}},
                Result{{"rewritten_data_files_count", kInt},
                       {"added_data_files_count", kInt},
                       {"rewritten_bytes_count"},
                       {"failed_data_files_count", kInt},
                       {"removed_delete_files_count", kInt}},
                call_rewrite_data_files},
      Procedure{
          "rewrite_manifests",
          Parameters{table, {"use_caching", Boolean}, {"spec_id", Long}, {"sort_by", TextList}},
          Result{{"rewritten_manifests_count", kInt}, {"added_manifests_count", kInt}},
          call_rewrite_manifests},
      Procedure{"rewrite_position_delete_files",
                Parameters{table, {"options", TextMap}, {"where", Text}},
                Result{{"rewritten_delete_files_count", kInt},
                       {"added_delete_files_count", kInt},
                       {"rewritten_bytes_count"},
                       {"added_bytes_count"}},
                call_rewrite_position_delete_files},
      Procedure{"rewrite_table_path",
                Parameters{table,
                           {"source_prefix", Text, true},
                           {"target_prefix", Text, true},
                           {"start_version", Text},
                           {"end_version", Text},
                           {"staging_location", Text},
                           {"create_file_list", Boolean}},
                Result{{"latest_version", kText},
                       {"file_list_location", kText},
                       {"rewritten_manifest_file_paths_count", kInt},
                       {"rewritten_delete_file_paths_count", kInt}},
                call_rewrite_table_path},
  };
}

}  // namespace serac::sql
