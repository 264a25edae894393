#pragma once

#include <memory>
#include <set>
#include <span>

#include "datafile/data_file_writer.h"
#include "datafile/field_levels.h"
#include "storage/file_io.h"

// The ORC library writes a file on one thread and ends stripes where it likes. So each row group
// becomes a file of its own, in memory, and their stripes are then joined under one footer.

namespace serac {

/// By ORC's numbers.
enum class OrcCodec : uint8_t { None = 0, Zlib = 1, Snappy = 2, Lz4 = 4, Zstd = 5 };

struct OrcOptions {
  OrcCodec codec = OrcCodec::Zlib;
  bool favours_speed = true;
  /// The ids of primitive fields.
  std::set<int32_t> bloom_filter_fields{};
  double bloom_filter_false_positives = 0.05;
};

/// The body of a row group: a whole file. Throws for a timestamp that ORC would change.
std::string encode_orc(const FieldLevels& row, const OrcOptions& options,
                       std::span<const ShreddedRows> pieces);

std::unique_ptr<DataFileWriter> start_orc_file(std::unique_ptr<OutputFile> file);

}  // namespace serac
