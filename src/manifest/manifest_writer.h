#pragma once

#include <optional>
#include <set>
#include <string>

#include "avro/container.h"
#include "crypto/file_key.h"
#include "manifest/manifest.h"
#include "spec/table_metadata.h"
#include "storage/context.h"

namespace serac {

/// By write.manifest.compression-codec and write.manifest.compression-level.
avro::Codec manifest_codec(const Properties& table_properties);

/// Builds one manifest in memory, in the table's format version.
class ManifestWriter {
 public:
  ManifestWriter(const Context& context, const TableMetadata& metadata, int32_t spec_id,
                 bool holds_deletes, int64_t snapshot_id);

  /// A file that this snapshot adds. It inherits its row ids, and by default its sequence number.
  void add_new(const DataFile& file, std::optional<int64_t> sequence_number = {});
  /// A live entry of an older manifest, which keeps all that it had inherited.
  void add_existing(const ManifestEntry& entry);
  /// The same, for a file that this snapshot removes.
  void add_deleted(const ManifestEntry& entry);

  /// Roughly the size of the file so far.
  int64_t size() const { return static_cast<int64_t>(container_.size()); }

  /// Writes the file. Sequence numbers that depend on the commit are kUnassignedSequence.
  ManifestFile finish(const std::string& path) &&;

 private:
  struct Range {
    bool has_null = false;
    bool has_nan = false;
    std::optional<Value> lower{};
    std::optional<Value> upper{};
  };

  void write(EntryStatus status, int64_t snapshot_id, std::optional<int64_t> sequence_number,
             std::optional<int64_t> file_sequence_number, const DataFile& file);
  void write_file(avro::Encoder& out, const DataFile& file, bool is_new) const;
  void widen_ranges(const Partition& partition);

  std::shared_ptr<FileIO> io_;
  std::optional<crypto::FileKey> key_;
  /// Manifests record nothing of these.
  std::set<int32_t> encrypted_fields_;
  int version_;
  Type partition_type_;
  avro::ContainerWriter container_;
  ManifestFile manifest_;
  std::vector<Range> ranges_;
};

}  // namespace serac
