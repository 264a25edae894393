#include <algorithm>
#include <filesystem>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "catalog/adopted_folders.h"
#include "catalog/file_removal.h"
#include "maintain/cleanup.h"
#include "maintain/neighbours.h"
#include "spec/time_text.h"
#include "storage/locations.h"

namespace serac {
namespace {

constexpr int64_t kDayMs = 86'400'000;

int64_t time_limit(const Job& job, const OrphanOptions& options) {
  constexpr std::string_view kLeastAge = "serac.orphans.min-age-ms";
  const int64_t now = job.runtime().now_ms();
  const int64_t least_age = integer_property(job.runtime().conf, kLeastAge, kDayMs);
  const int64_t limit = options.older_than_ms.value_or(now - std::max(3 * kDayMs, least_age));
  if (!options.dry_run && least_age > 0 && limit > now - least_age) {
    fail(ErrorKind::Invalid,
         "files from as late as {} may belong to a write that has not committed yet, and deleting "
         "them would break the table; choose an earlier time or, if nothing is writing, use --conf "
         "{}=0",
         format_ms(limit), kLeastAge);
  }
  return limit;
}

std::string folder_to_clean(const Job& job, const OrphanOptions& options) {
  const std::vector<std::string> own = folders_of(*job.table.metadata);
  if (options.location.empty()) return own[0];
  std::string folder = comparable_location(options.location);
  if (std::ranges::none_of(own, [&](const std::string& one) { return is_within(folder, one); })) {
    fail(ErrorKind::Invalid, "'{}' is not one of the folders of {}, which lies in '{}'",
         options.location, job.name(), own[0]);
  }
  return folder;
}

/// As Hadoop's tools do, it spares names that start with _ or a dot. A partition's folder may.
bool is_hidden(std::string_view relative_path) {
  const std::vector<std::string> parts = split(relative_path, '/');
  return std::ranges::any_of(parts, [&](const std::string& part) {
    return (part.starts_with('_') || part.starts_with('.')) &&
           (&part == &parts.back() || !part.contains('='));
  });
}

/// Gives all the spellings of a place one name, as far as the options and the disk tell.
class Places {
 public:
  explicit Places(const OrphanOptions& options)
      : schemes_(flatten(options.equal_schemes)),
        authorities_(flatten(options.equal_authorities)) {}

  std::string name_of(const std::string& comparable) const {
    const size_t scheme_end = comparable.find("://");
    if (scheme_end == comparable.npos || (schemes_.empty() && authorities_.empty())) {
      return comparable;
    }
    const size_t path = std::min(comparable.find('/', scheme_end + 3), comparable.size());
    return std::format(
        "{}://{}{}", look_up(schemes_, comparable.substr(0, scheme_end)),
        look_up(authorities_, comparable.substr(scheme_end + 3, path - scheme_end - 3)),
        comparable.substr(path));
  }

 private:
  using Names = std::map<std::string, std::string>;

  static Names flatten(const Properties& equal) {
    Names names;
    for (const auto& [list, name] : equal) {
      for (const std::string& one : split(list, ',')) names[std::string(trim(one))] = trim(name);
    }
    return names;
  }

  static std::string look_up(const Names& names, const std::string& name) {
    const auto found = names.find(name);
    return found == names.end() ? name : found->second;
  }

