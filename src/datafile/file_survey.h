#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "spec/data_file.h"
#include "storage/file_io.h"

// What a data file that no manifest describes says of itself. Errors do not name the file.

namespace serac {

/// What a column's type does not show of how it is stored.
enum class Quirk : uint8_t {
  /// Iceberg's Java cannot read it.
  Foreign,
  /// Java reads it as an int, but not as a long.
  NarrowInteger,
  /// A timestamp by the wall clock of a zone other than UTC.
  LocalClock,
};

struct FileSurvey {
  /// Its columns, by its own names, in the Iceberg types that hold their values. All are optional
  /// but maps' keys. Unless it has ids of its own, they are numbered from 1 in any order.
  std::vector<Field> fields{};
  bool has_field_ids = false;
  /// By the ids of `fields`.
  std::map<int32_t, Quirk> quirks{};
  int64_t rows = 0;
  std::vector<int64_t> split_offsets{};
  /// Of primitives outside lists and maps, by the ids and in the types of `fields`. Bounds are not
  /// cut short, and are left out where they cannot be trusted.
  std::vector<ColumnMetrics> metrics{};
};

/// By its first bytes. Nothing if it is not Parquet, ORC or Avro.
std::optional<FileFormat> detect_format(const InputFile& file);

/// Reads only the footer or, of Avro, the headers of the file and its blocks. Throws
/// ErrorKind::Unsupported, naming the column, for a type that Iceberg has no match for.
FileSurvey survey_file(const InputFile& file, FileFormat format);

}  // namespace serac
