#include "serac/maintenance.h"

#include "expr/filter_parser.h"
#include "maintain/cleanup.h"
#include "maintain/findings.h"
#include "maintain/relocation.h"
#include "maintain/rewrites.h"
#include "maintain/statistics.h"
#include "maintain/verification.h"
#include "table/internals.h"

namespace serac {
namespace {

template <typename Work>
auto run_job(Table& table, const std::stop_token& stop, Work work) {
  Job job{Internals::catalog_to_maintain(table), Internals::state(table), stop};
  job.refresh();
  auto result = work(job);
  table = Internals::table(job.catalog, job.table);
  return result;
}

template <typename Result, typename Options>
Result run_job(Table& table, Result (*work)(Job&, const Options&), const Options& options) {
  return run_job(table, options.stop, [&](Job& job) { return work(job, options); });
}

RewriteRequest request_of(const Job& job, const RewriteOptions& options) {
  const Schema& schema = job.table.metadata->schema();
  RewriteRequest request{.filter = parse_filter(options.filter, schema),
                         .options = options.options,
                         .workers = options.workers};
  if (!options.sort_by.empty()) request.order = parse_write_order(options.sort_by, schema);
  if (!options.branch.empty()) request.branch = options.branch;
  return request;
}

}  // namespace

RewriteResult rewrite_data_files(Table& table, const RewriteOptions& options) {
  return run_job(table, options.stop,
                 [&](Job& job) { return compact(job, request_of(job, options)); });
}

RewriteResult rewrite_position_delete_files(Table& table, const RewriteOptions& options) {
  return run_job(table, options.stop,
                 [&](Job& job) { return compact_position_deletes(job, request_of(job, options)); });
}

RewriteResult rewrite_manifests(Table& table, const ManifestOptions& options) {
  return run_job(table, regroup_manifests, options);
}

ExpiryResult expire_snapshots(Table& table, const ExpiryOptions& options) {
  return run_job(table, expire, options);
}

std::vector<StoredFile> remove_orphan_files(Table& table, const OrphanOptions& options) {
  return run_job(table, remove_orphans, options);
}

std::string compute_table_stats(Table& table, const StatisticsOptions& options) {
  return run_job(table, add_table_statistics, options);
}

std::string compute_partition_stats(Table& table, const StatisticsOptions& options) {
  return run_job(table, add_partition_statistics, options);
}

PathResult rewrite_table_path(const Table& table, const PathOptions& options) {
  return stage_relocation({nullptr, Internals::state(table), options.stop}, options);
}

Health examine(Table& table, const std::stop_token& stop) {
  return run_job(table, stop, examine_table);
}

int64_t maintain(Table& table, const MaintainOptions& options) {
  return run_job(table, maintain_table, options);
}

Verification verify(const Table& table, const VerifyOptions& options) {
  return verify_files(Internals::state(table), options);
}

}  // namespace serac
