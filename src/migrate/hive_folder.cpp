#include "migrate/hive_folder.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "storage/locations.h"

namespace serac::hive {
namespace {

namespace fs = std::filesystem;

/// A file, by the path that leads to it from the table's folder.
struct Found {
  std::string path;
  SourceFile file;
};

std::string unescape(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte =
        text[at] == '%' && at + 2 < text.size() ? from_hex(text.substr(at + 1, 2)) : std::nullopt;
    plain += byte ? (*byte)[0] : text[at];
    if (byte) at += 2;
  }
  if (!is_valid_utf8(plain)) fail(ErrorKind::Invalid, "the name '{}' is not UTF-8", text);
  return plain;
}

bool names_partition(std::string_view name) { return name.contains('=') && !name.starts_with('='); }

bool is_hidden(std::string_view name, bool is_folder) {
  if (name.starts_with('.') || name.ends_with("._COPYING_")) return true;
  return name.starts_with('_') && !(is_folder && names_partition(name) && !name.contains("_tmp."));
}

bool is_acid(std::string_view name) {
  for (const std::string_view start : {"base_", "delta_", "delete_delta_"}) {
    if (name.starts_with(start) && name.find_first_of("0123456789") == start.size()) {
      return !names_partition(name);
    }
  }
  return false;
}

/// Throws where the path shows that the table is of another kind.
bool is_visible(std::string_view path, bool leads_to_folder, std::string_view table) {
  for (size_t start = 0, end = 0; end != path.npos; start = end + 1) {
    end = path.find('/', start);
    const std::string_view name = path.substr(start, end - start);
    const bool is_folder = end != path.npos || leads_to_folder;
    if (is_folder && (name == "_delta_log" || name == ".hoodie")) {
      fail(ErrorKind::Unsupported,
           "'{}' holds a {} table, whose files include rows that were deleted; export its rows "
           "with its own engine",
           table, name == ".hoodie" ? "Hudi" : "Delta Lake");
    }
    if (is_folder && name == "_spark_metadata") {
      fail(ErrorKind::Unsupported,
           "'{}' holds the output of a Spark stream, whose files include batches that failed; have "
           "Spark copy its rows",
           table);
    }
    if (is_hidden(name, is_folder)) return false;
    if (is_folder && is_acid(name)) {
      fail(ErrorKind::Unsupported,
           "'{}' holds a Hive ACID table ({}), whose files record changes and aborted writes, not "
           "rows; have Hive copy it into a table that is not transactional",
           table, name);
    }
  }
  if (path.ends_with(".metadata.json")) {
    fail(ErrorKind::Invalid, "'{}' holds an Iceberg table ({}); use register_table for that", table,
         path);
  }
  return true;
}

/// `entered` has the table's folder, then those that links have led to on the way to this one.
void find_files(FileIO& io, const std::string& prefix, std::vector<std::string>& entered,
                std::vector<Found>& found) {
  const std::string folder = entered.back();
  for (FileStatus& status : io.list_tree(folder)) {
    std::string path = prefix + status.location.substr(folder.size() + 1);
    const bool leads_to_folder = status.kind == FileStatus::Kind::LinkToFolder;
    if (!is_visible(path, leads_to_folder, entered[0])) continue;
    if (leads_to_folder) {
      std::string target = real_location(status.location);
      if (target == status.location) fail(ErrorKind::NotFound, "the link '{}' is broken", target);
      const auto is_inside = [&](const std::string& outer) { return lies_in(outer, target); };
      if (is_inside(status.location) || std::ranges::any_of(entered, is_inside)) continue;
      entered.push_back(std::move(target));
      find_files(io, path + '/', entered, found);
      entered.pop_back();
    } else if (status.size > 0) {
      SourceFile file{std::move(status.location), status.size, status.modified_ms};
      if (status.kind == FileStatus::Kind::LinkToFile) {
        file.link = std::exchange(file.location, real_location(file.location));
      }
      if (!is_valid_utf8(file.location)) {
        fail(ErrorKind::Invalid, "the name '{}' is not UTF-8", file.location);
      }
      found.emplace_back(std::move(path), std::move(file));
    }
  }
}

/// The folders named COLUMN=VALUE at the start of a file's path. Hive puts the branches of a UNION
/// in plain folders below those.
std::string_view partition_part(std::string_view path, std::string_view table) {
  size_t length = 0;
  for (size_t start = 0, end = 0; (end = path.find('/', start)) != path.npos; start = end + 1) {
    if (!names_partition(path.substr(start, end - start))) continue;
    if (start != (length == 0 ? 0 : length + 1)) {
      fail(ErrorKind::Invalid,
           "'{0}' is not the folder of one table: its partitions start only below '{1}', so try "
           "'{0}/{1}'",
           table, path.substr(0, start - 1));
    }
    length = end;
  }
  return path.substr(0, length);
}

/// A folder that is itself a partition keeps its values.
std::vector<std::string> own_partition(std::string_view path) {
  std::vector<std::string> names = split(absolute_location(path), '/');
  names.erase(names.begin(),
              std::find_if_not(names.rbegin(), names.rend(), names_partition).base());
  return names;
}

void add_partition(HiveTable& table, std::vector<std::string> folders, std::string_view below) {
  if (!below.empty()) std::ranges::move(split(below, '/'), std::back_inserter(folders));
  HivePartition partition{.name = join(folders, "/"),
                          .folder = real_location(std::format("{}/{}", table.folder, below))};
  std::vector<std::string> columns;
  for (const std::string_view folder : folders) {
    const size_t equals = folder.find('=');
    std::string column = unescape(folder.substr(0, equals));
    const auto is_same = [&](const auto& other) { return equals_ignoring_case(other, column); };
    if (std::ranges::any_of(columns, is_same)) {
      fail(ErrorKind::Invalid, "'{}' gives {} two values", partition.folder, column);
    }
    columns.push_back(std::move(column));
    std::string value = unescape(folder.substr(equals + 1));
    partition.values.push_back(value == kNullPartition ? std::nullopt
                                                       : std::optional(std::move(value)));
  }
  if (table.partitions.empty()) table.partition_columns = columns;
  if (!std::ranges::equal(columns, table.partition_columns, equals_ignoring_case)) {
    fail(ErrorKind::Invalid,
         "the files in '{}' and in '{}' are not partitioned by the same columns",
         table.partitions[0].folder, partition.folder);
  }
  table.partitions.push_back(std::move(partition));
}

}  // namespace

