#include "support/metadata_fixtures.h"

#include <ranges>

#include "manifest/manifest_list.h"
#include "manifest/manifest_reader.h"

namespace serac::test {

DataFile placeholder_file(const TableState& table, const std::string& name, int64_t rows,
                          Partition partition) {
  DataFile file{.path = table.metadata->data_folder() + '/' + name,
                .spec_id = table.metadata->default_spec_id,
                .partition = std::move(partition),
                .record_count = rows,
                .file_size = 10};
  table.context.io->write_file(file.path, "");
  return file;
}

ColumnMetrics long_metrics(int32_t field_id, int64_t rows, int64_t lower, int64_t upper) {
  return {.field_id = field_id,
          .values = rows,
          .nulls = 0,
          .lower = to_bound({TypeId::Long}, lower),
          .upper = to_bound({TypeId::Long}, upper)};
}

std::vector<ManifestEntry> live_entries(const TableState& table) {
  std::vector<ManifestEntry> entries;
  const auto manifests =
      read_manifest_list(table.context, *table.metadata, table.metadata->current_snapshot());
  for (const ManifestFile& manifest : std::views::reverse(*manifests)) {
    read_manifest(*table.context.io, *table.metadata, manifest, std::nullopt,
                  [&](const ManifestEntry& entry) {
                    if (entry.is_live()) entries.push_back(entry);
                  });
  }
  return entries;
}

std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace serac::test
