#include "maintain/measures.h"

#include <algorithm>
#include <map>
#include <set>

#include "commit/snapshot_edit.h"
#include "maintain/live_deletes.h"
#include "maintain/rewrite_settings.h"
#include "manifest/manifest_list.h"
#include "scan/file_selector.h"
#include "spec/layout_text.h"

namespace serac {
namespace {

constexpr size_t kMostUnorderedColumns = 5;

void add(int64_t bytes, int64_t rows, FileTotals& totals) {
  ++totals.files;
  totals.bytes += bytes;
  totals.rows += rows;
}

std::vector<const Field*> columns_to_measure(const TableMetadata& metadata) {
  const Schema& schema = metadata.schema();
  const WriteOrder order = write_order_of(metadata);
  std::vector<int32_t> ids = order.z_order;
  for (const SortField& field : order.fields) ids.push_back(field.source_id);
  const bool has_order = !ids.empty();
  for (const Field& field : schema.fields) {
    const auto is_its_identity = [&](const PartitionField& partition) {
      return partition.source_id == field.id && partition.transform == Transform();
    };
    if (!has_order && ids.size() < kMostUnorderedColumns && Transform().applies_to(field.type) &&
        std::ranges::none_of(metadata.spec().fields, is_its_identity)) {
      ids.push_back(field.id);
    }
  }
  std::vector<const Field*> columns;
  for (const int32_t id : ids) {
    const Field* column = find_field(schema.fields, id);
    if (column != nullptr && !std::ranges::contains(columns, column)) columns.push_back(column);
  }
  return columns;
}

/// The bounds of one column in the files of one partition.
struct Ranges {
  std::vector<Value> lowers;
  std::vector<Value> uppers;

  /// For each file, how many hold values around its lowest, itself included. Files that only touch
  /// do not count, as those of one sort may.
  int64_t sum_of_depths() {
    const auto precedes = [](const Value& a, const Value& b) { return compare(a, b) < 0; };
    std::ranges::sort(lowers, precedes);
    std::ranges::sort(uppers, precedes);
    int64_t sum = 0;
    for (const Value& value : lowers) {
      const auto begun = std::ranges::upper_bound(lowers, value, precedes) - lowers.begin();
      const auto ended = std::ranges::upper_bound(uppers, value, precedes) - uppers.begin();
      sum += std::max<int64_t>(1, begun - ended);
    }
    return sum;
  }
};

struct PartitionFacts {
  Health::PartitionSize size;
  std::vector<Ranges> columns{};
  std::set<int64_t> commits{};
};

void add_to_sizes(const DataFile& file, std::map<int64_t, FileTotals>& sizes) {
  int64_t below = 16 << 10;
  while (below <= file.file_size && below < int64_t{1} << 50) below *= 4;
  add(file.file_size, file.record_count, sizes[below]);
}

void add_clustering(const TableMetadata& metadata, std::span<const Field* const> columns,
                    std::map<PartitionId, PartitionFacts>& partitions, Measures& measures) {
  size_t most_commits = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    double files = 0;
    Health::Clustering sums{.column = format_term({}, metadata.schema(), columns[i]->id)};
    for (auto& [id, facts] : partitions) {
      const auto count = static_cast<double>(facts.columns[i].lowers.size());
      files += count;
      sums.files += count * count;
      sums.files_read += static_cast<double>(facts.columns[i].sum_of_depths());
      most_commits = std::max(most_commits, facts.commits.size());
    }
    if (files == 0) continue;
    const Health::Clustering& mean = measures.health.clustering.emplace_back(
        sums.column, sums.files_read / files, sums.files / files);
    const std::vector<SortField>& order = metadata.sort_order().fields;
    // Files of one commit were sorted together, however their bounds may look when cut short. The
    // tenth keeps a large partition from being sorted again for each few files that it gets.
    measures.is_out_of_order |= i == 0 && !order.empty() && order[0].transform == Transform() &&
                                most_commits > 4 &&
                                mean.files_read > std::max(4.0, mean.files / 10);
  }
}

}  // namespace

Measures measure(const Job& job) {
  const TableMetadata& metadata = *job.table.metadata;
  const ScanSource source = job.source();
  Measures measures;
  Health& health = measures.health;
  health.target_file_bytes = RewriteSettings({}, metadata, FileContent::Data).target_bytes;
  health.manifests =
      std::ssize(*read_manifest_list(job.table.context, metadata, source.version.snapshot));
  for (const auto& [file, sequence_number] : live_deletes(source)) {
    const bool is_by_key = file.content == FileContent::EqualityDeletes;
    add(stored_bytes(file), file.record_count,
        is_by_key ? health.equality_deletes : health.position_deletes);
  }

  const std::vector<const Field*> columns = columns_to_measure(metadata);
  std::vector<int32_t> ids;
  for (const Field* column : columns) ids.push_back(column->id);
  std::map<int64_t, FileTotals> sizes;
  std::map<PartitionId, PartitionFacts> partitions;
  FileSelector files(source, ids);
  while (const std::optional<ScanTask> task = files.next()) {
    const DataFile& file = task->file;
    add(file.file_size, file.record_count, health.data);
    add_to_sizes(file, sizes);
    PartitionFacts& facts = partitions[partition_id(file)];
    if (facts.size.totals.files == 0) {
      const PartitionSpec& spec = metadata.spec(file.spec_id);
      facts.size.name = partition_path(spec, metadata.partition_type(spec), file.partition);
      facts.columns.resize(columns.size());
    }
    add(file.file_size, file.record_count, facts.size.totals);
    facts.commits.insert(task->sequence_number);
    for (size_t i = 0; i < columns.size(); ++i) {
      ColumnRange range = files.range(columns[i]->id, columns[i]->type);
      if (!range.lower || !range.upper) continue;
      facts.columns[i].lowers.push_back(std::move(*range.lower));
      facts.columns[i].uppers.push_back(std::move(*range.upper));
    }
  }

  for (int64_t below = sizes.empty() ? 0 : sizes.begin()->first;
       below > 0 && below <= sizes.rbegin()->first; below *= 4) {
    health.sizes.emplace_back(below, sizes[below]);
  }
  add_clustering(metadata, columns, partitions, measures);
  for (auto& [id, facts] : partitions) health.partitions.push_back(std::move(facts.size));
  std::ranges::stable_sort(health.partitions, std::greater(),
                           [](const Health::PartitionSize& one) { return one.totals.bytes; });
  return measures;
}

}  // namespace serac
