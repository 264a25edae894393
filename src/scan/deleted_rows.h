#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace serac {

/// Which rows of a window some equality deletes hit, at a bit for each row.
class DeletedRows {
 public:
  /// Those whose flag is clear.
  explicit DeletedRows(std::span<const uint8_t> flags);

  /// The flags are of the same window.
  void clear_in(std::span<uint8_t> flags) const;
  size_t memory_bytes() const { return sizeof(*this) + bits_.size() * sizeof(uint64_t); }

 private:
  std::vector<uint64_t> bits_;
};

}  // namespace serac
