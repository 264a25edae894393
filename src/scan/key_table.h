#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "datafile/compact_arrays.h"

namespace serac {

/// For each key that equality deletes name, the sequence number of the newest. Keys come as compact
/// arrays of the same types each time, and NULL equals NULL. Const methods are thread-safe.
class KeyTable {
 public:
  void add(std::span<const ArrayDataPtr> columns, int64_t sequence_number);

  /// Clears the flags of the rows whose key was deleted after `sequence_number`.
  void clear_deleted(std::span<const ArrayDataPtr> columns, int64_t sequence_number,
                     std::span<uint8_t> flags) const;

  size_t memory_bytes() const { return slots_.capacity() * sizeof(Slot) + entries_.capacity(); }

 private:
  struct Slot {
    uint64_t hash = 0;
    /// Into `entries_`, or 0 in an empty slot.
    size_t entry = 0;
  };

  size_t find(uint64_t hash, std::string_view key) const;
  void grow();

  /// Open addressing: a power of two, at most half full.
  std::vector<Slot> slots_ = std::vector<Slot>(16);
  size_t size_ = 0;
  /// After one unused byte: a sequence number and a key, for each key.
  std::string entries_ = " ";
};

}  // namespace serac
