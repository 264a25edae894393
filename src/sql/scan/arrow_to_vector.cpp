#include "sql/scan/arrow_to_vector.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <duckdb/common/types/uuid.hpp>
#include <ranges>

#include "base/bytes.h"
#include "datafile/compact_arrays.h"
#include "datafile/variant_arrays.h"
#include "spatial/wkb.h"
#include "spec/schema.h"
#include "sql/variant/vectors.h"

namespace serac::sql {
namespace {

using arrow::ArrayData;
using duckdb::FlatVector;
using duckdb::string_t;
using duckdb::Vector;

/// Keeps an array alive while a vector points into it.
class ArrayOwner : public duckdb::VectorBuffer {
 public:
  explicit ArrayOwner(std::shared_ptr<ArrayData> array)
      : VectorBuffer(duckdb::VectorBufferType::OPAQUE_BUFFER), array_(std::move(array)) {}

 private:
  std::shared_ptr<ArrayData> array_;
};

bool has_nulls(const ArrayData& array) { return array.null_count != 0 && array.buffers[0]; }

void copy_validity(const ArrayData& array, int64_t first, int64_t count, Vector& out) {
  if (!has_nulls(array)) return;
  duckdb::ValidityMask& validity = FlatVector::Validity(out);
  validity.Initialize(std::max<duckdb::idx_t>(validity.Capacity(), count));
  arrow::internal::CopyBitmap(array.buffers[0]->data(), array.offset + first, count,
                              reinterpret_cast<uint8_t*>(validity.GetData()), 0);
}

void set_all_null(int64_t count, Vector& out) {
  for (int64_t row = 0; row < count; ++row) FlatVector::SetNull(out, row, true);
}

/// Calls `make` for each row that is not NULL.
template <typename Make>
void fill_strings(int64_t count, Vector& out, const Make& make) {
  auto* strings = FlatVector::GetDataUnsafe<string_t>(out);
  const duckdb::ValidityMask& validity = FlatVector::Validity(out);
  if (validity.AllValid()) {
    for (int64_t row = 0; row < count; ++row) strings[row] = make(row);
    return;
  }
  for (int64_t row = 0; row < count; ++row) {
    strings[row] = validity.RowIsValidUnsafe(row) ? make(row) : string_t("", 0);
  }
}

/// A view is already a string_t, except that a long one has a buffer and offset for an address.
/// The views, which may be in `out` itself, point into `array`. The reader clears those of NULLs.
void convert_views(const std::shared_ptr<ArrayData>& array, const BytesView* views, int64_t count,
                   Vector& out) {
  static_assert(sizeof(string_t) == sizeof(BytesView) &&
                string_t::INLINE_LENGTH == BytesView::kInlineBytes);
  std::vector<uint64_t> addresses;
  for (const BufferPtr& buffer : array->buffers | std::views::drop(2))
    addresses.push_back(buffer->address());
  if (addresses.empty()) addresses.push_back(0);
  uint8_t* strings = out.GetData();
  for (int64_t row = 0; row < count; ++row) {
    // Without a branch, as long and short strings are often mixed.
    auto words = load_little_endian<std::array<uint64_t, 2>>(views + row);
    const uint64_t if_long =
        -static_cast<uint64_t>(static_cast<uint32_t>(words[0]) > BytesView::kInlineBytes);
    const uint64_t address =
        addresses[static_cast<uint32_t>(words[1] & if_long)] + (words[1] >> 32);
    words[1] ^= (words[1] ^ address) & if_long;
    std::memcpy(strings + row * sizeof words, words.data(), sizeof words);
  }
  duckdb::StringVector::AddBuffer(out, duckdb::make_buffer<ArrayOwner>(array));
}

void look_up_views(const ArrayData& array, int64_t first, int64_t count, Vector& out) {
  gather_slots(bytes_of(array.dictionary->buffers[1]), sizeof(BytesView),
               array.GetValues<uint32_t>(1) + first, count, reinterpret_cast<char*>(out.GetData()));
  convert_views(array.dictionary, reinterpret_cast<const BytesView*>(out.GetData()), count, out);
}

void convert_strings(const ArrayData& array, int64_t first, int64_t count, Vector& out) {
  if (array.type->id() == arrow::Type::FIXED_SIZE_BINARY) {
    const int width = array.type->byte_width();
    const char* bytes = array.GetValues<char>(1, (array.offset + first) * width);
    fill_strings(count, out, [&](int64_t row) { return string_t(bytes + row * width, width); });
  } else {
    const int32_t* offsets = array.GetValues<int32_t>(1) + first;
    const char* bytes = array.GetValues<char>(2, 0);
    fill_strings(count, out, [&](int64_t row) {
      return string_t(bytes + offsets[row], offsets[row + 1] - offsets[row]);
    });
  }
}

/// DuckDB trusts a GEOMETRY to be sound and little-endian.
void convert_shapes(const ArrayData& array, int64_t first, int64_t count, Vector& out) {
  const BinaryValues shapes(array);
  fill_strings(count, out, [&](int64_t row) {
    const std::string wkb = to_little_endian_wkb(shapes[first + row]);
    return duckdb::StringVector::AddStringOrBlob(out, wkb.data(), wkb.size());
  });
}

void convert_variants(const ArrayData& array, int64_t first, int64_t count, Vector& out) {
  const VariantValues variants(array);
  VariantVectorWriter writer;
  for (int64_t row = 0; row < count; ++row) {
    // This makes DuckDB's parts of a NULL variant NULL too.
    FlatVector::IsNull(out, row) ? FlatVector::SetNull(out, row, true)
                                 : writer.put(variants[first + row], out, row);
  }
}

template <typename From, typename To>
void resize_integers(const uint8_t* from, int64_t count, uint8_t* to) {
  for (int64_t row = 0; row < count; ++row) {
    const auto value = static_cast<To>(load_little_endian<From>(from + row * sizeof(From)));
    std::memcpy(to + row * sizeof(To), &value, sizeof value);
  }
}

/// DuckDB keeps a decimal in the narrowest integer that its precision allows.
template <typename From>
void resize_decimals(const uint8_t* from, int64_t count, Vector& out) {
  __extension__ using Wide = __int128;
  switch (out.GetType().InternalType()) {
    case duckdb::PhysicalType::INT16:
      return resize_integers<From, int16_t>(from, count, out.GetData());
    case duckdb::PhysicalType::INT32:
      return resize_integers<From, int32_t>(from, count, out.GetData());
    case duckdb::PhysicalType::INT64:
      return resize_integers<From, int64_t>(from, count, out.GetData());
    default: return resize_integers<From, Wide>(from, count, out.GetData());
  }
}

void convert_numbers(const std::shared_ptr<ArrayData>& array, int64_t first, int64_t count,
                     Vector& out) {
  __extension__ using Wide = __int128;
  const auto width = static_cast<size_t>(array->type->byte_width());
  const uint8_t* values = array->GetValues<uint8_t>(1, (array->offset + first) * width);
  if (out.GetType().id() == duckdb::LogicalTypeId::UUID) {
    auto* uuids = FlatVector::GetDataUnsafe<duckdb::hugeint_t>(out);
    for (int64_t row = 0; row < count; ++row) {
      uuids[row] = duckdb::UUID::FromBlob(values + row * width);
    }
  } else if (width == duckdb::GetTypeIdSize(out.GetType().InternalType())) {
    FlatVector::SetData(out, const_cast<uint8_t*>(values));
    out.SetAuxiliary(duckdb::make_buffer<ArrayOwner>(array));
  } else if (width == sizeof(int32_t)) {
    resize_decimals<int32_t>(values, count, out);
  } else if (width == sizeof(int64_t)) {
    resize_decimals<int64_t>(values, count, out);
  } else {
    resize_decimals<Wide>(values, count, out);
  }
}

}  // namespace

ArrowToVector::ArrowToVector(const Type& type, const Type& read) : type_(&type), read_(&read) {
  for (const Field& field : read.fields) {
    children_.emplace_back(std::ranges::find(type.fields, field.name, &Field::name)->type,
                           field.type);
  }
}

void ArrowToVector::convert(const std::shared_ptr<ArrayData>& array, int64_t first, int64_t count,
                            Vector& out) {
  if (array->dictionary && !is_spatial(type_->id)) {
    convert_dictionary(*array, first, count, out);
  } else {
    convert_flat(array, first, count, out);
  }
}

void ArrowToVector::convert_flat(const std::shared_ptr<ArrayData>& array, int64_t first,
                                 int64_t count, Vector& out) {
  if (count == 0) return;
  if (array->type->id() == arrow::Type::NA) return set_all_null(count, out);
  copy_validity(*array, first, count, out);
  switch (type_->id) {
    case TypeId::Variant: return convert_variants(*array, first, count, out);
    case TypeId::Geometry:
    case TypeId::Geography: return convert_shapes(*array, first, count, out);
    case TypeId::Struct: return convert_struct(*array, first, count, out);
    case TypeId::List:
    case TypeId::Map: return convert_list(*array, first, count, out);
    case TypeId::String:
    case TypeId::Binary:
    case TypeId::Fixed:
      if (array->dictionary) return look_up_views(*array, first, count, out);
      if (arrow::is_binary_view_like(array->type->id())) {
        return convert_views(array, array->GetValues<BytesView>(1) + first, count, out);
      }
      convert_strings(*array, first, count, out);
      return duckdb::StringVector::AddBuffer(out, duckdb::make_buffer<ArrayOwner>(array));
    case TypeId::Boolean: {
      const uint8_t* bits = array->buffers[1]->data();
      bool* values = FlatVector::GetDataUnsafe<bool>(out);
      for (int64_t row = 0; row < count; ++row) {
        values[row] = arrow::bit_util::GetBit(bits, array->offset + first + row);
      }
      return;
    }
    default: return convert_numbers(array, first, count, out);
  }
}

void ArrowToVector::convert_dictionary(const ArrayData& array, int64_t first, int64_t count,
                                       Vector& out) {
  const int64_t entries = array.dictionary->length;
  if (array.dictionary != dictionary_source_) {
    dictionary_source_ = array.dictionary;
    dictionary_ = nullptr;
    dictionary_rows_ = 0;
  }
  dictionary_rows_ += count;
  if (dictionary_rows_ < entries) {
    copy_validity(array, first, count, out);
    return look_up_views(array, first, count, out);
  }
  if (!dictionary_) {
    // One more entry stands for NULL.
    static std::atomic<uint64_t> next_id = 0;
    Vector values(out.GetType(), entries + 1);
    convert_views(array.dictionary, array.dictionary->GetValues<BytesView>(1), entries, values);
    FlatVector::GetDataUnsafe<string_t>(values)[entries] = string_t("", 0);
    FlatVector::SetNull(values, entries, true);
    dictionary_ = duckdb::make_buffer<duckdb::VectorChildBuffer>(std::move(values));
    dictionary_->size = entries + 1;
    dictionary_->id = "serac" + std::to_string(next_id++);
  }
  duckdb::SelectionVector selection(count);
  std::memcpy(selection.data(), array.GetValues<int32_t>(1) + first, count * sizeof(int32_t));
  if (has_nulls(array)) {
    const uint8_t* valid = array.buffers[0]->data();
    for (int64_t row = 0; row < count; ++row) {
      if (!arrow::bit_util::GetBit(valid, array.offset + first + row)) {
        selection.set_index(row, entries);
      }
    }
  }
  out.Dictionary(dictionary_, selection);
}

void ArrowToVector::convert_struct(const ArrayData& array, int64_t first, int64_t count,
                                   Vector& out) {
  auto& members = duckdb::StructVector::GetEntries(out);
  for (size_t i = 0; i < members.size(); ++i) {
    const auto read = std::ranges::find(read_->fields, type_->fields[i].name, &Field::name);
    if (read == read_->fields.end()) {
      set_all_null(count, *members[i]);
      continue;
    }
    const auto index = static_cast<size_t>(read - read_->fields.begin());
    children_[index].convert_flat(array.child_data[index], array.offset + first, count,
                                  *members[i]);
  }
  // DuckDB expects the members of a NULL struct to be NULL too.
  for (int64_t row = 0; has_nulls(array) && row < count; ++row) {
    if (FlatVector::IsNull(out, row)) FlatVector::SetNull(out, row, true);
  }
}

void ArrowToVector::convert_list(const ArrayData& array, int64_t first, int64_t count,
                                 Vector& out) {
  const int32_t* offsets = array.GetValues<int32_t>(1) + first;
  auto* lists = FlatVector::GetDataUnsafe<duckdb::list_entry_t>(out);
  for (int64_t row = 0; row < count; ++row) {
    lists[row] = duckdb::list_entry_t(offsets[row] - offsets[0], offsets[row + 1] - offsets[row]);
  }
  const int64_t size = offsets[count] - offsets[0];
  duckdb::ListVector::Reserve(out, size);
  duckdb::ListVector::SetListSize(out, size);
  Vector& elements = duckdb::ListVector::GetEntry(out);
  const std::shared_ptr<ArrayData>& source = array.child_data[0];
  if (type_->id == TypeId::List)
    return children_[0].convert_flat(source, offsets[0], size, elements);
  auto& key_and_value = duckdb::StructVector::GetEntries(elements);
  for (size_t i = 0; i < key_and_value.size(); ++i) {
    children_[i].convert_flat(source->child_data[i], source->offset + offsets[0], size,
                              *key_and_value[i]);
  }
}

}  // namespace serac::sql
