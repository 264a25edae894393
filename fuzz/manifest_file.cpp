// A manifest or a manifest list.

#include "avro/container.h"
#include "base/properties.h"
#include "expr/evaluator.h"
#include "manifest/manifest_index.h"
#include "manifest/manifest_list.h"
#include "manifest/manifest_reader.h"
#include "manifest/path_edits.h"
#include "spec/metadata_json.h"
#include "spec/schema.h"
#include "spec/schema_json.h"
#include "support/checks.h"
#include "support/memory_io.h"
#include "targets.h"

namespace serac::fuzz {
namespace {

constexpr const char* kManifestLocation = "file:///manifest";

void read_as_list(const Context& context) {
  const TableMetadata table{.specs = {PartitionSpec{0}, PartitionSpec{1}, PartitionSpec{2}}};
  Snapshot snapshot;
  snapshot.manifest_list = kManifestLocation;
  snapshot.summary = {{"total-data-files", "2"}, {"added-data-files", "1"}};
  read_manifest_list_anew(context, table, snapshot);
}

/// The table is the one that the manifest's header describes.
void read_as_manifest(const Context& context, const Properties& header) {
  ManifestFile manifest = describe_manifest(*context.io, kManifestLocation, 1);
  manifest.holds_deletes = find_property(header, "content") == "deletes";
  manifest.sequence_number = manifest.length % 2;
  manifest.first_row_id = 0;
  const auto schema = std::make_shared<const Schema>(
      schema_from_json(JsonDocument(find_property(header, "schema").value_or("")).root()));
  const JsonDocument spec(find_property(header, "partition-spec").value_or(""));
  const TableMetadata table{.schemas = {schema},
                            .current_schema_id = schema->id,
                            .specs = {spec_from_json(manifest.spec_id, spec.root())}};

  read_manifest(*context.io, table, manifest, std::nullopt, [&](const ManifestEntry& entry) {
    for (const ColumnMetrics& metrics : entry.file.metrics) {
      const Field* field = find_field(schema->fields, metrics.field_id);
      if (field != nullptr && !is_nested(field->type.id)) ColumnRange::of(metrics, field->type);
    }
  });
  const auto index = ManifestIndex::load(context, table, manifest, std::array{1, 3});
  for (size_t row = 0; row < index->size(); ++row) {
    index->file(row);
    index->metrics(row, 3);
  }
}

}  // namespace

void manifest_file(std::string_view input) {
  const Properties header = avro::parse_header(input).metadata;
  const Context context = memory_context();
  context.io->write_file(kManifestLocation, input);
  attempt([&] {
    header.contains("schema") ? read_as_manifest(context, header) : read_as_list(context);
  });
  // It takes as long as the rest.
  if (input.size() % 4 != 0) return;
  const auto move = [](std::string_view location) { return "/" + std::string(location); };
  edit_paths(*context.runtime, input, {move, move, [](const std::string&) { return 1; }});
}

}  // namespace serac::fuzz
