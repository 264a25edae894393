#include "manifest/manifest_list.h"

#include <algorithm>

#include "avro/container.h"
#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "crypto/gcm_stream.h"
#include "crypto/table_keys.h"
#include "manifest/manifest_reader.h"
#include "manifest/manifest_schemas.h"
#include "manifest/manifest_writer.h"
#include "manifest/schema_check.h"

namespace serac {
namespace {

using namespace field_id;
using avro::Decoder;
using avro::Node;

FieldSummary read_summary(Decoder& in, const Node& record) {
  FieldSummary summary{.contains_null = true};
  for (const Node& field : record.children) {
    const Node* value = in.read_branch(field);
    if (value == nullptr) continue;
    switch (field.field_id) {
      case kContainsNull: summary.contains_null = in.read_boolean(); break;
      case kContainsNan: summary.contains_nan = in.read_boolean(); break;
      case kLowerBound: summary.lower = in.read_bytes(); break;
      case kUpperBound: summary.upper = in.read_bytes(); break;
      default: in.skip(*value);
    }
  }
  return summary;
}

/// Large enough for any table, and small enough that sums of counts cannot overflow.
std::optional<int64_t> read_count(Decoder& in) {
  const int64_t count = in.read_long();
  if (count >= int64_t{1} << 48) avro::fail_malformed();
  return count < 0 ? std::nullopt : std::optional(count);
}

ManifestFile read_manifest_file(Decoder& in, const Node& record) {
  ManifestFile manifest;
  for (const Node& field : record.children) {
    const Node* value = in.read_branch(field);
    if (value == nullptr) continue;
    switch (field.field_id) {
      case kManifestPath: manifest.path = in.read_bytes(); break;
      case kManifestLength: manifest.length = in.read_long(); break;
      case kSpecId: manifest.spec_id = in.read_int(); break;
      case kManifestContent: manifest.holds_deletes = in.read_long() != 0; break;
      case kManifestSequenceNumber: manifest.sequence_number = in.read_long(); break;
      case kMinSequenceNumber: manifest.min_sequence_number = in.read_long(); break;
      case kAddedSnapshotId: manifest.added_snapshot_id = in.read_long(); break;
      case kAddedFiles: manifest.files.added = read_count(in); break;
      case kExistingFiles: manifest.files.existing = read_count(in); break;
      case kDeletedFiles: manifest.files.deleted = read_count(in); break;
      case kAddedRows: manifest.rows.added = read_count(in); break;
      case kExistingRows: manifest.rows.existing = read_count(in); break;
      case kDeletedRows: manifest.rows.deleted = read_count(in); break;
      case kManifestKeyMetadata: manifest.key_metadata = in.read_bytes(); break;
      case kManifestFirstRowId: manifest.first_row_id = in.read_long(); break;
      case kPartitions:
        in.read_items([&] {
          const Node* item = in.read_branch(value->children[0]);
          if (item == nullptr) avro::fail_malformed();
          manifest.partitions.push_back(read_summary(in, *item));
        });
        break;
      default: in.skip(*value);
    }
  }
  if (manifest.key_metadata == "") manifest.key_metadata.reset();
  return manifest;
}

void write_manifest_file(avro::Encoder out, const ManifestFile& manifest,
                         const TableMetadata& metadata) {
  const int version = metadata.format_version;
  out.write_bytes(manifest.path);
  out.write_long(manifest.length);
  out.write_long(manifest.spec_id);
  if (version > 1) {
    out.write_long(manifest.holds_deletes ? 1 : 0);
    out.write_long(manifest.sequence_number);
    out.write_long(manifest.min_sequence_number);
  }
  out.write_long(manifest.added_snapshot_id.value());
  for (const CountsByStatus& counts : {manifest.files, manifest.rows}) {
    for (const std::optional<int64_t>& count : {counts.added, counts.existing, counts.deleted}) {
      version == 1 ? out.write_optional(count) : out.write_long(count.value());
    }
  }
  // Java takes a list to hold one summary for each partition field.
  if (out.write_presence(manifest.partitions.size() ==
                         metadata.spec(manifest.spec_id).fields.size())) {
    out.write_items(manifest.partitions, [&](const FieldSummary& summary) {
      out.write_boolean(summary.contains_null);
      if (out.write_presence(summary.contains_nan.has_value()))
        out.write_boolean(*summary.contains_nan);
      out.write_optional(summary.lower);
      out.write_optional(summary.upper);
    });
  }
  out.write_optional(manifest.key_metadata);
  if (version > 2) out.write_optional(manifest.first_row_id);
}

ManifestList decode_list_file(const Snapshot& snapshot, const std::string& bytes) {
  ManifestList manifests;
  decoding("manifest list", snapshot.manifest_list, [&] {
    static const Type expected = manifest_file_type(kLatestFormatVersion);
    const avro::ContainerReader container(bytes);
    check_written_schema(container.schema(), expected, {kManifestPath, kManifestLength, kSpecId});
    container.read_records(
        [&](Decoder& in) { manifests.push_back(read_manifest_file(in, container.schema())); });
  });
  return manifests;
}

ManifestList decode_list(const Context& context, const TableMetadata& metadata,
                         const Snapshot& snapshot) {
  FileIO& io = *context.io;
  if (!snapshot.manifest_list.empty()) {
    const auto key = crypto::manifest_list_key(*context.runtime, metadata, snapshot);
    std::string stored = io.read_file(snapshot.manifest_list);
    return decode_list_file(snapshot, decoding("manifest list", snapshot.manifest_list, [&] {
                              return crypto::decrypted(std::move(stored), std::nullopt, key);
                            }));
  }
  ManifestList manifests;
  for (const std::string& path : snapshot.manifests) {
    manifests.push_back(describe_manifest(io, path, snapshot.id));
  }
  return manifests;
}

std::string list_cache_key(const Snapshot& snapshot) {
  return std::to_string(snapshot.id) + snapshot.manifest_list;
}

std::shared_ptr<const ManifestList> cache_list(ObjectCache& cache, const Snapshot& snapshot,
                                               ManifestList manifests) {
  auto shared = std::make_shared<const ManifestList>(std::move(manifests));
  cache.put(list_cache_key(snapshot), shared, shared->size() * 2 * sizeof(ManifestFile));
  return shared;
}

std::optional<int64_t> live_files(const ManifestList& manifests) {
  int64_t total = 0;
  for (const ManifestFile& manifest : manifests) {
    if (!manifest.files.live()) return std::nullopt;
    total += *manifest.files.live();
  }
  return total;
}

int64_t summary_files(const Snapshot& snapshot, std::string_view data_key,
                      std::string_view deletes_key) {
  const auto count = [&](std::string_view key) {
    return parse_integer(find_property(snapshot.summary, key).value_or("")).value_or(0) & INT32_MAX;
  };
  return count(data_key) + count(deletes_key);
}

void check_specs(const TableMetadata& metadata, const Snapshot& snapshot,
                 const ManifestList& manifests) {
  for (const ManifestFile& manifest : manifests) {
    if (std::ranges::contains(metadata.specs, manifest.spec_id, &PartitionSpec::id)) continue;
    const bool is_listed = !snapshot.manifest_list.empty();
    fail(ErrorKind::Corrupt, "{} '{}': the table has no partition spec with id {}",
         is_listed ? "manifest list" : "manifest",
         is_listed ? snapshot.manifest_list : manifest.path, manifest.spec_id);
  }
}

/// A list cut between two Avro blocks looks whole, so it is held against the snapshot's summary.
/// Some writers' running totals drift, so a shortfall counts only if this commit's own figures
/// confirm it.
void check_complete(const Context& context, const TableMetadata& metadata, const Snapshot& snapshot,
                    const ManifestList& manifests) {
  const auto files = live_files(manifests);
  if (!files || *files >= summary_files(snapshot, "total-data-files", "total-delete-files")) return;
  int64_t expected = summary_files(snapshot, "added-data-files", "added-delete-files");
  if (const SnapshotPtr parent = metadata.find_snapshot(snapshot.parent_id.value_or(-1))) {
    expected += live_files(decode_list(context, metadata, *parent)).value_or(0) -
                summary_files(snapshot, "deleted-data-files", "removed-delete-files");
  }
  if (*files < expected || manifests.empty()) {
    fail(ErrorKind::Corrupt, "manifest list '{}': it is truncated: it leads to only {} files",
         snapshot.manifest_list, *files);
  }
}

}  // namespace

ManifestList read_manifest_list_anew(const Context& context, const TableMetadata& metadata,
                                     const Snapshot& snapshot) {
  ManifestList manifests = decode_list(context, metadata, snapshot);
  check_specs(metadata, snapshot, manifests);
  check_complete(context, metadata, snapshot, manifests);
  return manifests;
}

std::shared_ptr<const ManifestList> read_manifest_list(const Context& context,
                                                       const TableMetadata& metadata,
                                                       const SnapshotPtr& snapshot) {
  if (!snapshot) return std::make_shared<const ManifestList>();
  ObjectCache& cache = context.runtime->cache;
  if (auto cached = cache.find<ManifestList>(list_cache_key(*snapshot))) return cached;
  return cache_list(cache, *snapshot, read_manifest_list_anew(context, metadata, *snapshot));
}

std::vector<TableUpdate> write_manifest_list(const Context& context, const TableMetadata& metadata,
                                             Snapshot& snapshot, const ManifestList& manifests) {
  const int version = metadata.format_version;
  Properties header{
      {"snapshot-id", std::to_string(snapshot.id)},
      {"parent-snapshot-id", snapshot.parent_id ? std::to_string(*snapshot.parent_id) : "null"},
      {"format-version", std::to_string(version)}};
  if (version > 1) header["sequence-number"] = std::to_string(snapshot.sequence_number);
  if (version > 2) header["first-row-id"] = std::to_string(snapshot.first_row_id.value());

  avro::ContainerWriter container(*context.runtime,
                                  to_avro_schema(manifest_file_type(version), "manifest_file"),
                                  std::move(header), manifest_codec(metadata.properties));
  for (const ManifestFile& manifest : manifests) {
    write_manifest_file(container.add_record(), manifest, metadata);
  }
  const std::string bytes = std::move(container).finish();
  const crypto::WrittenStream written =
      crypto::write_stream(*context.io, snapshot.manifest_list, bytes,
                           crypto::FileKey::for_new_file(metadata.properties));
  std::vector<TableUpdate> updates;
  if (written.key_metadata) {
    EncryptedKey key =
        crypto::encrypt_key(*context.runtime, metadata, *written.key_metadata, updates);
    snapshot.key_id = key.id;
    updates.emplace_back(update::AddEncryptionKey{std::move(key)});
  }
  // That saves the next commit or scan a request.
  if (is_remote(snapshot.manifest_list))
    cache_list(context.runtime->cache, snapshot, decode_list_file(snapshot, bytes));
  return updates;
}

}  // namespace serac
