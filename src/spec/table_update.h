#pragma once

#include <span>
#include <variant>

#include "spec/table_metadata.h"

// Every change to a table is a list of updates with a list of requirements, as in the REST
// protocol.

namespace serac {

namespace update {

/// As an id: the schema, spec or order that the same list of updates added last.
inline constexpr int32_t kLastAdded = -1;

struct AssignUuid {
  std::string uuid;
};
struct UpgradeFormatVersion {
  int version;
};
/// The three Add updates assign an id, or reuse that of an equal one.
struct AddSchema {
  Schema schema;
};
struct SetCurrentSchema {
  int32_t id = kLastAdded;
};
struct AddSpec {
  PartitionSpec spec;
};
struct SetDefaultSpec {
  int32_t id = kLastAdded;
};
struct AddSortOrder {
  SortOrder order;
};
struct SetDefaultSortOrder {
  int32_t id = kLastAdded;
};
struct AddSnapshot {
  Snapshot snapshot;
};
/// Also removes their statistics, and refs that are at one of them.
struct RemoveSnapshots {
  std::vector<int64_t> ids;
};
struct RemoveSchemas {
  std::vector<int32_t> ids;
};
struct RemoveSpecs {
  std::vector<int32_t> ids;
};
/// These two replace the file that the snapshot had.
struct SetStatistics {
  StatisticsFile file;
};
struct SetPartitionStatistics {
  StatisticsFile file;
};
struct RemoveStatistics {
  int64_t snapshot_id;
};
struct RemovePartitionStatistics {
  int64_t snapshot_id;
};
struct AddEncryptionKey {
  EncryptedKey key;
};
struct RemoveEncryptionKey {
  std::string id;
};
struct SetRef {
  std::string name;
  SnapshotRef ref;
};
struct RemoveRef {
  std::string name;
};
struct SetLocation {
  std::string location;
};
struct SetProperties {
  Properties values;
};
struct RemoveProperties {
  std::vector<std::string> keys;
};

}  // namespace update

using TableUpdate = std::variant<
    update::AssignUuid, update::UpgradeFormatVersion, update::AddSchema, update::SetCurrentSchema,
    update::AddSpec, update::SetDefaultSpec, update::AddSortOrder, update::SetDefaultSortOrder,
    update::AddSnapshot, update::RemoveSnapshots, update::RemoveSchemas, update::RemoveSpecs,
    update::SetStatistics, update::SetPartitionStatistics, update::SetRef, update::RemoveRef,
    update::SetLocation, update::SetProperties, update::RemoveProperties, update::RemoveStatistics,
    update::RemovePartitionStatistics, update::AddEncryptionKey, update::RemoveEncryptionKey>;

namespace require {

struct Absent {};
struct Uuid {
  std::string uuid;
};
/// No id means that the ref must not exist.
struct RefAt {
  std::string name;
  std::optional<int64_t> snapshot_id;
};
struct LastColumnId {
  int32_t id;
};
struct CurrentSchemaId {
  int32_t id;
};
struct LastPartitionId {
  int32_t id;
};
struct DefaultSpecId {
  int32_t id;
};
struct DefaultSortOrderId {
  int32_t id;
};

}  // namespace require

using TableRequirement =
    std::variant<require::Absent, require::Uuid, require::RefAt, require::LastColumnId,
                 require::CurrentSchemaId, require::LastPartitionId, require::DefaultSpecId,
                 require::DefaultSortOrderId>;

/// What must still hold of `base` for updates that were built on it to be safe. In these three
/// functions a null base is a table that does not exist.
std::vector<TableRequirement> requirements_for(const TableMetadata* base,
                                               std::span<const TableUpdate> updates);

/// Throws ErrorKind::Conflict at the first that fails.
void check_requirements(const TableMetadata* base, std::span<const TableRequirement> requirements);

/// `base_location`, unless empty, goes into the metadata log.
TableMetadata apply_updates(const TableMetadata* base, std::string_view base_location,
                            std::span<const TableUpdate> updates, int64_t now_ms);

}  // namespace serac
