#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/shared_list.h"
#include "serac/properties.h"
#include "spec/partitioning.h"
#include "spec/schema.h"

namespace serac {

inline constexpr int kDefaultFormatVersion = 2;
inline constexpr int kLatestFormatVersion = 3;
inline constexpr std::string_view kMainBranch = "main";

struct Snapshot {
  int64_t id = 0;
  std::optional<int64_t> parent_id{};
  int64_t sequence_number = 0;
  int64_t timestamp_ms = 0;
  /// Empty in the oldest version 1 snapshots, which list their `manifests` instead.
  std::string manifest_list{};
  std::vector<std::string> manifests{};
  Properties summary{};
  std::optional<int32_t> schema_id{};
  std::optional<int64_t> first_row_id{};
  std::optional<int64_t> added_rows{};
  /// Of the EncryptedKey of its manifest list. Empty if that is not encrypted.
  std::string key_id{};
  /// All of the above as JSON, with any members that Serac does not know. Commits copy it, so that
  /// nothing is lost and nothing is encoded twice.
  std::string json{};
};
using SnapshotPtr = std::shared_ptr<const Snapshot>;

struct SnapshotRef {
  int64_t snapshot_id = 0;
  bool is_tag = false;
  std::optional<int32_t> min_snapshots_to_keep{};
  std::optional<int64_t> max_snapshot_age_ms{};
  std::optional<int64_t> max_ref_age_ms{};

  bool operator==(const SnapshotRef&) const = default;
};

struct SnapshotLogEntry {
  int64_t timestamp_ms = 0;
  int64_t snapshot_id = 0;
};

struct MetadataLogEntry {
  int64_t timestamp_ms = 0;
  std::string location;
};

/// A file of table or partition statistics.
struct StatisticsFile {
  int64_t snapshot_id = 0;
  std::string path{};
  /// All that the metadata says of it, the above included.
  std::string json{};
};

/// An entry of encryption-keys.
struct EncryptedKey {
  std::string id;
  /// The id of another entry, or of a master key.
  std::string encrypted_by{};
  /// All that the metadata says of it, the above included.
  std::string json{};
};

/// One version of a table. It never changes once shared: spec/table_update.h makes the next.
struct TableMetadata {
  int format_version = kDefaultFormatVersion;
  std::string uuid{};
  std::string location{};
  int64_t last_sequence_number = 0;
  int64_t last_updated_ms = 0;
  int32_t last_column_id = 0;
  int32_t last_partition_id = kFirstPartitionFieldId - 1;
  int64_t next_row_id = 0;
  std::vector<std::shared_ptr<const Schema>> schemas{};
  int32_t current_schema_id = -1;
  std::vector<PartitionSpec> specs{};
  int32_t default_spec_id = -1;
  std::vector<SortOrder> sort_orders{};
  int32_t default_sort_order_id = -1;
  Properties properties{};
  SharedList<SnapshotPtr> snapshots{};
  /// Holds "main" exactly when the table has a current snapshot.
  std::map<std::string, SnapshotRef, std::less<>> refs{};
  SharedList<SnapshotLogEntry> snapshot_log{};
  SharedList<MetadataLogEntry> metadata_log{};
  std::vector<StatisticsFile> statistics{};
  std::vector<StatisticsFile> partition_statistics{};
  std::vector<std::shared_ptr<const EncryptedKey>> encryption_keys{};
  /// Members that Serac does not know and only carries along, as JSON by name.
  Properties other_members{};

  /// These throw when there is no such id.
  const Schema& schema(int32_t id) const;
  const PartitionSpec& spec(int32_t id) const;
  const SortOrder& sort_order(int32_t id) const;
  const Schema& schema() const { return schema(current_schema_id); }
  const PartitionSpec& spec() const { return spec(default_spec_id); }
  const SortOrder& sort_order() const { return sort_order(default_sort_order_id); }

  /// These give null when there is none.
  SnapshotPtr find_snapshot(int64_t id) const;
  SnapshotPtr find_ref(std::string_view name) const;
  SnapshotPtr current_snapshot() const { return find_ref(kMainBranch); }

  /// The path to a field in the current schema or, if it was dropped, in the newest that has it.
  std::vector<const Field*> path_to_any_field(int32_t field_id) const;
  /// A struct with one optional field for each of the spec's.
  Type partition_type(const PartitionSpec& spec) const;

  /// Where new files go, by write.data.path and write.metadata.path. No trailing slash.
  std::string data_folder() const;
  std::string metadata_folder() const;
};
using MetadataPtr = std::shared_ptr<const TableMetadata>;

/// A snapshot to read, and the schema to read it with. Both belong to the metadata.
struct TableVersion {
  /// Null for a table with no rows yet.
  SnapshotPtr snapshot;
  const Schema* schema = nullptr;
};

/// As in Java, a branch is read with the current schema, and all else with its snapshot's. Each
/// throws ErrorKind::NotFound when there is no such snapshot.
TableVersion current_version(const TableMetadata& metadata);
TableVersion version_by_id(const TableMetadata& metadata, int64_t snapshot_id);
TableVersion version_by_ref(const TableMetadata& metadata, std::string_view ref);
TableVersion version_as_of(const TableMetadata& metadata, int64_t timestamp_ms);

}  // namespace serac
