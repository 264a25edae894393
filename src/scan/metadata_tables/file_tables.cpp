#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "base/cancellation.h"
#include "manifest/manifest_reader.h"
#include "scan/metadata_tables/metadata_table.h"
#include "scan/position_deletes.h"
#include "spec/unified_partition.h"

// The metadata tables that come from manifests.

namespace serac {
namespace {

using EntryVisitor =
    std::function<void(const MetadataSource&, const ManifestEntry&, const EmitRow&)>;

bool wants_readable_metrics(const MetadataSource& source) {
  return std::ranges::contains(source.wanted_columns, "readable_metrics");
}

/// They take most of the time.
bool wants_metrics(const MetadataSource& source) {
  constexpr auto kColumns = std::to_array<std::string_view>(
      {"column_sizes", "value_counts", "null_value_counts", "nan_value_counts", "lower_bounds",
       "upper_bounds", "split_offsets", "data_file", "readable_metrics"});
  return std::ranges::find_first_of(source.wanted_columns, kColumns) != source.wanted_columns.end();
}

/// Rows that `visit` makes of each entry, a manifest at a time.
auto rows_by_entry(ManifestChoice choice, EntryVisitor visit) {
  return [choice, visit = std::move(visit)](const MetadataSource& source) {
    MetricsSelection metrics;
    if (!wants_metrics(source)) metrics.emplace();
    const std::vector<ManifestFile> manifests = choose_manifests(source, choice);
    return MetadataRows{
        manifests.size(), [=](size_t part, const EmitRow& emit) {
          read_manifest(*source.table.context.io, *source.table.metadata, manifests[part], metrics,
                        [&](const ManifestEntry& entry) { visit(source, entry, emit); });
        }};
  };
}

void add_columns(std::vector<Field>& columns, std::string_view text) {
  std::ranges::move(Schema::parse(text).fields, std::back_inserter(columns));
}

/// The column "partition", which a table that was never partitioned does not have.
struct PartitionColumn {
  explicit PartitionColumn(const TableMetadata& metadata)
      : type(unified_partition_type(metadata)) {}

  bool exists() const { return !type.fields.empty(); }

  void add_to(std::vector<Field>& columns) const {
    if (exists()) columns.push_back({"partition", type, true});
  }

  void add_to(Row& row, const Partition& unified) const {
    if (exists()) row.push_back(Cell::nested({unified.begin(), unified.end()}));
  }

  Partition of(const MetadataSource& source, const DataFile& file) const {
    return unify_partition(type, source.table.metadata->spec(file.spec_id), file.partition);
  }

  Type type;
};

/// The columns that describe one file.
class FileColumns {
 public:
  explicit FileColumns(const TableMetadata& metadata) : partition_(metadata) {
    for_each_field(metadata.schema().fields, [&](std::span<const Field* const> path) {
      const Field& field = *path.back();
      if (is_nested(field.type.id) || is_unordered(field.type.id)) return;
      primitives_.push_back({.name = full_name(path), .type = field.type, .id = field.id});
    });
    std::ranges::sort(primitives_, {}, &Field::name);
  }

  std::vector<Field> fields() const {
    std::vector<Field> columns;
    add_columns(columns,
                "content int, file_path string not null, file_format string not null, spec_id int");
    partition_.add_to(columns);
    add_columns(
        columns,
        "record_count long not null, file_size_in_bytes long not null, "
        "column_sizes map<int, long not null>, value_counts map<int, long not null>, "
        "null_value_counts map<int, long not null>, nan_value_counts map<int, long not null>, "
        "lower_bounds map<int, binary not null>, upper_bounds map<int, binary not null>, "
        "key_metadata binary, split_offsets list<long not null>, "
        "equality_ids list<int not null>, sort_order_id int, first_row_id long, "
        "referenced_data_file string, content_offset long, content_size_in_bytes long");
    return columns;
  }

  Row cells(const MetadataSource& source, const DataFile& file) const {
    Row row{static_cast<int64_t>(file.content), file.path,
            std::string(file_format_name(file.format)), int64_t{file.spec_id}};
    partition_.add_to(row, partition_.of(source, file));
    row.insert(
        row.end(),
        {file.record_count, file.file_size, map_of(file, &ColumnMetrics::size),
         map_of(file, &ColumnMetrics::values), map_of(file, &ColumnMetrics::nulls),
         map_of(file, &ColumnMetrics::nans), map_of(file, &ColumnMetrics::lower),
         map_of(file, &ColumnMetrics::upper), file.key_metadata,
         unless_empty({file.split_offsets.begin(), file.split_offsets.end()}),
         unless_empty({file.equality_ids.begin(), file.equality_ids.end()}), file.sort_order_id,
         file.first_row_id, file.referenced_data_file, file.content_offset, file.content_size});
    return row;
  }