HiveTable read_hive_folder(FileIO& io, std::string_view path) {
  HiveTable table{.folder = real_location(path)};
  std::error_code error;
  if (is_remote(path) ? io.list(table.folder).empty()
                      : !fs::is_directory(local_path(table.folder), error)) {
    fail(ErrorKind::NotFound, "there is no folder '{}'", path);
  }
  std::vector<Found> found;
  std::vector<std::string> entered{table.folder};
  find_files(io, "", entered, found);
  std::ranges::sort(found, {}, &Found::path);

  const std::vector<std::string> own = own_partition(path);
  std::map<std::string_view, size_t> partitions;
  std::unordered_map<std::string_view, const Found*> seen;
  for (Found& one : found) {
    const auto [partition, is_new] =
        partitions.try_emplace(partition_part(one.path, table.folder), partitions.size());
    if (is_new) add_partition(table, own, partition->first);
    one.file.partition = partition->second;
    const Found* first = seen.try_emplace(one.file.location, &one).first->second;
    if (first == &one) table.files.push_back(one.file);
    if (first->file.partition != one.file.partition) {
      fail(ErrorKind::Invalid, "'{}' and '{}' in '{}' are one file, in two partitions", first->path,
           one.path, table.folder);
    }
  }
  return table;
}

std::vector<SourceFile> files_under(FileIO& io, const std::string& real_folder) {
  std::vector<Found> found;
  std::vector<std::string> entered{real_folder};
  find_files(io, "", entered, found);
  std::ranges::sort(found, {}, &Found::path);
  std::vector<SourceFile> files;
  for (Found& one : found) files.push_back(std::move(one.file));
  return files;
}

std::string real_location(std::string_view location) {
  if (is_remote(location)) return absolute_location(location);
  std::error_code error;
  fs::path path = fs::absolute(local_path(location), error);
  if (!error) path = fs::weakly_canonical(path, error);
  if (error) fail(ErrorKind::Io, "cannot resolve '{}': {}", location, error.message());
  return absolute_location(path.string());
}

bool lies_in(std::string_view location, std::string_view folder) {
  if (!is_remote(location)) return is_within(location, folder);
  return is_within(comparable_location(location), comparable_location(folder));
}

}  // namespace serac::hive
