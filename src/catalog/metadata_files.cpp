#include "catalog/metadata_files.h"

#include <map>

#include "base/compression.h"
#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "base/utf8.h"
#include "spec/metadata_json.h"
#include "spec/view_metadata.h"
#include "storage/locations.h"

namespace serac {
namespace {

/// The 12 of "00012-UUID.metadata.json" or "v12.metadata.json".
std::optional<int64_t> version_in(std::string_view location) {
  std::string_view name = file_name_of(location);
  const bool has_prefix = name.starts_with('v');
  if (has_prefix) name.remove_prefix(1);
  const size_t end = name.find(has_prefix ? '.' : '-');
  // A Hadoop table's uncommitted files are named by a bare UUID, which may start with digits.
  const bool is_bare_uuid = !has_prefix && end == 8 && name.find('.') == 36;
  if (is_bare_uuid || end > 18) return std::nullopt;
  return parse_integer(name.substr(0, end));
}

bool wants_gzip(const Properties& properties) {
  constexpr std::string_view kKey = "write.metadata.compression-codec";
  const std::string codec = to_lower(find_property(properties, kKey).value_or("none"));
  if (codec != "none" && codec != "gzip") {
    fail(ErrorKind::Invalid, "{} must be none or gzip, not '{}'", kKey, codec);
  }
  return codec == "gzip";
}

void refuse_if_view(std::string_view json) {
  if (!JsonDocument(json).root().find("view-uuid")) return;
  const ViewMetadata view = view_metadata_from_json(json);
  const std::vector<ViewSql>& sql = view.version().sql;
  fail(ErrorKind::Unsupported, "it is of a view, not of a table{}",
       sql.empty() ? "" : std::format("; its {} SQL is: {}", sql[0].dialect, sql[0].text));
}

std::string latest_metadata_file(FileIO& io, const std::string& table_folder) {
  std::multimap<int64_t, std::string> by_version;
  for (const std::string& folder : {table_folder + "/metadata", table_folder}) {
    for (const std::string& name : io.list(folder)) {
      const auto version = version_in(name);
      if (version && is_metadata_name(name)) by_version.emplace(*version, folder + '/' + name);
    }
    if (!by_version.empty()) break;
  }
  if (by_version.empty()) {
    fail(ErrorKind::NotFound, "'{}' is neither a metadata file nor a table's folder", table_folder);
  }
  const auto& [highest, latest] = *by_version.rbegin();
  if (by_version.count(highest) > 1) {
    fail(ErrorKind::Invalid, "'{}' has several metadata files of version {}; name the one to read",
         table_folder, highest);
  }
  // A version repeats after a failed commit, or where a dropped table left its files behind.
  std::optional<std::string> uuid;
  for (const auto& [version, location] : by_version) {
    if (by_version.count(version) == 1) continue;
    if (!uuid) uuid = read_metadata_file(io, latest)->uuid;
    if (io.open(location)->size() > 0 && read_metadata_file(io, location)->uuid != *uuid) {
      fail(ErrorKind::Invalid, "'{}' holds the metadata of several tables; name the file to read",
           table_folder);
    }
  }
  return latest;
}

template <typename Parse>
auto read_json_file(FileIO& io, std::string_view location, Parse parse) {
  const std::string bytes = io.read_file(location);
  return decoding("metadata file", location, [&] {
    std::string scratch;
    const bool is_gzip = bytes.starts_with("\x1f\x8b");
    return parse(is_gzip ? decompress(Compression::Gzip, bytes, scratch) : std::string_view(bytes));
  });
}

std::string write_json_file(const Context& context, std::string_view folder,
                            const Properties& properties, const std::string& json,
                            std::string_view previous_location) {
  const bool gzip = wants_gzip(properties);
  std::string location = std::format("{}/{:05}-{}{}.metadata.json", folder,
                                     version_in(previous_location).value_or(-1) + 1,
                                     context.runtime->new_uuid(), gzip ? ".gz" : "");
  if (!is_valid_utf8(json)) fail(ErrorKind::Invalid, "a name, comment or property is not UTF-8");
  context.io->write_file(location, gzip ? compress(Compression::Gzip, json, 4) : json);
  return location;
}

}  // namespace

bool is_metadata_name(std::string_view name) {
  return name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz");
}

MetadataPtr read_metadata_file(FileIO& io, std::string_view location) {
  return read_json_file(io, location, [](std::string_view json) {
    try {
      return std::make_shared<const TableMetadata>(metadata_from_json(json));
    } catch (const Error&) {
      refuse_if_view(json);
      throw;
    }
  });
}

std::string write_metadata_file(const Context& context, const TableMetadata& metadata,
                                std::string_view previous_location) {
  return write_json_file(context, metadata.metadata_folder(), metadata.properties,
                         metadata_to_json(metadata), previous_location);
}

std::shared_ptr<const ViewMetadata> read_view_file(FileIO& io, std::string_view location) {
  return read_json_file(io, location, [](std::string_view json) {
    return std::make_shared<const ViewMetadata>(view_metadata_from_json(json));
  });
}

std::string write_view_file(const Context& context, const ViewMetadata& view,
                            std::string_view previous_location) {
  const auto chosen = find_property(view.properties, "write.metadata.path");
  std::string folder =
      chosen ? std::string(without_trailing_slashes(*chosen)) : view.location + "/metadata";
  // A URI keeps its spelling, as in Java.
  if (!folder.starts_with("file:/")) folder = absolute_location(folder);
  return write_json_file(context, folder, view.properties, view_metadata_to_json(view),
                         previous_location);
}

TableState open_static_table(const Context& context, std::string_view location) {
  std::string file(location);
  while (file.size() > 1 && file.ends_with('/')) file.pop_back();
  if (!file.ends_with(".json") && !file.ends_with(".json.gz")) {
    file = latest_metadata_file(*context.io, file);
  }
  return {TableId{.name = std::string(location)}, file, read_metadata_file(*context.io, file),
          context};
}

}  // namespace serac
