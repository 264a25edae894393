#pragma once

#include <string>
#include <string_view>

#include "base/json.h"
#include "spec/table_metadata.h"

namespace serac {

/// Refuses a later format version with ErrorKind::Unsupported.
TableMetadata metadata_from_json(std::string_view text);
std::string metadata_to_json(const TableMetadata& metadata);

/// Ignores snapshot.json.
std::string snapshot_to_json(const Snapshot& snapshot, int format_version);

/// The array of fields alone, as manifests store it.
void write_partition_fields(JsonWriter& out, const PartitionSpec& spec);

}  // namespace serac
