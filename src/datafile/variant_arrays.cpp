#include "datafile/variant_arrays.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

namespace serac {

bool is_valid_at(const arrow::ArrayData& array, int64_t row) {
  return !array.buffers[0] || arrow::bit_util::GetBit(array.buffers[0]->data(), array.offset + row);
}

BinaryValues::BinaryValues(const arrow::ArrayData& array) : array_(&array) {
  if (array.type->id() != arrow::Type::BINARY) slots_.emplace(array);
}

std::string_view BinaryValues::operator[](int64_t row) const {
  if (slots_) return (*slots_)[array_->dictionary ? row : array_->offset + row];
  const int32_t* offsets = array_->GetValues<int32_t>(1) + row;
  return {array_->GetValues<char>(2, offsets[0]), static_cast<size_t>(offsets[1] - offsets[0])};
}

VariantValues::VariantValues(const arrow::ArrayData& array)
    : offset_(array.offset), metadata_(*array.child_data[0]), values_(*array.child_data[1]) {}

}  // namespace serac
