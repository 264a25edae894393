#include <ranges>
#include <set>

#include "base/cancellation.h"
#include "manifest/manifest_list.h"
#include "scan/metadata_tables/metadata_table.h"
#include "spec/unified_partition.h"

// The metadata tables that come from manifest lists.

namespace serac {
namespace {

constexpr std::string_view kColumns =
    "content int not null, path string not null, length long not null, partition_spec_id int, "
    "added_snapshot_id long, added_data_files_count int, existing_data_files_count int, "
    "deleted_data_files_count int, added_delete_files_count int, existing_delete_files_count int, "
    "deleted_delete_files_count int, partition_summaries list<struct<contains_null boolean not "
    "null, "
    "contains_nan boolean, lower_bound string, upper_bound string> not null>";

std::vector<SnapshotPtr> snapshots_of(const MetadataSource& source, bool all_snapshots) {
  return all_snapshots ? source.table.metadata->snapshots.to_vector()
                       : std::vector{source.version.snapshot};
}

Cell summaries_of(const TableMetadata& metadata, const ManifestFile& manifest) {
  const PartitionSpec& spec = metadata.spec(manifest.spec_id);
  if (manifest.partitions.size() != spec.fields.size()) return {};
  const Type partition_type = metadata.partition_type(spec);
  std::vector<Cell> summaries;
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    const Type& type = partition_type.fields[i].type;
    const auto readable = [&](const std::optional<std::string>& bound) {
      const Value value = bound ? from_bound(type, *bound).value_or(Value()) : Value();
      return readable_partition_value(spec.fields[i].transform, type, value);
    };
    const FieldSummary& summary = manifest.partitions[i];
    summaries.push_back(Cell::nested({int64_t{summary.contains_null}, summary.contains_nan,
                                      readable(summary.lower), readable(summary.upper)}));
  }
  return Cell::nested(std::move(summaries));
}

Row row_of(const TableMetadata& metadata, const ManifestFile& manifest) {
  Row row{int64_t{manifest.holds_deletes}, manifest.path, manifest.length,
          int64_t{manifest.spec_id}, manifest.added_snapshot_id};
  for (const bool of_deletes : {false, true}) {
    const CountsByStatus files =
        of_deletes == manifest.holds_deletes ? manifest.files : CountsByStatus{0, 0, 0};
    row.insert(row.end(), {files.added, files.existing, files.deleted});
  }
  row.push_back(summaries_of(metadata, manifest));
  return row;
}

}  // namespace

std::vector<ManifestFile> choose_manifests(const MetadataSource& source, ManifestChoice choice) {
  std::vector<ManifestFile> chosen;
  std::set<std::string> seen;
  for (const SnapshotPtr& snapshot : snapshots_of(source, choice.all_snapshots)) {
    throw_if_stopped(source.stop);
    const auto manifests =
        read_manifest_list(source.table.context, *source.table.metadata, snapshot);
    for (const ManifestFile& manifest : std::views::reverse(*manifests)) {
      if ((manifest.holds_deletes ? choice.deletes : choice.data) &&
          seen.insert(manifest.path).second) {
        chosen.push_back(manifest);
      }
    }
  }
  return chosen;
}

MetadataTable manifests_table(bool all_snapshots) {
  const std::string more =
      all_snapshots ? ", reference_snapshot_id long not null, key_metadata binary" : "";
  const auto open = [all_snapshots](const MetadataSource& source) {
    const auto snapshots = snapshots_of(source, all_snapshots);
    const auto read = [=, table = source.table](size_t part, const EmitRow& emit) {
      const auto manifests = read_manifest_list(table.context, *table.metadata, snapshots[part]);
      for (const ManifestFile& manifest : *manifests) {
        Row row = row_of(*table.metadata, manifest);
        if (all_snapshots) row.insert(row.end(), {snapshots[part]->id, manifest.key_metadata});
        emit(row);
      }
    };
    return MetadataRows{snapshots.size(), read};
  };
  return {Schema::parse(std::string(kColumns) + more).fields, open};
}

}  // namespace serac
