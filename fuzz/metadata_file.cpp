// A table's or a view's metadata file.

#include "spec/layout_text.h"
#include "spec/metadata_json.h"
#include "spec/name_mapping.h"
#include "spec/view_metadata.h"
#include "support/checks.h"
#include "targets.h"

namespace serac::fuzz {
namespace {

void read_table_metadata(const Json& json) {
  const TableMetadata table = metadata_from_json(json);
  const std::string written = metadata_to_json(table);
  require(attempt([&] { metadata_from_json(std::string_view(written)); }),
          "a table's metadata can be read as it is written");
  attempt([&] { name_mapping_of(table.properties); });
  attempt([&] { version_as_of(table, table.last_updated_ms); });
  attempt([&] { format_sort_order(table.sort_order(), table.schema()); });
  attempt([&] { format_partition_spec(table.spec(), table.schema()); });
  for (const PartitionSpec& spec : table.specs) table.partition_type(spec);
}

void read_view_metadata(const Json& json) {
  ViewMetadata view = view_metadata_from_json(json);
  const std::string written = view_metadata_to_json(view);
  require(attempt([&] { view_metadata_from_json(std::string_view(written)); }),
          "a view's metadata can be read as it is written");
  ViewVersion next = view.version();
  next.sql.push_back({"duckdb", "SELECT 1"});
  set_current_version(view, next, Schema::parse("n int"));
}

}  // namespace

void metadata_file(std::string_view input) {
  const JsonDocument document(input);
  const Json root = document.root();
  root.find("view-uuid") ? read_view_metadata(root) : read_table_metadata(root);
}

}  // namespace serac::fuzz
