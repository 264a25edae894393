#include "migrate/new_files.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "base/wording.h"
#include "migrate/hive_folder.h"
#include "scan/scan_plan.h"
#include "scan/snapshot_files.h"
#include "spec/name_mapping.h"

namespace serac::hive {
namespace {

constexpr std::string_view kCures =
    "delete the partition's rows from the table and take it anew with --partition and --again, or "
    "keep the table's rows as they are with --ignore-changes";

/// Resolves the links among a manifest's folders, once for each.
class RealFolders {
 public:
  std::string locate(std::string_view path) {
    const size_t slash = path.rfind('/');
    if (slash == path.npos || !(path.starts_with('/') || path.starts_with("file:"))) {
      return std::string(path);
    }
    const auto [folder, is_new] = known_.try_emplace(std::string(path.substr(0, slash + 1)));
    if (is_new) folder->second = real_location(folder->first);
    return std::string(folder->second).append(path.substr(slash));
  }

 private:
  std::unordered_map<std::string, std::string> known_;
};

/// "'a'", or "'a' (and 2 more)".
std::string first_of(std::span<const std::string> names) {
  return names.size() == 1 ? std::format("'{}'", names[0])
                           : std::format("'{}' (and {} more)", names[0], names.size() - 1);
}

std::vector<bool> choose_partitions(const HiveTable& source, const Properties& filter) {
  std::vector<bool> chosen(source.partitions.size(), true);
  for (const auto& [column, wanted] : filter) {
    const auto named = std::ranges::find_if(source.partition_columns, [&](const std::string& name) {
      return equals_ignoring_case(name, column);
    });
    if (named == source.partition_columns.end()) {
      fail(ErrorKind::Invalid, "'{}' is not partitioned by {}", source.folder, column);
    }
    const size_t place = named - source.partition_columns.begin();
    const std::optional<int64_t> number = parse_integer(wanted);
    for (size_t i = 0; i < chosen.size(); ++i) {
      const HivePartition& partition = source.partitions[i];
      const std::string value = partition.values[place].value_or(std::string(kNullPartition));
      const std::string folder = split(partition.name, '/').at(place);
      const bool is_as_spelled = folder.substr(folder.find('=') + 1) == wanted;
      if (value != wanted && !is_as_spelled && (!number || number != parse_integer(value))) {
        chosen[i] = false;
      }
    }
  }
  if (!filter.empty() && std::find(chosen.begin(), chosen.end(), true) == chosen.end()) {
    fail(ErrorKind::NotFound, "no partition of '{}' matches the filter", source.folder);
  }
  return chosen;
}

std::optional<int64_t> size_now(FileIO& io, std::string_view location) {
  try {
    return io.open(location)->size();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::NotFound) throw;
    return std::nullopt;
  }
}

/// The source's files that the table refers to now, whoever added them.
struct HeldFiles {
  std::unordered_set<const SourceFile*> files;
  /// Those that are gone, or no longer have their size.
  std::vector<std::string> broken;
};

HeldFiles find_held_files(const TableState& table, const HiveTable& source) {
  HeldFiles held;
  if (!table.metadata || !table.metadata->current_snapshot()) return held;
  std::unordered_map<std::string_view, const SourceFile*> by_location;
  for (const SourceFile& file : source.files) {
    by_location[file.location] = &file;
    if (!file.link.empty()) by_location[file.link] = &file;
  }
  RealFolders folders;
  ScanPlan plan({.table = table, .version = current_version(*table.metadata)});
  while (const std::optional<ScanTask> task = plan.next()) {
    const std::string location = folders.locate(task->file.path);
    const auto known = by_location.find(location);
    if (known != by_location.end()) {
      held.files.insert(known->second);
      if (known->second->size != task->file.file_size) held.broken.push_back(location);
    } else if (lies_in(location, source.folder) &&
               size_now(*table.context.io, location) != task->file.file_size) {
      held.broken.push_back(location);
    }
  }
  return held;
}

/// New files that are the same in name, size and time as one that was taken and is not there now.
std::vector<std::string> find_moved(const HiveTable& source, const NewFiles& found) {
  if (found.ledger.empty()) return {};
  Ledger absent = found.ledger;
  for (const SourceFile& file : source.files) absent.erase(ledger_hash(file.location));
  std::unordered_set<uint64_t> states;
  for (const auto& [location, taken] : absent) states.insert(taken.state);
  std::vector<std::string> moved;
  for (const SourceFile& file : found.files) {
    if (states.contains(ledger_entry(source, file).state)) moved.push_back(file.location);
  }
  return moved;
}

/// The ledger is a property, which a rollback leaves as it is.
std::optional<int64_t> find_undone_run(const TableMetadata& metadata) {
  std::unordered_set<int64_t> ancestors;
  int64_t oldest_ms = 0;
  for (const SnapshotPtr& ancestor : ancestors_of(metadata, metadata.current_snapshot())) {
    ancestors.insert(ancestor->id);
    oldest_ms = ancestor->timestamp_ms;
  }
  for (const SnapshotPtr& snapshot : metadata.snapshots | std::views::reverse) {
    if (!snapshot->summary.contains(kMigrationMark)) continue;
    if (ancestors.contains(snapshot->id) || snapshot->timestamp_ms < oldest_ms) break;
    return snapshot->id;
  }
  return std::nullopt;
}

/// The folders that have lost files and gained others, as INSERT OVERWRITE leaves them. Their lost
/// files stay in the ledger, in case they come back, but are not held against them again.
std::vector<std::string> find_overwritten(const HiveTable& source, NewFiles& found) {
  if (found.ledger.empty()) return {};
  std::unordered_map<uint64_t, const HivePartition*> growing;
  for (const SourceFile& file : found.files) {
    const HivePartition& partition = source.partitions[file.partition];
    growing[ledger_hash(partition.folder)] = &partition;
  }
  std::unordered_set<uint64_t> present;
  for (const SourceFile& file : source.files) present.insert(ledger_hash(file.location));
  std::vector<std::string> folders;
  for (auto& [location, taken] : found.ledger) {
    if (present.contains(location) || !growing.contains(taken.folder)) continue;
    folders.push_back(growing[std::exchange(taken.folder, 0)]->folder);
  }
  std::ranges::sort(folders);
  folders.erase(std::ranges::unique(folders).begin(), folders.end());
  return folders;
}

}  // namespace

