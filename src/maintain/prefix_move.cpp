#include "maintain/prefix_move.h"

#include "base/error.h"
#include "base/json.h"
#include "maintain/side_files.h"
#include "manifest/puffin.h"
#include "modify/delete_files.h"
#include "scan/position_deletes.h"
#include "spec/metadata_json.h"
#include "storage/locations.h"

namespace serac {
namespace {

std::string with_member(std::string_view json, std::string_view key, std::string_view text) {
  const JsonDocument document(json);
  JsonWriter out;
  out.begin_object();
  for (const auto& [name, value] : document.root().members()) {
    name == key ? out.key(name).string(text) : out.key(name).raw(value.text());
  }
  return out.end_object().take();
}

/// Manifests hold the vectors' offsets, so only the footer may change.
std::string moved_puffin(const InputFile& file, const PrefixMove& move) {
  PuffinWriter puffin;
  for (PuffinBlob& blob : read_puffin_footer(file).blobs) {
    if (blob.offset != puffin.size() || !blob.codec.empty()) {
      fail(ErrorKind::Unsupported, "its blobs are compressed, or do not lie one after another");
    }
    const auto named = blob.properties.find("referenced-data-file");
    if (named != blob.properties.end()) named->second = move(named->second);
    const std::string bytes = read_puffin_blob(file, blob);
    puffin.add(std::move(blob), bytes);
  }
  return std::move(puffin).finish();
}

}  // namespace

PrefixMove::PrefixMove(std::string_view source, std::string_view target) : target_(target) {
  if (source.empty() || target.empty()) {
    fail(ErrorKind::Invalid, "source_prefix and target_prefix cannot be empty");
  }
  source_ = comparable_location(source);
  if (source_ == comparable_location(target)) {
    fail(ErrorKind::Invalid, "source_prefix and target_prefix are both '{}'", source_);
  }
  if (!target.contains(":/")) target_ = absolute_location(target);
  for (std::string* prefix : {&source_, &target_}) {
    if (prefix->ends_with('/')) prefix->pop_back();
  }
}

std::string PrefixMove::operator()(std::string_view location) const {
  const std::string place = comparable_location(location);
  if (!is_within(place, source_)) {
    fail(ErrorKind::Unsupported, "'{}' is not under the source prefix '{}'", location, source_);
  }
  return target_ + place.substr(source_.size());
}

std::optional<std::string> PrefixMove::move_bound(std::string_view bound) const {
  if (!bound.starts_with('/') && !bound.contains(":/")) return std::nullopt;
  const std::string place = comparable_location(bound);
  const std::string rest = place.substr(std::min(place.size(), source_.size()));
  if (rest.empty() || !is_within(place, source_) || !bound.ends_with(rest)) return std::nullopt;
  return target_ + rest;
}

std::string moved_metadata(TableMetadata metadata, const PrefixMove& move) {
  metadata.location = move(metadata.location);
  for (const char* key : {"write.data.path", "write.metadata.path", "write.object-storage.path",
                          "write.folder-storage.path"}) {
    const auto path = metadata.properties.find(key);
    if (path != metadata.properties.end()) path->second = move(path->second);
  }
  for (const SnapshotPtr& snapshot : std::exchange(metadata.snapshots, {})) {
    if (snapshot->manifest_list.empty()) {
      fail(ErrorKind::Unsupported, "snapshot {} has no manifest list; expire it first",
           snapshot->id);
    }
    metadata.snapshots.push_back(std::make_shared<const Snapshot>(Snapshot{
        .id = snapshot->id,
        .json = with_member(snapshot->json, "manifest-list", move(snapshot->manifest_list))}));
  }
  for (const MetadataLogEntry& entry : std::exchange(metadata.metadata_log, {})) {
    metadata.metadata_log.push_back({entry.timestamp_ms, move(entry.location)});
  }
  for (auto* list : {&metadata.statistics, &metadata.partition_statistics}) {
    for (StatisticsFile& file : *list) {
      file.json = with_member(file.json, "statistics-path", move(file.path));
    }
  }
  return metadata_to_json(metadata);
}

DataFile write_moved_deletes(const Job& job, const DataFile& file, const PrefixMove& move,
                             const std::string& folder) {
  const Context& context = job.table.context;
  if (file.is_deletion_vector()) {
    const std::string bytes = decoding(
        "delete file", file.path, [&] { return moved_puffin(*context.io->open(file.path), move); });
    const std::string path = std::format("{}/{}.puffin", folder, job.runtime().new_uuid());
    context.io->write_file(path, bytes);
    return {.path = path, .file_size = std::ssize(bytes)};
  }
  const auto copy_rows = [&](const WriteBatch& write) {
    const auto copy = [&](std::string_view data_file, std::span<const int64_t> positions) {
      write(position_rows(move(data_file), positions));
    };
    read_position_deletes(context, file, copy, job.stop);
  };
  return write_side_file(job, folder, file.format, position_delete_fields(), copy_rows)
      .value_or(file);
}

}  // namespace serac
