#include <arrow/record_batch.h>

#include <atomic>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "datafile/arrow_stream.h"
#include "expr/filter_parser.h"
#include "modify/delete_keys.h"
#include "modify/filtered_changes.h"
#include "modify/found_rows.h"
#include "modify/update_where.h"
#include "modify/upsert.h"
#include "serac/table.h"
#include "table/internals.h"
#include "table/new_rows.h"

namespace serac {
namespace {

/// Runs a change, and returns what its last attempt did.
template <typename Attempt>
auto change_rows(Table& table, const WriteOptions& options, Attempt attempt) {
  std::invoke_result_t<Attempt, TableTransaction&, const WriteTarget&> result{};
  Internals::change(
      table,
      [&](TableTransaction& transaction) { result = attempt(transaction, target_of(options)); },
      options.stop);
  return result;
}

Expr parse_for(std::string_view filter, TableTransaction& transaction) {
  return parse_filter(filter, transaction.table().metadata->schema());
}

void check_is_given(std::string_view filter) {
  if (trim(filter).empty()) {
    fail(ErrorKind::Invalid, "the filter is empty; to change every row, give the filter 'true'");
  }
}

/// The rows in batches that are neither empty nor very long.
std::vector<std::shared_ptr<arrow::RecordBatch>> hold(Rows rows, const std::stop_token& stop) {
  constexpr int64_t kMostRows = 64 << 10;
  std::vector<std::shared_ptr<arrow::RecordBatch>> batches;
  const auto reader = import_rows(std::move(rows));
  while (const auto batch = next_batch(*reader)) {
    throw_if_stopped(stop);
    for (int64_t first = 0; first < batch->num_rows(); first += kMostRows) {
      batches.push_back(batch->Slice(first, kMostRows));
    }
  }
  return batches;
}

int64_t count_failing(const ScanSource& source, std::span<const DataFile> files,
                      const Expr& filter) {
  if (filter.op == Op::True) return 0;
  std::atomic<int64_t> failing = 0;
  std::vector<ScanTask> tasks;
  for (const DataFile& file : files) {
    tasks.push_back({.file = file, .residual = filter});
    failing += file.record_count;
  }
  scan_in_parallel(source, std::move(tasks), {},
                   [&](const LocatedRows& rows) { failing -= std::ssize(rows.positions); });
  return failing;
}

}  // namespace

WriteResult Table::delete_where(std::string_view filter, const WriteOptions& options) {
  check_is_given(filter);
  return change_rows(*this, options, [&](TableTransaction& transaction, const WriteTarget& target) {
    return serac::delete_where(transaction, target, parse_for(filter, transaction), options.stop);
  });
}

WriteResult Table::update_where(std::string_view filter, const Properties& values,
                                const WriteOptions& options) {
  check_is_given(filter);
  return change_rows(*this, options, [&](TableTransaction& transaction, const WriteTarget& target) {
    return serac::update_where(transaction, target, parse_for(filter, transaction), values,
                               options.stop);
  });
}

WriteResult Table::overwrite(Rows rows, std::string_view filter, const WriteOptions& options) {
  WriteResult result;
  change_with_rows(
      *this, std::move(rows), options, [&](TableTransaction& transaction, SnapshotEdit edit) {
        const Expr bound = parse_for(filter, transaction);
        const ScanSource source = source_to_change(transaction.table(), edit.target, options.stop);
        if (const int64_t failing = count_failing(source, edit.adopted, bound); failing > 0) {
          fail(ErrorKind::Invalid,
               "an overwrite's rows must pass its filter, but {} of them fail '{}'", failing,
               filter);
        }
        result = serac::overwrite(transaction, std::move(edit), bound, options.stop);
      });
  return result;
}

WriteResult Table::overwrite_partitions(Rows rows, const WriteOptions& options) {
  WriteResult result;
  change_with_rows(
      *this, std::move(rows), options, [&](TableTransaction& transaction, SnapshotEdit edit) {
        result = serac::overwrite_partitions(transaction, std::move(edit), options.stop);
      });
  return result;
}

WriteResult Table::upsert(Rows rows, const std::vector<std::string>& key,
                          const WriteOptions& options) {
  const auto batches = hold(std::move(rows), options.stop);
  const std::shared_ptr<KeyIndex> index = Internals::key_index(*this);
  return change_rows(*this, options, [&](TableTransaction& transaction, const WriteTarget& target) {
    return serac::upsert(transaction, target, batches, key, *index, options.stop);
  });
}

int64_t Table::delete_keys(Rows keys, const WriteOptions& options) {
  const auto batches = hold(std::move(keys), options.stop);
  return change_rows(*this, options, [&](TableTransaction& transaction, const WriteTarget& target) {
    return serac::delete_keys(transaction, target, batches, options.stop);
  });
}

}  // namespace serac