  Field readable_field() const {
    std::vector<Field> columns;
    for (const Field& column : primitives_) {
      std::vector<Field> metrics;
      add_columns(
          metrics,
          "column_size long, value_count long, null_value_count long, nan_value_count long");
      metrics.insert(metrics.end(), {{"lower_bound", column.type}, {"upper_bound", column.type}});
      columns.push_back({column.name, struct_type(std::move(metrics))});
    }
    return {"readable_metrics", columns.empty() ? Type{} : struct_type(std::move(columns))};
  }

  Cell readable_cell(const MetadataSource& source, const DataFile& file) const {
    if (!wants_readable_metrics(source)) return {};
    std::vector<Cell> columns;
    for (const Field& column : primitives_) {
      const ColumnMetrics* found = file.find_metrics(column.id);
      const ColumnMetrics metrics = found != nullptr ? *found : ColumnMetrics{};
      const auto decode = [&](const std::string& bound) {
        // A cut bound is no value of a type with a fixed length.
        const bool is_cut =
            (column.type.id == TypeId::Fixed && std::ssize(bound) != column.type.length) ||
            (column.type.id == TypeId::Uuid && bound.size() != 16);
        return is_cut ? std::nullopt : from_bound(column.type, bound);
      };
      columns.push_back(
          Cell::nested({metrics.size, metrics.values, metrics.nulls, metrics.nans,
                        metrics.lower.and_then(decode), metrics.upper.and_then(decode)}));
    }
    return unless_empty(std::move(columns));
  }

 private:
  static Cell unless_empty(std::vector<Cell> items) {
    return items.empty() ? Cell() : Cell::nested(std::move(items));
  }

  static Cell map_of(const DataFile& file, auto member) {
    std::vector<Cell> items;
    for (const ColumnMetrics& column : file.metrics) {
      if (column.*member) items.insert(items.end(), {int64_t{column.field_id}, column.*member});
    }
    return unless_empty(std::move(items));
  }

  PartitionColumn partition_;
  std::vector<Field> primitives_;
};

struct PartitionTotals {
  /// By FileContent.
  int64_t records[3] = {};
  int64_t files[3] = {};
  int64_t data_bytes = 0;
  int32_t spec_id = 0;
  SnapshotPtr last_updated_by;
};

struct PartitionOrder {
  bool operator()(const Partition& a, const Partition& b) const {
    return std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end(),
                                                  compare_total) < 0;
  }
};

std::map<Partition, PartitionTotals, PartitionOrder> total_partitions(
    const MetadataSource& source, const PartitionColumn& column) {
  const TableMetadata& metadata = *source.table.metadata;
  std::unordered_map<int64_t, SnapshotPtr> snapshots;
  for (const SnapshotPtr& snapshot : metadata.snapshots) snapshots[snapshot->id] = snapshot;
  std::map<Partition, PartitionTotals, PartitionOrder> partitions;
  const auto add = [&](const ManifestEntry& entry) {
    if (!entry.is_live()) return;
    const DataFile& file = entry.file;
    PartitionTotals& totals = partitions[column.of(source, file)];
    totals.records[static_cast<size_t>(file.content)] += file.record_count;
    ++totals.files[static_cast<size_t>(file.content)];
    if (file.content == FileContent::Data) totals.data_bytes += file.file_size;
    const SnapshotPtr& snapshot = snapshots[entry.snapshot_id];
    const SnapshotPtr& newest = totals.last_updated_by;
    if (!newest || (snapshot && snapshot->timestamp_ms > newest->timestamp_ms)) {
      totals.spec_id = file.spec_id;
      totals.last_updated_by = snapshot;
    }
  };
  for (const ManifestFile& manifest : choose_manifests(source, {})) {
    throw_if_stopped(source.stop);
    read_manifest(*source.table.context.io, metadata, manifest, std::vector<int32_t>(), add);
  }
  return partitions;
}

Row row_of(const PartitionColumn& column, const Partition& partition,
           const PartitionTotals& totals) {
  Row row;
  column.add_to(row, partition);
  if (column.exists()) row.emplace_back(int64_t{totals.spec_id});
  const SnapshotPtr& last = totals.last_updated_by;
  row.insert(row.end(),
             {totals.records[0], totals.files[0], totals.data_bytes, totals.records[1],
              totals.files[1], totals.records[2], totals.files[2],
              last ? Cell(last->timestamp_ms * 1000) : Cell(), last ? Cell(last->id) : Cell()});
  return row;
}

}  // namespace

