#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "datafile/compact_arrays.h"
#include "scan/key_maps.h"

namespace serac {

/// For each key that equality deletes name, the sequence number of the newest. Keys come as compact
/// arrays of the same types each time, and NULL equals NULL. Const methods are thread-safe.
class KeyTable {
 public:
  void add(std::span<const ArrayDataPtr> columns, int64_t sequence_number);
  /// Call once, after all keys were added.
  void seal();

  /// Clears the flags of the rows whose key was deleted after `sequence_number`.
  void clear_deleted(std::span<const ArrayDataPtr> columns, int64_t sequence_number,
                     std::span<uint8_t> flags) const;

  /// No other sealed table of this process has it, or ever had.
  uint64_t serial_number() const { return serial_number_; }
  size_t memory_bytes() const;

 private:
  /// For a key of one column of 4 or 8 bytes.
  std::vector<IntegerMap::Entry> unsealed_;
  IntegerMap integers_;
  std::optional<int64_t> null_deleted_at_;

  BytesMap others_;
  uint64_t serial_number_ = 0;
};

}  // namespace serac
