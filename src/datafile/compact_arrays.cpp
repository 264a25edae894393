#include "datafile/compact_arrays.h"

#include <arrow/array/array_base.h>
#include <arrow/array/data.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include <limits>

#include "base/error.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_types.h"

namespace serac {
namespace {

using arrow::ArrayData;

bool is_view(const arrow::DataType& type) {
  return type.id() == arrow::Type::STRING_VIEW || type.id() == arrow::Type::BINARY_VIEW;
}

size_t slot_width(const arrow::DataType& type) {
  return is_view(type) ? sizeof(BytesView) : static_cast<size_t>(type.byte_width());
}

BufferPtr filled(size_t bytes, int byte) {
  BufferPtr buffer = allocate_padded(bytes);
  std::memset(bytes_of(buffer), byte, bytes);
  return buffer;
}

BufferPtr take_bits(const arrow::Buffer& bits, RowSelection rows) {
  std::vector<uint8_t> flags(rows.count);
  for (size_t i = 0; i < rows.count; ++i) flags[i] = arrow::bit_util::GetBit(bits.data(), rows[i]);
  return pack_flags(flags.data(), rows.count);
}

ArrayDataPtr constant_bytes(const Type& type, const std::string& text, size_t rows) {
  const BufferPtr heap = filled(text.size() + BytesView::kInlineBytes, 0);
  text.copy(bytes_of(heap), text.size());
  const BufferPtr slot = allocate_padded(sizeof(BytesView));
  const BytesView view = BytesView::of(bytes_of(heap), text.size(), 0, 0);
  std::memcpy(bytes_of(slot), &view, sizeof view);
  auto array = ArrayData::Make(arrow::dictionary(arrow::int32(), compact_type(type)), rows,
                               {nullptr, filled(rows * sizeof(int32_t), 0)}, 0);
  array->dictionary = ArrayData::Make(compact_type(type), 1, {nullptr, slot, heap}, 0);
  return array;
}

std::string slot_of(const Type& type, const Value& value) {
  std::string slot;
  if (const auto* text = std::get_if<std::string>(&value)) {
    slot = *text;
  } else if (const auto* decimal = std::get_if<Int128>(&value)) {
    append_little_endian(slot, *decimal);
  } else if (type.id == TypeId::Float) {
    append_little_endian(slot, static_cast<float>(std::get<double>(value)));
  } else if (type.id == TypeId::Double) {
    append_little_endian(slot, std::get<double>(value));
  } else {
    append_little_endian(slot, std::get<int64_t>(value));
  }
  slot.resize(compact_width(type));
  return slot;
}

template <typename Narrow>
BufferPtr widen_decimals(const ArrayData& array) {
  BufferPtr wide = allocate_padded(array.length * sizeof(Int128));
  std::copy_n(array.GetValues<Narrow>(1), array.length, wide->mutable_data_as<Int128>());
  return wide;
}

arrow::BufferVector concatenate_bytes(const ArrayData& array) {
  const SlotBytes values(array);
  const uint8_t* validity = array.GetValues<uint8_t>(0);
  const BufferPtr offsets = allocate_padded((array.length + 1) * sizeof(int32_t));
  auto* ends = offsets->mutable_data_as<int32_t>();
  size_t total = 0;
  ends[0] = 0;
  for (int64_t i = 0; i < array.length; ++i) {
    if (validity == nullptr || arrow::bit_util::GetBit(validity, i)) total += values[i].size();
    ends[i + 1] = static_cast<int32_t>(total);
  }
  if (total > std::numeric_limits<int32_t>::max()) {
    fail(ErrorKind::Unsupported, "{} consecutive values hold more than 2 GiB", array.length);
  }
  const BufferPtr heap = allocate_padded(total);
  char* out = bytes_of(heap);
  for (int64_t i = 0; i < array.length; ++i) {
    // One short move of fixed size, which the padding allows, beats a call.
    const size_t size = ends[i + 1] - ends[i];
    size <= 32 ? std::memcpy(out + ends[i], values[i].data(), 32)
               : std::memcpy(out + ends[i], values[i].data(), size);
  }
  return {array.buffers[0], offsets, heap};
}

}  // namespace

BufferPtr allocate_padded(size_t bytes) {
  auto buffer = unwrap(arrow::AllocateResizableBuffer(bytes + kBufferPadding));
  check(buffer->Resize(bytes, /*shrink_to_fit=*/false));
  return buffer;
}

char* bytes_of(const BufferPtr& buffer) { return const_cast<char*>(buffer->data_as<char>()); }

SlotBytes::SlotBytes(const ArrayData& array) {
  const ArrayData& values = array.dictionary ? *array.dictionary : array;
  if (array.dictionary) indices_ = array.GetValues<uint32_t>(1);
  slots_ = bytes_of(values.buffers[1]);
  width_ = slot_width(*values.type);
  if (!is_view(*values.type)) return;
  for (size_t i = 2; i < values.buffers.size(); ++i) heap_.push_back(bytes_of(values.buffers[i]));
  if (heap_.empty()) heap_.push_back(nullptr);
}

std::shared_ptr<arrow::DataType> compact_type(const Type& type) {
  switch (type.id) {
    case TypeId::String: return arrow::utf8_view();
    case TypeId::Geometry:
    case TypeId::Geography:
    case TypeId::Binary: return arrow::binary_view();
    case TypeId::Decimal: return arrow::smallest_decimal(type.precision, type.scale);
    default: return to_arrow(type);
  }
}

size_t compact_width(const Type& type) {
  switch (type.id) {
    case TypeId::Boolean: return 1;
    case TypeId::Int:
    case TypeId::Date:
    case TypeId::Float: return 4;
    case TypeId::Decimal: return type.precision <= 9 ? 4 : type.precision <= 18 ? 8 : 16;
    case TypeId::String:
    case TypeId::Geometry:
    case TypeId::Geography:
    case TypeId::Binary: return sizeof(BytesView);
    case TypeId::Uuid: return 16;
    case TypeId::Fixed: return type.length;
    default: return 8;
  }
}

void gather_slots(const char* slots, size_t width, const uint32_t* positions, size_t count,
                  char* out) {
  with_width(width, [=](auto bytes) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; ++i) {
      std::memcpy(out + i * bytes, slots + positions[i] * size_t{bytes}, bytes);
    }
  });
}

