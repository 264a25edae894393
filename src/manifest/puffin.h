#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "serac/properties.h"
#include "storage/file_io.h"

// Puffin files, which hold deletion vectors and statistics. Errors leave naming the file to
// callers.

namespace serac {

struct PuffinBlob {
  std::string type;
  std::vector<int32_t> fields{};
  int64_t snapshot_id = 0;
  int64_t sequence_number = 0;
  int64_t offset = 0;
  int64_t length = 0;
  /// Empty if it is not compressed.
  std::string codec{};
  Properties properties{};
};

struct PuffinFooter {
  std::vector<PuffinBlob> blobs;
  Properties properties;
};

/// Like Java, these refuse LZ4.
PuffinFooter read_puffin_footer(const InputFile& file);
std::string read_puffin_blob(const InputFile& file, const PuffinBlob& blob);

/// Builds a file in memory, without compression.
class PuffinWriter {
 public:
  PuffinWriter();

  /// Returns the blob's offset.
  int64_t add(PuffinBlob blob, std::string_view bytes);
  int64_t size() const { return std::ssize(bytes_); }
  /// The whole file.
  std::string finish() &&;

 private:
  std::string bytes_;
  std::vector<PuffinBlob> blobs_;
};

}  // namespace serac
