#include "maintain/verification.h"

#include <algorithm>
#include <mutex>
#include <ranges>
#include <set>
#include <unordered_set>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/properties.h"
#include "crypto/column_keys.h"
#include "crypto/file_key.h"
#include "crypto/keyring.h"
#include "datafile/parquet_read/footer_keys.h"
#include "keys/duplicates.h"
#include "maintain/file_checks.h"
#include "maintain/live_deletes.h"
#include "manifest/manifest_list.h"
#include "manifest/manifest_reader.h"
#include "write/row_properties.h"

namespace serac {
namespace {

/// Whether a scan for the file's partition would get as far as its manifest.
bool is_summarized(const TableMetadata& metadata, const ManifestFile& manifest,
                   const DataFile& file) {
  const Type type = metadata.partition_type(metadata.spec(manifest.spec_id));
  for (size_t i = 0; i < std::min(manifest.partitions.size(), file.partition.size()); ++i) {
    const FieldSummary& summary = manifest.partitions[i];
    const Value& value = file.partition[i];
    const Type& field = type.fields[i].type;
    if (is_null(value) && !summary.contains_null) return false;
    if (is_null(value) || is_nan(value) || field.id == TypeId::Uuid) continue;
    const auto lower = summary.lower ? from_bound(field, *summary.lower) : std::nullopt;
    const auto upper = summary.upper ? from_bound(field, *summary.upper) : std::nullopt;
    if ((lower && compare(value, *lower) < 0) || (upper && compare(value, *upper) > 0))
      return false;
  }
  return true;
}

class Verifier {
 public:
  Verifier(const TableState& table, const VerifyOptions& options)
      : table_(table), metadata_(*table.metadata), options_(options) {}

  Verification run() && {
    check_data_keys();
    for (const SnapshotPtr& snapshot : std::views::reverse(metadata_.snapshots)) {
      check_snapshot(snapshot);
    }
    for (const auto* list : {&metadata_.statistics, &metadata_.partition_statistics}) {
      for (const StatisticsFile& file : *list) {
        noting_failure(file.path, [&] { table_.context.io->open(file.path); });
      }
    }
    if (result_.problems.empty()) noting_failure(table_.metadata_location, [&] { check_keys(); });
    std::ranges::stable_sort(result_.problems, {}, &Verification::Problem::location);
    return std::move(result_);
  }

 private:
  void report(const std::string& location, std::string message) {
    const std::lock_guard lock(mutex_);
    result_.problems.emplace_back(location, std::move(message));
  }

  void noting_failure(const std::string& location, const std::function<void()>& check) {
    throw_if_stopped(options_.stop);
    try {
      check();
    } catch (const Error& error) {
      // A missing key says nothing of the files.
      if (error.kind() == ErrorKind::Cancelled || error.kind() == ErrorKind::NoKey) throw;
      report(location, error.kind() == ErrorKind::NotFound ? "it is missing" : error.what());
    } catch (const std::exception& error) {
      report(location, error.what());
    }
  }

  /// Footers can be checked without them, but whoever brings a key wants to know that it fits.
  void check_data_keys() const {
    Runtime& runtime = *table_.context.runtime;
    if (!crypto::has_key_service(runtime)) return;
    for (const auto& [id, wrapped] :
         properties_under(metadata_.properties, crypto::kDataKeyPrefix)) {
      crypto::unwrap_data_key(runtime, metadata_, id);
    }
  }

  void check_keys() {
    if (metadata_.schema().identifier_field_ids.empty() ||
        !bool_property(metadata_.properties, kKeyIsEnforced, true)) {
      return;
    }
    const Duplicates found = find_duplicate_keys(
        {.table = table_, .version = current_version(metadata_), .stop = options_.stop});
    for (const auto& [key, rows, file] : found.examples) {
      report(file, std::format("the key {} is a duplicate: {} rows have it", key, rows));
    }
    if (const int64_t more = found.keys - std::ssize(found.examples); more > 0) {
      report(table_.metadata_location, std::format("{} more keys are duplicates", more));
    }
  }

  void check_snapshot(const SnapshotPtr& snapshot) {
    ManifestList manifests;
    const Schema* schema = nullptr;
    noting_failure(snapshot->manifest_list, [&] {
      schema = version_by_id(metadata_, snapshot->id).schema;
      manifests = read_manifest_list_anew(table_.context, metadata_, *snapshot);
    });
    std::erase_if(manifests,
                  [&](const ManifestFile& one) { return !manifests_.insert(one.path).second; });
    table_.file_pool().for_each(manifests.size(), [&](size_t i) {
      noting_failure(manifests[i].path, [&] { check_manifest(manifests[i], *schema); });
    });
  }

  /// Whether it holds in plaintext what the table now encrypts.
  bool lacks_encryption(const DataFile& file) const {
    if (crypto::is_encrypted_whole(metadata_.properties)) {
      return !crypto::FileKey::of(file.key_metadata);
    }
    if (encrypted_.empty() || file.content == FileContent::PositionDeletes) return false;
    if (file.format == FileFormat::Parquet) {
      return parquet_read::exposes_any(*table_.context.io->open(file.path), encrypted_);
    }
    return file.content == FileContent::Data ||
           std::ranges::any_of(file.equality_ids,
                               [&](int32_t id) { return encrypted_.contains(id); });
  }

  void check_manifest(const ManifestFile& manifest, const Schema& schema) {
    std::vector<DataFile> files;
    read_manifest(*table_.context.io, metadata_, manifest, std::nullopt,
                  [&](const ManifestEntry& entry) {
                    if (!entry.is_live()) return;
                    const DataFile& file = entry.file;
                    if (!is_summarized(metadata_, manifest, file)) {
                      report(file.path, "its partition lies outside its manifest's range");
                    }
                    const std::lock_guard lock(mutex_);
                    if (!files_.insert(delete_id(file)).second) return;
                    files.push_back(file);
                    ++result_.checked.files;
                    result_.checked.bytes += stored_bytes(file);
                    result_.checked.rows += file.record_count;
                  });
    table_.file_pool().for_each(files.size(), [&](size_t i) {
      const DataFile& file = files[i];
      noting_failure(file.path, [&] {
        for (std::string& problem :
             check_file(table_, schema, file, options_.deep, options_.stop)) {
          report(file.path, std::move(problem));
        }
        if (lacks_encryption(file)) {
          report(file.path,
                 "it is not encrypted as the table asks; rewrite_data_files with rewrite-all "
                 "replaces it, and expire_snapshots then deletes it, unless a tag or a branch "
                 "keeps it");
        }
      });
    });
  }

  const TableState& table_;
  const TableMetadata& metadata_;
  const VerifyOptions& options_;
  const std::set<int32_t> encrypted_ = crypto::encrypted_fields(metadata_);
  std::unordered_set<std::string> manifests_;
  std::mutex mutex_;
  std::set<DeleteId> files_;
  Verification result_;
};

}  // namespace

Verification verify_files(const TableState& table, const VerifyOptions& options) {
  // What a cache remembers of a file says nothing of how it is now.
  TableState uncached = table;
  uncached.context.runtime = std::make_shared<Runtime>(table.context.runtime->conf);
  {
    const std::lock_guard lock(table.context.runtime->keyring_mutex);
    uncached.context.runtime->keyring = table.context.runtime->keyring;
  }
  return Verifier(uncached, options).run();
}

}  // namespace serac