NewFiles find_new_files(const TableState& table, const HiveTable& source, const FileChoice& choice,
                        std::vector<std::string>& notices) {
  const std::vector<bool> chosen = choose_partitions(source, choice.partition_filter);
  const HeldFiles held = find_held_files(table, source);
  NewFiles found{.ledger = table.metadata ? ledger_of(table.metadata->properties) : Ledger()};
  std::vector<std::string> changed;
  int64_t repeated = 0;
  for (const SourceFile& file : source.files) {
    if (!chosen[file.partition]) continue;
    const uint64_t location = ledger_hash(file.location);
    const auto taken = found.ledger.find(location);
    const bool was_taken = taken != found.ledger.end();
    if (!held.files.contains(&file) && (!was_taken || choice.again)) {
      found.files.push_back(file);
      repeated += was_taken ? 1 : 0;
      continue;
    }
    ++found.taken_before;
    const TakenFile now = ledger_entry(source, file);
    if (was_taken && taken->second.state != now.state) changed.push_back(file.location);
    found.ledger[location] = now;
  }
  const std::vector<std::string> overwritten = find_overwritten(source, found);

  const auto object = [&](const std::string& problem, std::string_view cure) {
    if (!choice.ignore_changes) fail(ErrorKind::Invalid, "{}; {}", problem, cure);
    notices.push_back("Going on although " + problem);
  };
  const std::string name = table.id.to_string();
  if (!held.broken.empty()) {
    object(std::format("{} refers to {}, which has changed or gone since it was adopted", name,
                       first_of(held.broken)),
           "restore it, or delete its partition from the table and take what is left of that with "
           "--partition and --again");
    notices.emplace_back(
        "Queries that read such a file fail until it is restored or its partition is deleted");
  } else if (!changed.empty()) {
    object(std::format("{} has changed since {} took it", first_of(changed), name), kCures);
  }
  if (const std::vector<std::string> moved = find_moved(source, found);
      !moved.empty() && !choice.again) {
    object(std::format("{} seems to have been moved since {} took it", first_of(moved), name),
           "move it back, or delete its rows from the table and take its new partition with "
           "--partition and --again");
  }
  if (repeated > 0) {
    notices.push_back(
        std::format("Took {} again: rows that {} still had from there are in it twice",
                    counted(repeated, "file"), name));
  }
  if (found.taken_before > 0 && !choice.again) {
    if (const std::optional<int64_t> undone = find_undone_run(*table.metadata)) {
      notices.push_back(std::format(
          "The run of snapshot {} was rolled back or replaced, but its files still count as taken: "
          "to take "
          "them anew, delete their partitions' rows and run with --partition and --again",
          *undone));
    }
  }
  if (!overwritten.empty() && !choice.again) {
    object(
        std::format("{} has lost files that {} took and has new ones, which may hold the same rows",
                    first_of(overwritten), name),
        kCures);
  }
  return found;
}

std::unique_ptr<Change> record_migration(const TableState& table, Properties properties,
                                         std::span<const DataFile> adopted) {
  std::unordered_set<uint64_t> locations;
  for (const DataFile& file : adopted) locations.insert(ledger_hash(file.path));
  return metadata_change([then = table.metadata, properties = std::move(properties),
                          locations = std::move(locations)](const TableState& now) {
    const auto differs = [&](std::string_view key) {
      return find_property(then->properties, key) != find_property(now.metadata->properties, key);
    };
    if (differs(kLedgerProperty) || differs(kNameMappingProperty) || differs("gc.enabled") ||
        then->schema().fields != now.metadata->schema().fields) {
      fail(ErrorKind::Conflict, "another writer migrated into or altered {} meanwhile",
           now.id.to_string());
    }
    RealFolders folders;
    for (const SnapshotPtr& snapshot : now.metadata->snapshots) {
      if (locations.empty() || then == now.metadata || then->find_snapshot(snapshot->id)) continue;
      for (const ManifestEntry& entry : files_changed_by(now, snapshot, std::vector<int32_t>())) {
        if (!entry.is_live() || !locations.contains(ledger_hash(folders.locate(entry.file.path)))) {
          continue;
        }
        fail(ErrorKind::Conflict, "another writer added '{}' to {} meanwhile", entry.file.path,
             now.id.to_string());
      }
    }
    return std::vector<TableUpdate>{update::SetProperties{properties}};
  });
}

}  // namespace serac::hive