BufferPtr pack_flags(const uint8_t* flags, size_t count) {
  BufferPtr buffer = allocate_padded((count + 7) / 8);
  uint8_t* bits = buffer->mutable_data();
  // The product lines the low bits of eight bytes up in its top byte.
  const auto pack = [](uint64_t eight) { return (eight * 0x0102040810204080U) >> 56; };
  for (size_t i = 0; i < count / 8; ++i)
    bits[i] = pack(load_little_endian<uint64_t>(flags + i * 8));
  if (count % 8 != 0) {
    uint64_t rest = 0;
    std::memcpy(&rest, flags + count / 8 * 8, count % 8);
    bits[count / 8] = pack(rest);
  }
  return buffer;
}

void unpack_flags(const uint8_t* bits, size_t count, uint8_t* flags) {
  constexpr uint64_t kOnes = 0x0101010101010101U;
  for (size_t i = 0; i < count / 8; ++i) {
    const uint64_t eight =
        ((((bits[i] * kOnes) & 0x8040201008040201U) + 0x7f * kOnes) >> 7) & kOnes;
    std::memcpy(flags + i * 8, &eight, 8);
  }
  for (size_t i = count / 8 * 8; i < count; ++i) flags[i] = (bits[i / 8] >> (i % 8)) & 1;
}

