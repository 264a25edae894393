#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "manifest/puffin.h"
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
  std::string serialize() const;

  void add(std::span<const int64_t> positions);
  void add(const PositionSet& other);
  void remove(const PositionSet& other);

  bool contains(int64_t position) const;
  int64_t size() const;
  int64_t count_below(int64_t end) const;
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

/// Adds a vector to a Puffin file. Its entry lacks only that file's path and size.
DataFile add_deletion_vector(PuffinWriter& puffin, const DataFile& data_file,
                             const PositionSet& positions);

/// Checks the cardinality against the manifest's, too. Errors name the file.
PositionSet read_deletion_vector(FileIO& io, const DataFile& vector);

}  // namespace serac
