#pragma once

#include <arrow/type_fwd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/bytes.h"
#include "spec/value.h"

// Columns in the forms that are cheapest to decode: strings and binary as views or as a
// dictionary of views, decimals in the narrowest type that holds them, and all else as to_arrow()
// has it. Their offset is always 0. Dictionaries have int32 indices and no NULL entries. The index
// or view of a NULL is zero, and so safe to follow.

/// Compiles a loop once more for AVX2, chosen at run time. The function must not throw.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SERAC_WIDE_LOOP __attribute__((target_clones("avx2", "default")))
#else
#define SERAC_WIDE_LOOP
#endif

namespace serac {

using ArrayDataPtr = std::shared_ptr<arrow::ArrayData>;
using BufferPtr = std::shared_ptr<arrow::Buffer>;

/// Some rows of a run, by rising offset. Without offsets, the first `count`.
struct RowSelection {
  size_t count = 0;
  const uint32_t* offsets = nullptr;

  size_t operator[](size_t i) const { return offsets != nullptr ? offsets[i] : i; }
};

/// Loops may touch this many bytes past the end of a padded buffer.
inline constexpr size_t kBufferPadding = 64;
BufferPtr allocate_padded(size_t bytes);
char* bytes_of(const BufferPtr& buffer);

/// One slot of Arrow's binary view layout.
struct BytesView {
  static constexpr uint32_t kInlineBytes = 12;

  uint32_t size;
  uint32_t prefix;
  uint32_t buffer;
  uint32_t offset;

  /// Reads kInlineBytes at `bytes`, whatever the size.
  static BytesView of(const char* bytes, uint32_t size, uint32_t buffer, uint32_t offset) {
    // Masks in place of a branch, as long and short values are often mixed.
    struct Masks {
      uint64_t prefix;
      uint64_t rest;
      uint64_t if_long;
    };
    static constexpr auto kMasks = [] {
      const auto low_bytes = [](uint32_t n) {
        return n < 8 ? (uint64_t{1} << n * 8) - 1 : ~uint64_t{0};
      };
      std::array<Masks, kInlineBytes + 2> masks{};
      for (uint32_t n = 0; n <= kInlineBytes; ++n)
        masks[n] = {low_bytes(n), n > 4 ? low_bytes(n - 4) : 0, 0};
      masks.back() = {~uint64_t{0}, 0, ~uint64_t{0}};
      return masks;
    }();
    const Masks& masks = kMasks[std::min(size, kInlineBytes + 1)];
    const uint64_t prefix = load_little_endian<uint32_t>(bytes) & masks.prefix;
    const uint64_t rest = (load_little_endian<uint64_t>(bytes + 4) & masks.rest) |
                          ((uint64_t{offset} << 32 | buffer) & masks.if_long);
    return std::bit_cast<BytesView>(std::array{prefix << 32 | size, rest});
  }
};

/// The values of a compact array that is not boolean, as bytes. That of a NULL is arbitrary.
class SlotBytes {
 public:
  explicit SlotBytes(const arrow::ArrayData& array);

  std::string_view operator[](size_t row) const {
    const char* slot = slots_ + (indices_ != nullptr ? indices_[row] : row) * width_;
    if (heap_.empty()) return {slot, width_};
    const auto& view = *reinterpret_cast<const BytesView*>(slot);
    if (view.size <= BytesView::kInlineBytes) return {slot + sizeof view.size, view.size};
    return {heap_[view.buffer] + view.offset, view.size};
  }

 private:
  const char* slots_;
  size_t width_;
  const uint32_t* indices_ = nullptr;
  /// Empty unless the slots are views.
  std::vector<const char*> heap_;
};

std::shared_ptr<arrow::DataType> compact_type(const Type& type);
/// The bytes of one value of compact_type(). A boolean takes one until it is packed.
size_t compact_width(const Type& type);

/// Calls `action` with the width, as a compile-time constant if it is a common one.
template <typename Action>
void with_width(size_t width, Action&& action) {
  switch (width) {
    case 4: return action(std::integral_constant<size_t, 4>());
    case 8: return action(std::integral_constant<size_t, 8>());
    case 16: return action(std::integral_constant<size_t, 16>());
    default: return action(width);
  }
}

/// Copies the slots at `positions`, in any order, to `out`.
void gather_slots(const char* slots, size_t width, const uint32_t* positions, size_t count,
                  char* out);

/// A bitmap from bytes that are 0 or 1, and the reverse.
BufferPtr pack_flags(const uint8_t* flags, size_t count);
void unpack_flags(const uint8_t* bits, size_t count, uint8_t* flags);

/// A struct, list or map type like `plain`, with the types of these arrays for those of its fields,
/// its element, or its key and value.
std::shared_ptr<arrow::DataType> nested_type_of(const std::shared_ptr<arrow::DataType>& plain,
                                                const std::vector<ArrayDataPtr>& children);

/// These two are for primitives.
ArrayDataPtr compact_constant(const Type& type, const Value& value, size_t rows);
ArrayDataPtr take_rows(const ArrayDataPtr& array, RowSelection rows);

/// Converts a compact array to `plain`, its to_arrow() type.
ArrayDataPtr to_plain(ArrayDataPtr array, const std::shared_ptr<arrow::DataType>& plain);

}  // namespace serac