std::shared_ptr<arrow::DataType> nested_type_of(const std::shared_ptr<arrow::DataType>& plain,
                                                const std::vector<ArrayDataPtr>& children) {
  const bool is_map = plain->id() == arrow::Type::MAP;
  arrow::FieldVector fields = (is_map ? plain->field(0)->type() : plain)->fields();
  for (size_t i = 0; i < fields.size(); ++i) fields[i] = fields[i]->WithType(children[i]->type);
  if (is_map) return std::make_shared<arrow::MapType>(fields[0], fields[1]);
  return plain->id() == arrow::Type::LIST ? arrow::list(fields[0]) : arrow::struct_(fields);
}

ArrayDataPtr compact_constant(const Type& type, const Value& value, size_t rows) {
  if (type.id == TypeId::Unknown) return ArrayData::Make(arrow::null(), rows, {nullptr}, rows);
  if (type.id == TypeId::Variant) {
    return unwrap(arrow::MakeArrayOfNull(to_arrow(type), static_cast<int64_t>(rows)))->data();
  }
  const size_t width = compact_width(type);
  const size_t bitmap_bytes = (rows + 7) / 8;
  if (is_null(value)) {
    return ArrayData::Make(compact_type(type), rows,
                           {filled(bitmap_bytes, 0), filled(rows * width, 0)}, rows);
  }
  if (type.id == TypeId::String || type.id == TypeId::Binary) {
    return constant_bytes(type, std::get<std::string>(value), rows);
  }
  BufferPtr slots;
  if (type.id == TypeId::Boolean) {
    slots = filled(bitmap_bytes, std::get<int64_t>(value) != 0 ? 0xff : 0);
  } else {
    slots = allocate_padded(rows * width);
    const std::string slot = slot_of(type, value);
    with_width(width, [&, out = bytes_of(slots)](auto bytes) {
      for (size_t i = 0; i < rows; ++i) std::memcpy(out + i * bytes, slot.data(), bytes);
    });
  }
  return ArrayData::Make(compact_type(type), rows, {nullptr, slots}, 0);
}

ArrayDataPtr take_rows(const ArrayDataPtr& array, RowSelection rows) {
  if (rows.offsets == nullptr) return array;
  ArrayDataPtr taken = array->Copy();
  taken->length = rows.count;
  if (array->type->id() == arrow::Type::NA) {
    taken->null_count = rows.count;
    return taken;
  }
  if (array->buffers[0]) {
    taken->buffers[0] = take_bits(*array->buffers[0], rows);
    taken->null_count = arrow::kUnknownNullCount;
  }
  if (array->type->id() == arrow::Type::BOOL) {
    taken->buffers[1] = take_bits(*array->buffers[1], rows);
  } else {
    const size_t width = slot_width(*array->type);
    taken->buffers[1] = allocate_padded(rows.count * width);
    gather_slots(bytes_of(array->buffers[1]), width, rows.offsets, rows.count,
                 bytes_of(taken->buffers[1]));
  }
  return taken;
}

ArrayDataPtr to_plain(ArrayDataPtr array, const std::shared_ptr<arrow::DataType>& plain) {
  arrow::BufferVector buffers;
  switch (array->type->id()) {
    case arrow::Type::DECIMAL32:
      buffers = {array->buffers[0], widen_decimals<int32_t>(*array)};
      break;
    case arrow::Type::DECIMAL64:
      buffers = {array->buffers[0], widen_decimals<int64_t>(*array)};
      break;
    case arrow::Type::DICTIONARY:
    case arrow::Type::STRING_VIEW:
    case arrow::Type::BINARY_VIEW: buffers = concatenate_bytes(*array); break;
    default:
      if (array->child_data.empty() || array->type == plain) return array;
      array = array->Copy();
      array->type = plain;
      for (int i = 0; ArrayDataPtr& child : array->child_data)
        child = to_plain(child, plain->field(i++)->type());
      return array;
  }
  return ArrayData::Make(plain, array->length, std::move(buffers), array->null_count);
}

}  // namespace serac