  Names schemes_;
  Names authorities_;
};

std::vector<FileStatus> list_folder(const Job& job, const std::string& folder,
                                    const OrphanOptions& options) {
  if (!options.files) return job.table.context.io->list_tree(folder);
  std::vector<FileStatus> listed;
  for (const StoredFile& file : *options.files) {
    const std::string key = comparable_location(file.location);
    std::error_code missing;
    if (!is_within(key, folder) ||
        (key.starts_with("file:///") && std::filesystem::is_symlink(local_path(key), missing))) {
      continue;
    }
    listed.emplace_back(file.location, file.bytes, file.modified_ms);
  }
  return listed;
}

/// The table's files that may be in the listing under other names, and its adopted folders.
struct Unlisted {
  std::vector<std::string> adopted;
  std::unordered_set<std::string> real_paths{};
  std::unordered_map<std::string_view, const ReachedFile*> by_name{};
};

/// Whether a file that metadata does not name is surely none of the table's.
bool is_surely_orphan(const Job& job, const FileStatus& file, const Unlisted& unlisted,
                      OrphanOptions::Mismatch on_mismatch) {
  if (!unlisted.real_paths.empty() || !unlisted.adopted.empty()) {
    const std::string real = resolved_location(comparable_location(file.location));
    const auto holds_it = [&](const std::string& folder) { return is_within(real, folder); };
    if (unlisted.real_paths.contains(real) || std::ranges::any_of(unlisted.adopted, holds_it)) {
      return false;
    }
  }
  const auto namesake = unlisted.by_name.find(file_name_of(file.location));
  if (namesake == unlisted.by_name.end()) return true;
  if (on_mismatch != OrphanOptions::Mismatch::Error) {
    return on_mismatch == OrphanOptions::Mismatch::Delete;
  }
  fail(ErrorKind::Invalid,
       "cannot tell whether '{}' is the file that {} knows as '{}', so nothing was deleted; "
       "equal_schemes, equal_authorities or prefix_mismatch_mode can decide",
       file.location, job.name(), namesake->second->location);
}

std::vector<StoredFile> unreached(const Job& job, const std::string& folder,
                                  std::span<const FileStatus> listed,
                                  const ReachableFiles& reachable, const OrphanOptions& options) {
  const int64_t limit = time_limit(job, options);
  const Places places(options);
  std::unordered_map<std::string, const FileStatus*> unknown;
  for (const FileStatus& file : listed) {
    if (file.kind != FileStatus::Kind::File) continue;
    unknown.emplace(places.name_of(comparable_location(file.location)), &file);
  }
  Unlisted unlisted{adopted_folders(job.table.metadata->properties)};
  for (const auto& [key, file] : reachable.files()) {
    const bool is_listed = unknown.erase(places.name_of(key)) > 0;
    if (!is_listed) unlisted.by_name.emplace(file_name_of(file.location), &file);
    // A list that was given may reach one file by several paths.
    if (is_listed && !options.files) continue;
    if (std::string path = resolved_location(key); !path.empty()) {
      unlisted.real_paths.insert(std::move(path));
    }
  }

  std::vector<StoredFile> orphans;
  for (const auto& [name, file] : unknown) {
    if (file->modified_ms < limit && file_name_of(name) != "version-hint.text" &&
        !is_hidden(comparable_location(file->location).substr(folder.size())) &&
        is_surely_orphan(job, *file, unlisted, options.on_mismatch)) {
      orphans.emplace_back(file->location, file->size, file->modified_ms);
    }
  }
  std::ranges::sort(orphans, {}, &StoredFile::location);
  return orphans;
}

std::vector<StoredFile> find_orphans(Job& job, const OrphanOptions& options, bool always_checks) {
  const std::string folder = folder_to_clean(job, options);
  // Listed first, so that whatever is committed meanwhile counts.
  const std::vector<FileStatus> listed = list_folder(job, folder, options);
  std::vector<StoredFile> orphans;
  job.retry_conflicts([&] {
    const ReachableFiles reachable = all_files_of(job.table, job.stop);
    const auto check = [&] {
      check_may_delete_files(*job.catalog, job.table, "remove the orphans of");
      check_has_folder_alone(job, folder, listed, reachable);
      const std::string home = folders_of(*job.table.metadata)[0];
      if (is_within(folder, home) && (folder != home || options.files)) {
        check_metadata_is_own(job, folder, job.table.context.io->list_tree(home + "/metadata"),
                              reachable);
      }
    };
    if (always_checks) check();
    orphans = unreached(job, folder, listed, reachable, options);
    if (!always_checks && !orphans.empty()) check();
    check_others_do_not_use(job, folder, orphans);
  });
  return orphans;
}

}  // namespace

std::vector<StoredFile> preview_orphans(Job& job) { return find_orphans(job, {}, false); }

std::vector<StoredFile> remove_orphans(Job& job, const OrphanOptions& options) {
  std::vector<StoredFile> orphans = find_orphans(job, options, true);
  if (options.dry_run) return orphans;
  std::vector<std::string> locations;
  for (const StoredFile& orphan : orphans) locations.push_back(orphan.location);
  remove_files(job.table.context, locations, job.stop);
  return orphans;
}

}  // namespace serac
