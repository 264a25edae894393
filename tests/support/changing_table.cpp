#include "support/changing_table.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <format>

#include "base/text.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "manifest/manifest_list.h"
#include "manifest/manifest_reader.h"
#include "spec/layout_text.h"

namespace serac::test {
namespace {

Rows rows_of(const Schema& schema, std::string_view json) {
  return export_rows(
      unwrap(arrow::RecordBatchReader::Make({batch_from_json(schema.fields, json)})));
}

}  // namespace

Rows rows_of(std::string_view columns, std::string_view json) {
  return rows_of(Schema::parse(columns), json);
}

Lines lines_of(const Table& table, const ScanOptions& options) {
  Lines lines;
  const auto reader = import_rows(table.scan(options).read());
  while (const auto batch = next_batch(*reader)) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      Lines cells;
      for (const auto& column : batch->columns())
        cells.push_back(unwrap(column->GetScalar(row))->ToString());
      lines.push_back(join(cells, " "));
    }
  }
  return lines;
}

Lines sorted_lines_of(const Table& table, const ScanOptions& options) {
  Lines lines = lines_of(table, options);
  std::ranges::sort(lines);
  return lines;
}

std::vector<DataFile> live_files(const Table& table, FileContent content) {
  const TableState state = Internals::state(table);
  const TableMetadata& metadata = *state.metadata;
  std::vector<DataFile> files;
  const auto manifests = read_manifest_list(state.context, metadata, metadata.current_snapshot());
  for (const ManifestFile& manifest : *manifests) {
    read_manifest(*state.context.io, metadata, manifest, std::nullopt,
                  [&](const ManifestEntry& entry) {
                    if (entry.is_live() && entry.file.content == content)
                      files.push_back(entry.file);
                  });
  }
  return files;
}

std::string summary_of(const Table& table, const std::string& key) {
  return table.current_snapshot().value().summary[key];
}

void ChangingTable::create(std::string_view columns, const TableOptions& options) {
  warehouse_.create("t", columns, options);
}

Rows ChangingTable::rows(std::string_view json) const { return rows_of(table().schema(), json); }

void ChangingTable::let_days_pass(int64_t days) const {
  auto& clock = warehouse_.catalog->context().runtime->now_ms;
  clock = [now = clock() + days * 86'400'000] { return now; };
}

void ChangingTable::change_metadata(std::vector<TableUpdate> updates) const {
  TableTransaction transaction(warehouse_.catalog, Internals::state(table()));
  transaction.add(metadata_change([&](const TableState&) { return updates; }));
  transaction.commit();
}

void ChangingTable::repartition(std::string_view fields) const {
  const MetadataPtr metadata = Internals::state(table()).metadata;
  PartitionSpec spec = parse_partition_spec(fields, metadata->schema());
  int32_t last_id = metadata->last_partition_id;
  for (PartitionField& field : spec.fields) {
    const std::vector<PartitionField>& known = metadata->spec().fields;
    const auto same = std::ranges::find(known, field.name, &PartitionField::name);
    field.field_id = same != known.end() ? same->field_id : ++last_id;
  }
  change_metadata({update::AddSpec{spec}, update::SetDefaultSpec()});
}

Properties Flavour::properties() const {
  Properties properties{{"format-version", std::to_string(version)}};
  if (!merges_on_read) return properties;
  for (const char* command : {"delete", "update", "merge"}) {
    properties[std::format("write.{}.mode", command)] = "merge-on-read";
  }
  return properties;
}

void EachFlavour::create(std::string_view columns, TableOptions options) {
  options.properties.merge(GetParam().properties());
  ChangingTable::create(columns, options);
}

std::string name_of(const testing::TestParamInfo<Flavour>& info) {
  return std::format("V{}{}", info.param.version,
                     info.param.merges_on_read ? "MergeOnRead" : "CopyOnWrite");
}

}  // namespace serac::test
