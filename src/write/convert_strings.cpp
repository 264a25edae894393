#include "write/convert_strings.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/binary_view_util.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/bytes.h"
#include "base/error.h"
#include "base/utf8.h"

namespace serac {
namespace {

using ArrowId = arrow::Type;
using View = arrow::BinaryViewType::c_type;

/// Whether each present value among the first `entries` of a column of strings is valid UTF-8.
bool holds_only_utf8(const ShreddedColumn& column, int32_t entries) {
  const std::string_view all(column.values + column.offset(0),
                             column.values + column.offset(entries));
  if (is_ascii(all)) return true;
  // In valid text, a value can only be invalid by starting or ending inside a code point.
  const auto splits_code_point = [&](int32_t entry) {
    return column.offset(entry) < column.offset(entries) &&
           (column.values[column.offset(entry)] & 0xc0) == 0x80;
  };
  const bool all_valid = is_valid_utf8(all);
  for (int32_t entry = 0; entry < entries; ++entry) {
    if (all_valid && !splits_code_point(entry) && !splits_code_point(entry + 1)) continue;
    if (column.is_present(entry) && !is_valid_utf8(column.value(entry))) return false;
  }
  return true;
}

template <typename Offset>
std::string_view between_offsets(const arrow::ArrayData& array, int64_t position) {
  const uint8_t* offsets = array.buffers[1]->data() + (array.offset + position) * sizeof(Offset);
  const auto begin = load_little_endian<Offset>(offsets);
  const auto end = load_little_endian<Offset>(offsets + sizeof(Offset));
  if (begin == end) return "";
  return {array.buffers[2]->data_as<char>() + begin, static_cast<size_t>(end - begin)};
}

bool share_strings(const arrow::ArrayData& array, const Positions& positions,
                   ShreddedColumn& column) {
  const ArrowId::type id = array.type->id();
  if ((id != ArrowId::STRING && id != ArrowId::BINARY) || positions.listed || !array.buffers[2] ||
      array.buffers[1]->address() % sizeof(int32_t) != 0) {
    return false;
  }
  const int32_t* offsets = array.GetValues<int32_t>(1) + positions.shift;
  const int64_t end = offsets[positions.count];
  if (end - offsets[0] > kMaxShreddedSize) return false;
  const char* values = array.buffers[2]->data_as<char>();
  if (end + static_cast<int64_t>(kValuePadding) <= array.buffers[2]->size()) {
    column.offsets = offsets;
    column.values = values;
    column.values_owner = std::make_shared<arrow::BufferVector>(array.buffers);
    return true;
  }
  const ValueSpace space(column, positions.count, end - offsets[0]);
  std::copy(values + offsets[0], values + end, space.values);
  std::transform(offsets, offsets + positions.count + 1, space.offsets,
                 [first = offsets[0]](int32_t offset) { return offset - first; });
  return true;
}

/// Copies without reading past the value. A short one takes two moves that overlap, and no call.
char* copy_exactly(std::string_view value, char* out) {
  const auto in_two = [&]<size_t kBytes> {
    std::memcpy(out, value.data(), kBytes);
    std::memcpy(out + value.size() - kBytes, value.end() - kBytes, kBytes);
  };
  if (value.size() >= 16 && value.size() <= 32) {
    in_two.operator()<16>();
  } else if (value.size() >= 8 && value.size() < 16) {
    in_two.operator()<8>();
  } else {
    std::ranges::copy(value, out);
  }
  return out + value.size();
}

/// `value_at` takes a position, and `copy` is like copy_padded().
template <typename ValueAt, typename Copy>
void copy_each(std::string_view name, const Positions& given, ShreddedColumn& column,
               ValueAt value_at, Copy copy) {
  // Copies, which the stores cannot alias, stay in registers.
  const Positions positions = given;  // NOLINT(performance-unnecessary-copy-initialization)
  const ShreddedColumn levels{.max_definition = column.max_definition,
                              .definitions = column.definitions};
  int64_t bytes = 0;
  for (int32_t entry = 0; entry < positions.count; ++entry) {
    if (levels.is_present(entry)) bytes += std::ssize(value_at(positions[entry]));
  }
  if (bytes > kMaxShreddedSize) {
    fail(ErrorKind::Invalid, "neighbouring rows hold more than 1 GiB in column '{}'", name);
  }
  const ValueSpace space(column, positions.count, bytes);
  char* out = space.values;
  space.offsets[0] = 0;
  for (int32_t entry = 0; entry < positions.count; ++entry) {
    if (levels.is_present(entry)) out = copy(value_at(positions[entry]), out);
    space.offsets[entry + 1] = static_cast<int32_t>(out - space.values);
  }
}

void copy_strings(std::string_view name, const arrow::ArrayData& array, const Positions& positions,
                  ShreddedColumn& column) {
  const auto copy = [](std::string_view value, char* out) { return copy_exactly(value, out); };
  if (array.type->id() != ArrowId::STRING_VIEW && array.type->id() != ArrowId::BINARY_VIEW) {
    return copy_each(
        name, positions, column, [&](int64_t at) { return bytes_at(array, at); }, copy);
  }
  const auto view_at = [views = array.GetValues<View>(1), heap = array.buffers.data() + 2](
                           int64_t at) { return arrow::util::FromBinaryView(views[at], heap); };
  copy_each(name, positions, column, view_at, copy);
}

/// Padding a dictionary's few values first lets each use of one be a single move.
void copy_repeated(std::string_view name, const arrow::ArrayData& array, const Positions& positions,
                   ShreddedColumn& column) {
  ShreddedColumn padded;
  copy_strings(name, array, {static_cast<int32_t>(array.length)}, padded);
  const auto value_at = [offsets = padded.offsets, values = padded.values](int64_t at) {
    return std::string_view(values + offsets[at], values + offsets[at + 1]);
  };
  copy_each(name, positions, column, value_at,
            [](std::string_view value, char* out) { return copy_padded(value, out); });
}

}  // namespace

std::string_view bytes_at(const arrow::ArrayData& array, int64_t position) {
  switch (array.type->id()) {
    case ArrowId::STRING:
    case ArrowId::BINARY: return between_offsets<int32_t>(array, position);
    case ArrowId::LARGE_STRING:
    case ArrowId::LARGE_BINARY: return between_offsets<int64_t>(array, position);
    case ArrowId::FIXED_SIZE_BINARY: {
      const size_t width = array.type->byte_width();
      return {array.buffers[1]->data_as<char>() + (array.offset + position) * width, width};
    }
    default:
      return arrow::util::FromBinaryView(array.GetValues<View>(1)[position],
                                         array.buffers.data() + 2);
  }
}

void convert_strings(const Type& type, std::string_view name, const arrow::ArrayData& array,
                     const Positions& positions, ShreddedColumn& column) {
  if (array.length <= positions.count / 4 && !array.MayHaveNulls() && positions.listed) {
    copy_repeated(name, array, positions, column);
  } else if (!share_strings(array, positions, column)) {
    copy_strings(name, array, positions, column);
  }
  if (type.id == TypeId::String && !holds_only_utf8(column, positions.count)) {
    fail(ErrorKind::Invalid, "column '{}' was given text that is not valid UTF-8", name);
  }
}

}  // namespace serac