MetadataTable files_table(const TableMetadata& metadata, ManifestChoice choice) {
  const FileColumns file(metadata);
  std::vector<Field> columns = file.fields();
  columns.push_back(file.readable_field());
  const auto visit = [file](const MetadataSource& source, const ManifestEntry& entry,
                            const EmitRow& emit) {
    if (!entry.is_live()) return;
    Row row = file.cells(source, entry.file);
    row.push_back(file.readable_cell(source, entry.file));
    emit(row);
  };
  return {std::move(columns), rows_by_entry(choice, visit)};
}

MetadataTable entries_table(const TableMetadata& metadata, bool all_snapshots) {
  const FileColumns file(metadata);
  std::vector<Field> columns;
  add_columns(
      columns,
      "status int not null, snapshot_id long, sequence_number long, file_sequence_number long");
  columns.insert(columns.end(),
                 {{"data_file", struct_type(file.fields()), true}, file.readable_field()});
  const auto visit = [file](const MetadataSource& source, const ManifestEntry& entry,
                            const EmitRow& emit) {
    emit({static_cast<int64_t>(entry.status), entry.snapshot_id, entry.sequence_number,
          entry.file_sequence_number, Cell::nested(file.cells(source, entry.file)),
          file.readable_cell(source, entry.file)});
  };
  return {std::move(columns), rows_by_entry({.all_snapshots = all_snapshots}, visit)};
}

MetadataTable partitions_table(const TableMetadata& metadata) {
  const PartitionColumn column(metadata);
  std::vector<Field> columns;
  column.add_to(columns);
  if (column.exists()) add_columns(columns, "spec_id int not null");
  add_columns(
      columns,
      "record_count long not null, file_count int not null, "
      "total_data_file_size_in_bytes long not null, position_delete_record_count long not null, "
      "position_delete_file_count int not null, equality_delete_record_count long not null, "
      "equality_delete_file_count int not null, last_updated_at timestamptz, "
      "last_updated_snapshot_id long");
  const auto open = [column](const MetadataSource& source) {
    return MetadataRows{.read = [column, source](size_t, const EmitRow& emit) {
      for (const auto& [partition, totals] : total_partitions(source, column)) {
        emit(row_of(column, partition, totals));
      }
    }};
  };
  return {std::move(columns), open};
}

MetadataTable position_deletes_table(const TableMetadata& metadata) {
  const PartitionColumn partition(metadata);
  const bool has_vectors = metadata.format_version >= 3;
  // No engine stores the deleted row, so the column is always NULL.
  const Type row_type = struct_type(metadata.schema().fields);

  std::vector<Field> columns;
  add_columns(columns, "file_path string not null, pos long not null");
  columns.push_back({"row", row_type});
  partition.add_to(columns);
  add_columns(columns, "spec_id int not null, delete_file_path string not null");
  if (has_vectors) add_columns(columns, "content_offset long, content_size_in_bytes long");

  const auto visit = [=](const MetadataSource& source, const ManifestEntry& entry,
                         const EmitRow& emit) {
    const DataFile& file = entry.file;
    if (!entry.is_live() || file.content != FileContent::PositionDeletes) return;
    Row row(3);
    partition.add_to(row, partition.of(source, file));
    row.insert(row.end(), {int64_t{file.spec_id}, file.path});
    if (has_vectors) row.insert(row.end(), {file.content_offset, file.content_size});
    const auto emit_positions = [&](std::string_view data_file,
                                    std::span<const int64_t> positions) {
      row[0] = std::string(data_file);
      for (const int64_t position : positions) {
        row[1] = position;
        emit(row);
      }
    };
    read_position_deletes(source.table.context, file, emit_positions, source.stop);
  };
  return {std::move(columns), rows_by_entry({.data = false}, visit)};
}

}  // namespace serac
