#include "spec/data_file.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace serac {
namespace {

/// In the order of FileFormat.
constexpr std::array<std::string_view, 4> kFormatNames = {"PARQUET", "ORC", "AVRO", "PUFFIN"};

}  // namespace

std::string_view file_format_name(FileFormat format) {
  return kFormatNames[std::to_underlying(format)];
}

FileFormat parse_file_format(std::string_view name) {
  for (size_t i = 0; i < kFormatNames.size(); ++i) {
    if (equals_ignoring_case(name, kFormatNames[i])) return static_cast<FileFormat>(i);
  }
  fail(ErrorKind::Unsupported, "the file format '{}' is not known", first_code_points(name, 40));
}

const ColumnMetrics* DataFile::find_metrics(int32_t field_id) const {
  const auto found = std::ranges::find(metrics, field_id, &ColumnMetrics::field_id);
  return found == metrics.end() ? nullptr : &*found;
}

}  // namespace serac
