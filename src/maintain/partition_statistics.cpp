#include <arrow/record_batch.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_map>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/json.h"
#include "crypto/file_key.h"
#include "datafile/arrow_stream.h"
#include "maintain/side_files.h"
#include "maintain/statistics.h"
#include "manifest/manifest_list.h"
#include "manifest/manifest_reader.h"
#include "scan/metadata_tables/metadata_table.h"
#include "spec/unified_partition.h"

namespace serac {
namespace {

struct Totals {
  int64_t rows = 0;
  int64_t files = 0;
  int64_t bytes = 0;
  int64_t positions = 0;
  int64_t position_files = 0;
  int64_t vectors = 0;
  int64_t keys = 0;
  int64_t key_files = 0;
  SnapshotPtr last_update{};

  void add(const DataFile& file) {
    if (file.content == FileContent::Data) {
      rows += file.record_count;
      ++files;
      bytes += file.file_size;
    } else if (file.content == FileContent::PositionDeletes) {
      positions += file.record_count;
      ++(file.is_deletion_vector() ? vectors : position_files);
    } else {
      keys += file.record_count;
      ++key_files;
    }
  }
};

/// A value of the unified partition type, and a spec's id.
using Key = std::pair<Partition, int32_t>;

struct KeyOrder {
  bool operator()(const Key& a, const Key& b) const {
    const auto order = std::lexicographical_compare_three_way(
        a.first.begin(), a.first.end(), b.first.begin(), b.first.end(), compare_total);
    return order == 0 ? a.second < b.second : order < 0;
  }
};
using TotalsByPartition = std::map<Key, Totals, KeyOrder>;

TotalsByPartition count_partitions(const Job& job, const SnapshotPtr& snapshot, const Type& type) {
  const TableState& table = job.table;
  std::unordered_map<int64_t, SnapshotPtr> snapshots;
  for (const SnapshotPtr& known : table.metadata->snapshots) snapshots[known->id] = known;
  const auto manifests = read_manifest_list(table.context, *table.metadata, snapshot);
  std::mutex mutex;
  TotalsByPartition partitions;
  job.runtime().pool.for_each(manifests->size(), [&](size_t i) {
    throw_if_stopped(job.stop);
    const PartitionSpec& spec = table.metadata->spec((*manifests)[i].spec_id);
    read_manifest(
        *table.context.io, *table.metadata, (*manifests)[i], std::vector<int32_t>(),
        [&](const ManifestEntry& entry) {
          Key key(unify_partition(type, spec, entry.file.partition), spec.id);
          const std::lock_guard lock(mutex);
          Totals& totals = partitions[std::move(key)];
          if (entry.is_live()) totals.add(entry.file);
          const SnapshotPtr& by = snapshots[entry.snapshot_id];
          if (by && (!totals.last_update || by->timestamp_ms > totals.last_update->timestamp_ms)) {
            totals.last_update = by;
          }
        });
  });
  return partitions;
}

std::vector<Field> columns_of(const Type& partition_type, int format_version) {
  std::vector<Field> columns{
      Field{.name = "partition", .type = partition_type, .required = true, .id = 1}};
  const auto add = [&](const char* name, TypeId type, bool is_required) {
    const auto id = static_cast<int32_t>(columns.size() + 1);
    columns.push_back({.name = name, .type = Type{type}, .required = is_required, .id = id});
  };
  const bool has_vectors = format_version >= 3;
  add("spec_id", TypeId::Int, true);
  add("data_record_count", TypeId::Long, true);
  add("data_file_count", TypeId::Int, true);
  add("total_data_file_size_in_bytes", TypeId::Long, true);
  add("position_delete_record_count", TypeId::Long, has_vectors);
  add("position_delete_file_count", TypeId::Int, has_vectors);
  add("equality_delete_record_count", TypeId::Long, has_vectors);
  add("equality_delete_file_count", TypeId::Int, has_vectors);
  add("total_record_count", TypeId::Long, false);
  add("last_updated_at", TypeId::Long, false);
  add("last_updated_snapshot_id", TypeId::Long, false);
  if (has_vectors) add("dv_count", TypeId::Int, true);
  return columns;
}

Row row_of(const Key& key, const Totals& totals, int format_version) {
  const SnapshotPtr& last = totals.last_update;
  Row row{Cell::nested(std::vector<Cell>(key.first.begin(), key.first.end())), int64_t{key.second},
          totals.rows, totals.files, totals.bytes, totals.positions, totals.position_files,
          totals.keys, totals.key_files,
          // Java would carry a total into later snapshots' statistics unchanged.
          Cell(), last ? Cell(last->timestamp_ms) : Cell(), last ? Cell(last->id) : Cell()};
  if (format_version >= 3) row.emplace_back(totals.vectors);
  return row;
}

}  // namespace

std::string add_partition_statistics(Job& job, const StatisticsOptions& options) {
  const MetadataPtr metadata = job.table.metadata;
  const Type type = unified_partition_type(*metadata);
  if (type.fields.empty()) fail(ErrorKind::Invalid, "{} is not partitioned", job.name());
  if (crypto::is_encrypted_whole(metadata->properties)) {
    fail(ErrorKind::Unsupported,
         "{} is encrypted, and Iceberg has no way to encrypt partition statistics", job.name());
  }
  if (!options.columns.empty()) fail(ErrorKind::Invalid, "partition statistics take no columns");
  const SnapshotPtr snapshot = version_for(*metadata, options).snapshot;
  const TotalsByPartition partitions = count_partitions(job, snapshot, type);

  const std::vector<Field> columns = columns_of(type, metadata->format_version);
  const auto emit_rows = [&](size_t, const EmitRow& emit) {
    for (const auto& [key, totals] : partitions) {
      emit(row_of(key, totals, metadata->format_version));
    }
  };
  // Java reads these files only as Parquet or Avro, whatever the table's format.
  const std::optional<DataFile> file = write_side_file(
      job, metadata->metadata_folder(), FileFormat::Parquet, columns, [&](const WriteBatch& write) {
        const auto batches = in_batches(columns, {.read = emit_rows}, job.stop);
        while (const auto batch = next_batch(*batches)) write(batch);
      });
  if (!file) return {};
  JsonWriter json;
  json.begin_object().key("snapshot-id").number(snapshot->id);
  json.key("statistics-path").string(file->path).key("file-size-in-bytes").number(file->file_size);
  commit_statistics(job, {snapshot->id, file->path, json.end_object().take()}, true);
  return file->path;
}

}  // namespace serac
