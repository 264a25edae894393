#include "write/row_properties.h"

#include <format>
#include <string>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"

namespace serac {
namespace {

bool keeps_default(const Properties& properties, std::string_view key, std::string_view usual,
                   std::string_view other) {
  const std::string_view value = find_property(properties, key).value_or(usual);
  if (equals_ignoring_case(value, usual)) return true;
  if (equals_ignoring_case(value, other)) return false;
  fail(ErrorKind::Invalid, "{} must be {} or {}, not '{}'", key, usual, other, value);
}

}  // namespace

bool merges_on_read(const Properties& properties, std::string_view command) {
  return !keeps_default(properties, std::format("write.{}.mode", command), "copy-on-write",
                        "merge-on-read");
}

bool is_serializable(const Properties& properties, std::string_view command) {
  return keeps_default(properties, std::format("write.{}.isolation-level", command), "serializable",
                       "snapshot");
}

bool has_deletes_per_file(const Properties& properties) {
  return keeps_default(properties, "write.delete.granularity", "file", "partition");
}

int64_t delete_file_bytes(const Properties& properties) {
  return integer_property(properties, "write.delete.target-file-size-bytes", 64 << 20, 1);
}

Properties for_delete_files(const Properties& properties) {
  constexpr std::string_view kPrefix = "write.delete.";
  Properties result = properties;
  // As in Java, an Avro level goes only with the codec that it was set for.
  if (result.contains("write.delete.avro.compression-codec")) {
    result.erase("write.avro.compression-level");
  }
  for (const auto& [key, value] : properties) {
    if (key.starts_with("write.delete.parquet.") || key.starts_with("write.delete.orc.") ||
        key.starts_with("write.delete.avro.") || key == "write.delete.format.default") {
      result["write." + key.substr(kPrefix.size())] = value;
    }
  }
  result["write.target-file-size-bytes"] = std::to_string(delete_file_bytes(properties));
  return result;
}

void check_row_properties(const Properties& properties) {
  for (const std::string_view command : {"delete", "update", "merge"}) {
    merges_on_read(properties, command);
    is_serializable(properties, command);
  }
  bool_property(properties, kKeyIsEnforced, false);
  has_deletes_per_file(properties);
  delete_file_bytes(properties);
}

}  // namespace serac
