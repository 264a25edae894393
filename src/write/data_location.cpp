#include "write/data_location.h"

#include <format>

#include "base/properties.h"
#include "base/text.h"

namespace serac {
namespace {

constexpr std::string_view kHashedPaths = "write.object-storage.enabled";
constexpr std::string_view kPartitionedPaths = "write.object-storage.partitioned-paths";

}  // namespace

void check_location_properties(const Properties& properties) {
  bool_property(properties, kHashedPaths, false);
  bool_property(properties, kPartitionedPaths, true);
}

std::string data_location(const TableMetadata& metadata, std::string_view partition_path,
                          std::string_view file_name) {
  const Properties& properties = metadata.properties;
  const std::string folder = metadata.data_folder();
  const bool is_hashed = bool_property(properties, kHashedPaths, false);
  const bool shows_partition = !is_hashed || bool_property(properties, kPartitionedPaths, true);
  const std::string name = shows_partition && !partition_path.empty()
                               ? std::format("{}/{}", partition_path, file_name)
                               : std::string(file_name);
  if (!is_hashed) return std::format("{}/{}", folder, name);

  const auto bits = static_cast<uint32_t>(hash_bytes(name));
  const std::string hash = std::format("{:04b}/{:04b}/{:04b}/{:08b}", (bits >> 16) & 15,
                                       (bits >> 12) & 15, (bits >> 8) & 15, bits & 255);
  if (folder.starts_with(metadata.location)) {
    return std::format("{}/{}{}{}", folder, hash, shows_partition ? '/' : '-', name);
  }
  // Tables may share such a folder, so the last two parts of the location tell them apart.
  const std::vector<std::string> parts = split(without_trailing_slashes(metadata.location), '/');
  const bool has_parent = parts.size() > (metadata.location.contains("://") ? 4 : 2);
  return std::format("{}/{}/{}{}/{}", folder, hash, has_parent ? parts[parts.size() - 2] + '/' : "",
                     parts.back(), name);
}

}  // namespace serac
