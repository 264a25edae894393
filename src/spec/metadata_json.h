#pragma once

#include <string>
#include <string_view>

#include "base/json.h"
#include "spec/table_metadata.h"

namespace serac {

/// Refuses a later format version with ErrorKind::Unsupported.
TableMetadata metadata_from_json(std::string_view text);
TableMetadata metadata_from_json(const Json& json);
std::string metadata_to_json(const TableMetadata& metadata);

/// Ignores snapshot.json.
std::string snapshot_to_json(const Snapshot& snapshot, int format_version);

SnapshotPtr snapshot_from_json(const Json& json);
/// Some writers print an id's 64 bits as an unsigned number.
int64_t snapshot_id_of(const Json& json);
SnapshotRef ref_from_json(const Json& json);
/// Into an object that is open.
void write_ref_members(JsonWriter& out, const SnapshotRef& ref);
StatisticsFile statistics_from_json(const Json& json);
EncryptedKey encrypted_key_from_json(const Json& json);
SortOrder sort_order_from_json(const Json& json);
void write_sort_order(JsonWriter& out, const SortOrder& order);
PartitionSpec spec_from_json(int32_t id, const Json& fields);
void write_spec(JsonWriter& out, const PartitionSpec& spec);
/// The array of fields alone, as manifests store it.
void write_partition_fields(JsonWriter& out, const PartitionSpec& spec);

}  // namespace serac
