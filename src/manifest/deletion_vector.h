#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "spec/data_file.h"
#include "storage/file_io.h"

namespace roaring::api {
struct roaring64_bitmap_s;
}

namespace serac {

/// Row positions in one data file, none of them negative. Const methods are thread-safe.
class PositionSet {
 public:
  PositionSet();
  /// From Roaring's portable 64-bit format.
  static PositionSet deserialize(std::string_view bytes);

  void add(std::span<const int64_t> positions);
  void add(const PositionSet& other);
  void remove(const PositionSet& other);

  int64_t size() const;
  size_t memory_bytes() const;
  /// Visits the positions from `begin` to before `end`, rising, in pieces of bounded size.
  void for_each(int64_t begin, int64_t end,
                const std::function<void(std::span<const int64_t>)>& visit) const;

 private:
  struct Free {
    void operator()(roaring::api::roaring64_bitmap_s* bitmap) const;
  };
  std::unique_ptr<roaring::api::roaring64_bitmap_s, Free> bitmap_;
};

/// Decodes a deletion-vector-v1 blob, checking its length, magic bytes and checksum.
PositionSet decode_deletion_vector(std::string_view blob);

/// Checks the cardinality against the manifest's, too. Errors name the file.
PositionSet read_deletion_vector(FileIO& io, const DataFile& vector);

}  // namespace serac
