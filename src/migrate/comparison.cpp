#include "migrate/comparison.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "base/error.h"
#include "changelog/row_codec.h"
#include "datafile/arrow_values.h"
#include "manifest/manifest.h"
#include "migrate/source_rows.h"
#include "scan/table_reader.h"

namespace serac::hive {
namespace {

struct Tally {
  int64_t rows = 0;
  /// The sum of the rows' hashes, which no order changes.
  uint64_t checksum = 0;
};

/// By partition_key() of the values of the source's partition columns.
using Tallies = std::unordered_map<std::string, Tally>;

std::vector<ValueEncoder> encoders_of(const arrow::RecordBatch& batch,
                                      std::span<const int> places) {
  std::vector<ValueEncoder> encoders;
  for (const int place : places) encoders.emplace_back(*batch.column_data()[place]);
  return encoders;
}

std::string_view encode(std::span<const ValueEncoder> encoders, int64_t row, std::string& bytes) {
  bytes.clear();
  for (const ValueEncoder& encoder : encoders) encoder.append(row, bytes);
  return bytes;
}

/// Tallies batches of the given columns. Thread-safe.
class RowTallies {
 public:
  RowTallies(const Intake& intake, std::span<const Field> columns, bool deep)
      : keys_(intake.columns.partition_columns) {
    for (const Field& key : keys_) {
      key_places_.push_back(std::ranges::find(columns, key.id, &Field::id) - columns.begin());
    }
    for (int place = 0; deep && place < std::ssize(columns); ++place) summed_.push_back(place);
  }

  void add(const arrow::RecordBatch& batch) {
    const std::vector<ValueEncoder> keys = encoders_of(batch, key_places_);
    const std::vector<ValueEncoder> summed = encoders_of(batch, summed_);
    // By the encoded key, with a row that has it.
    std::unordered_map<std::string, std::pair<int64_t, Tally>> groups;
    auto group = groups.end();
    std::string bytes;
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      encode(keys, row, bytes);
      if (row == 0 || group->first != bytes) group = groups.try_emplace(bytes, row, Tally()).first;
      Tally& tally = group->second.second;
      ++tally.rows;
      if (!summed.empty())
        tally.checksum += std::hash<std::string_view>()(encode(summed, row, bytes));
    }
    const std::lock_guard lock(mutex_);
    for (const auto& [encoded, found] : groups) {
      Partition values;
      for (size_t i = 0; i < keys_.size(); ++i) {
        values.push_back(value_at(keys_[i].type, *batch.column(key_places_[i]), found.first));
      }
      Tally& total = tallies_[partition_key(values)];
      total.rows += found.second.rows;
      total.checksum += found.second.checksum;
    }
  }

  Tallies take() { return std::move(tallies_); }

 private:
  std::span<const Field> keys_;
  std::vector<int> key_places_;
  std::vector<int> summed_;
  std::mutex mutex_;
  Tallies tallies_;
};

Tallies tally_source(const Intake& intake, bool deep) {
  const std::vector<SurveyedFile>& files = intake.survey.files;
  Tallies tallies;
  if (deep) {
    RowTallies rows(intake, intake.table.metadata->schema().fields, true);
    read_source_rows(intake, [&](const auto& batch) { rows.add(*batch); });
    tallies = rows.take();
    for (auto& [key, tally] : tallies) tally.rows = 0;
  }
  std::vector<int64_t> counts(files.size());
  intake.table.context.runtime->pool.for_each(
      files.size(), [&](size_t i) { counts[i] = count_source_rows(intake, files[i]); });
  for (size_t i = 0; i < files.size(); ++i) {
    tallies[partition_key(intake.partitions[files[i].source.partition])].rows += counts[i];
  }
  return tallies;
}

Tallies tally_entries(const Intake& intake, const TableMetadata& metadata,
                      std::span<const ManifestEntry> entries) {
  Tallies tallies;
  for (const ManifestEntry& entry : entries) {
    const std::vector<PartitionField>& fields = metadata.spec(entry.file.spec_id).fields;
    Partition values;
    for (const Field& column : intake.columns.partition_columns) {
      const auto field = std::ranges::find_if(fields, [&](const PartitionField& one) {
        return one.source_id == column.id && one.transform.kind == Transform::Kind::Identity;
      });
      values.push_back(entry.file.partition.at(field - fields.begin()));
    }
    tallies[partition_key(values)].rows += entry.file.record_count;
  }
  return tallies;
}

Tallies tally_files(const Intake& intake, const TableState& staged,
                    std::span<const ManifestEntry> entries, bool deep) {
  auto tasks = std::make_shared<std::vector<ScanTask>>();
  for (const ManifestEntry& entry : entries) tasks->emplace_back(entry.file, entry.sequence_number);
  const std::vector<Field>& columns =
      deep ? staged.metadata->schema().fields : intake.columns.partition_columns;
  RowTallies tallies(intake, columns, deep);
  TableReader reader({.table = staged,
                      .version = current_version(*staged.metadata),
                      .stop = intake.stop,
                      .tasks = std::move(tasks)},
                     {.columns = columns});
  ThreadPool& pool = staged.context.runtime->pool;
  pool.for_each(pool.size(), [&](size_t) {
    while (const auto split = reader.next_split()) {
      while (const auto batch = split->next()) tallies.add(*batch);
    }
  });
  return tallies.take();
}

}  // namespace

std::vector<MigratedPartition> compare_with_source(const Intake& intake, const TableState& staged,
                                                   std::span<const ManifestEntry> entries,
                                                   bool adopts, bool deep) {
  Tallies in_table;
  if (!entries.empty()) {
    in_table = adopts && !deep ? tally_entries(intake, *staged.metadata, entries)
                               : tally_files(intake, staged, entries, deep);
  }
  const Tallies in_source = tally_source(intake, deep);

  const auto differ = [&](std::string_view how) {
    fail(ErrorKind::Corrupt, "{} would differ from '{}', so nothing was committed: {}",
         staged.id.to_string(), intake.source.folder, how);
  };
  std::vector<MigratedPartition> partitions;
  std::unordered_map<std::string, size_t> places;
  for (const SurveyedFile& file : intake.survey.files) {
    const auto [place, is_new] = places.try_emplace(
        partition_key(intake.partitions[file.source.partition]), partitions.size());
    if (is_new) {
      const std::string& name = intake.source.partitions[file.source.partition].name;
      const std::string where = name.empty() ? "" : "in " + name + ", ";
      const Tally ours = in_table[place->first];
      const Tally theirs = in_source.at(place->first);
      if (ours.rows != theirs.rows) {
        differ(std::format("{}the source has {} rows and the table {}", where, theirs.rows,
                           ours.rows));
      }
      if (ours.checksum != theirs.checksum) differ(where + "the rows' checksums are not the same");
      partitions.emplace_back(name, 0, ours.rows);
    }
    ++partitions[place->second].files;
  }
  if (in_table.size() != places.size()) differ("it has rows in a partition that the source lacks");
  return partitions;
}

}  // namespace serac::hive
