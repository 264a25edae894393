#include "spec/partitioning.h"

#include <algorithm>
#include <format>
#include <limits>

#include "base/bytes.h"
#include "base/text.h"
#include "spec/unified_partition.h"
#include "spec/value_text.h"

namespace serac {
namespace {

/// File systems allow 255 bytes. Nothing reads values back from a path, so cutting loses nothing.
constexpr size_t kMaxFolderName = 200;

}  // namespace

std::string readable_partition_value(const Transform& transform, const Type& type,
                                     const Value& value) {
  if (is_null(value)) return "null";
  const auto date = [](int64_t days) { return format_value({TypeId::Date}, days); };
  const auto* number = std::get_if<int64_t>(&value);
  switch (transform.kind) {
    case Transform::Kind::Year: return std::format("{:04}", 1970 + *number);
    case Transform::Kind::Month: {
      const int64_t years = floor_div(*number, 12);
      return std::format("{:04}-{:02}", 1970 + years, *number - years * 12 + 1);
    }
    case Transform::Kind::Hour: {
      const int64_t days = floor_div(*number, 24);
      return std::format("{}-{:02}", date(days), *number - days * 24);
    }
    default:
      const bool is_bytes = type.id == TypeId::Binary || type.id == TypeId::Fixed;
      return is_bytes ? to_base64(std::get<std::string>(value)) : format_value(type, value);
  }
}

bool PartitionSpec::is_unpartitioned() const {
  return std::ranges::all_of(fields, [](const PartitionField& field) {
    return field.transform.kind == Transform::Kind::Void;
  });
}

std::string partition_key(const Partition& partition) {
  std::string key;
  for (const Value& value : partition) {
    key += static_cast<char>(value.index());
    if (const auto* integer = std::get_if<int64_t>(&value)) {
      append_little_endian(key, *integer);
    } else if (const auto* floating = std::get_if<double>(&value)) {
      append_little_endian(key,
                           is_nan(value) ? std::numeric_limits<double>::quiet_NaN() : *floating);
    } else if (const auto* decimal = std::get_if<Int128>(&value)) {
      append_little_endian(key, *decimal);
    } else if (const auto* bytes = std::get_if<std::string>(&value)) {
      append_little_endian(key, static_cast<uint32_t>(bytes->size()));
      key += *bytes;
    }
  }
  return key;
}

std::string partition_path(const PartitionSpec& spec, const Type& type,
                           const Partition& partition) {
  std::vector<std::string> folders;
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    const PartitionField& field = spec.fields[i];
    std::string folder = escape_path_segment(field.name) + '=' +
                         escape_path_segment(readable_partition_value(
                             field.transform, type.fields[i].type, partition[i]));
    if (folder.size() > kMaxFolderName) {
      folder.resize(std::min(folder.find('%', kMaxFolderName - 2), kMaxFolderName));
    }
    folders.push_back(std::move(folder));
  }
  return join(folders, "/");
}

}  // namespace serac
