#include "keys/duplicates.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <tuple>
#include <utility>

#include "crypto/column_keys.h"
#include "keys/key_run.h"
#include "keys/key_shares.h"
#include "manifest/deletion_vector.h"
#include "scan/located_rows.h"

namespace serac {
namespace {

constexpr size_t kMostExamples = 10;
/// An entry's place is its file's number, and then so many bits of its position.
constexpr int kPositionBits = 40;

class DuplicateSearch {
 public:
  /// `before` may be null.
  DuplicateSearch(const ScanSource& source, const std::vector<ScanTask>& suspects,
                  const ScanSource* before)
      : source_(source),
        before_(before),
        suspects_(suspects),
        key_(*source.version.schema, source.version.schema->identifier_field_ids),
        pool_(source.table.context.runtime->pool) {
    for (const ScanTask& task : suspects) numbers_.emplace(task.file.path, numbers_.size());
  }

  Duplicates run() {
    constexpr int64_t kBytesPerKey = 80;
    constexpr int64_t kMostAtOnce = 1 << 30;
    int64_t rows = 0;
    for (const ScanTask& task : suspects_) rows += task.file.record_count;
    const int64_t at_once = std::clamp<int64_t>(
        source_.table.context.runtime->memory.limit() / kBytesPerKey, 1 << 16, kMostAtOnce);
    KeyShares shares(rows / at_once + 1, {.has_rest = !key_.is_one_integer()},
                     source_.table.context.runtime->temp_directory);
    KeyRange range(key_);
    read_suspects(shares, range);
    for (size_t share = 0; share < shares.size(); ++share) search_share(shares, share, range);
    Duplicates duplicates{keys_};
    for (const auto& [place, count] : firsts_) duplicates.examples.push_back(example(place, count));
    return duplicates;
  }

 private:
  using Counts = std::vector<std::atomic<int64_t>>;

  void search_share(KeyShares& shares, size_t share, const KeyRange& range) {
    KeyEntries distinct({.has_rest = !key_.is_one_integer(), .has_order = true});
    // The order stands for the number of rows.
    KeyRun(shares.take(share)).for_each_key([&](std::span<const KeyEntry> rows) {
      distinct.push_back(
          {rows[0].key, std::ranges::min(rows, {}, &KeyEntry::place).place, std::ssize(rows)});
    });
    KeyRun run(std::exchange(distinct, KeyEntries({})));
    run.add_filter();
    std::vector<ScanTask> others = plan_whole_files(source_, range.filter());
    std::erase_if(others, [&](const ScanTask& task) { return numbers_.contains(task.file.path); });
    const Counts elsewhere = count(source_, std::move(others), run);
    Counts earlier;
    for (size_t i = 0; i < run.size(); ++i) {
      const KeyEntry entry = run.entries()[i];
      const int64_t rows = entry.order + elsewhere[i];
      if (rows < 2) continue;
      if (before_ != nullptr && earlier.empty()) {
        earlier = count(*before_, plan_whole_files(*before_, range.filter()), run);
      }
      if (before_ != nullptr && rows <= earlier[i]) continue;
      ++keys_;
      firsts_.emplace(entry.place, rows);
      if (firsts_.size() > kMostExamples) firsts_.erase(std::prev(firsts_.end()));
    }
  }

  void read_suspects(KeyShares& shares, KeyRange& range) const {
    std::mutex mutex;
    scan_in_parallel(source_, suspects_, key_.columns(), [&](const LocatedRows& rows) {
      const BatchKeys keys = key_.read(*rows.batch, pool_);
      const int64_t file = numbers_.at(rows.file) << kPositionBits;
      const std::lock_guard lock(mutex);
      range.add(keys);
      for (int32_t row = 0; row < rows.batch->num_rows(); ++row) {
        if (!keys.null_part(row)) shares.add({keys.digests[row], file | rows.positions[row]});
      }
    });
  }

  Counts count(const ScanSource& source, std::vector<ScanTask> tasks, const KeyRun& run) const {
    Counts counts(run.size());
    scan_in_parallel(source, std::move(tasks), key_.columns(), [&](const LocatedRows& rows) {
      const BatchKeys keys = key_.read(*rows.batch, pool_);
      for (int32_t row = 0; row < rows.batch->num_rows(); ++row) {
        if (!keys.null_part(row)) run.find(keys.digests[row], [&](size_t i) { ++counts[i]; });
      }
    });
    return counts;
  }

  Duplicates::Example example(int64_t place, int64_t rows) const {
    const auto file = std::ranges::find_if(suspects_, [&](const ScanTask& task) {
      return numbers_.at(task.file.path) == place >> kPositionBits;
    });
    const auto only = std::make_shared<PositionSet>();
    only->add(std::array{place & ((int64_t{1} << kPositionBits) - 1)});
    ScanTask task = *file;
    task.only = only;
    Duplicates::Example example{.rows = rows, .file = task.file.path};
    if (crypto::encrypts_any(*source_.table.metadata, key_.field_ids())) {
      example.key = "(encrypted)";
      return example;
    }
    scan_in_parallel(source_, {task}, key_.columns(), [&](const LocatedRows& row) {
      example.key = key_.describe(key_.read(*row.batch, pool_), 0);
    });
    return example;
  }

  const ScanSource& source_;
  const ScanSource* before_;
  const std::vector<ScanTask>& suspects_;
  const TableKey key_;
  ThreadPool& pool_;
  std::map<std::string_view, int64_t> numbers_;
  int64_t keys_ = 0;
  /// The number of rows of the first few keys, by place.
  std::map<int64_t, int64_t> firsts_;
};

}  // namespace

Duplicates find_duplicate_keys(const ScanSource& source) {
  const std::vector<ScanTask> tasks = plan_whole_files(source, always(true));
  return DuplicateSearch(source, tasks, nullptr).run();
}

Duplicates find_new_duplicate_keys(const ScanSource& before, const ScanSource& after,
                                   const std::vector<ScanTask>& new_files) {
  return DuplicateSearch(after, new_files, &before).run();
}

}  // namespace serac
