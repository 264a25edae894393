#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/bytes.h"
#include "base/runtime.h"
#include "write/spill_file.h"

// Encoded rows, kept in memory while there is room, and otherwise in a temporary file.

namespace serac {

/// A deleted or inserted row, as row_codec.h encodes its columns.
struct ChangedRow {
  /// What the row is known by, if anything, and then its values.
  std::string_view bytes;
  uint32_t key_size = 0;
  /// Of its snapshot.
  int32_t ordinal = 0;
  bool is_insert = false;

  std::string_view key() const { return bytes.substr(0, key_size); }
  const char* values() const { return bytes.data() + key_size; }
};

/// What the spools of one changelog share.
struct SpoolSpace {
  SpoolSpace(Runtime& owner, std::stop_token token)
      : runtime(owner), stop(std::move(token)), file(owner.temp_directory) {}

  Runtime& runtime;
  const std::stop_token stop;
  SpillFile file;
};

/// Rows that come out once, in the order they went in.
class RowSpool {
 public:
  explicit RowSpool(SpoolSpace& space)
      : space_(&space), memory_(std::make_unique<Reservation>(space.runtime.memory)) {}

  int64_t rows() const { return rows_; }
  int64_t bytes() const { return bytes_; }

  /// Whole pieces go in, so rows that are added without an end_piece() between come out together.
  void add(const ChangedRow& row);
  /// Lets the rows so far be spilled: always if `is_forced`, and otherwise once they are many.
  void end_piece(bool is_forced = false);

  /// Takes out the next piece's rows, which last for the call. False at the end.
  template <typename Visit>
  bool take_piece(Visit&& visit) {
    const std::string piece = next_piece();
    for (const char* at = piece.data(); at != piece.data() + piece.size();) {
      const auto header = load_little_endian<Header>(at);
      at += sizeof header;
      visit(ChangedRow{{at, header.size}, header.key_size, header.tag >> 1, (header.tag & 1) != 0});
      at += header.size;
    }
    return !piece.empty();
  }

  template <typename Visit>
  void take_all(Visit&& visit) {
    while (take_piece(visit)) {
    }
  }

 private:
  struct Header {
    uint32_t size;
    uint32_t key_size;
    /// Twice the ordinal, and one more for an insert.
    int32_t tag;
  };

  std::string next_piece();

  SpoolSpace* space_;
  std::list<std::variant<std::string, SpillFile::Extent>> pieces_;
  std::string open_piece_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  std::unique_ptr<Reservation> memory_;
};

/// Sorts rows into buckets that fit in memory, so that those which are alike meet in one, in the
/// order they came. Only rows that are all alike can make a bucket larger.
class RowBuckets {
 public:
  enum class Alike : uint8_t { InAll, InKey };
  /// Digests one bucket, on any thread. What it returns is then called, for one bucket at a time.
  using Digest = std::function<std::move_only_function<void()>(RowSpool& bucket)>;

  RowBuckets(SpoolSpace& space, Alike alike, int depth = 0);
  RowBuckets(const RowBuckets&) = delete;

  void add(const ChangedRow& row);
  /// Call once.
  void drain(const Digest& digest);

 private:
  size_t bucket_of(const ChangedRow& row) const;

  SpoolSpace& space_;
  const Alike alike_;
  const int depth_;
  /// What one thread may digest at a time.
  const int64_t max_bytes_;
  /// One while the rows are few, which keeps their order.
  std::vector<RowSpool> buckets_;
};

/// Its low bits are for hash tables, and its high ones for buckets.
inline uint64_t hash_of(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

}  // namespace serac
