#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "datafile/compact_arrays.h"
#include "variant/view.h"

namespace serac {

bool is_valid_at(const arrow::ArrayData& array, int64_t row);

/// The values of an array of binary, plain or compact, which must outlive this.
class BinaryValues {
 public:
  explicit BinaryValues(const arrow::ArrayData& array);

  /// For a row that is not NULL.
  std::string_view operator[](int64_t row) const;

 private:
  const arrow::ArrayData* array_;
  std::optional<SlotBytes> slots_;
};

/// The same for an array of variants. Their bytes have not been checked.
class VariantValues {
 public:
  explicit VariantValues(const arrow::ArrayData& array);

  EncodedVariant operator[](int64_t row) const {
    return {metadata_[offset_ + row], values_[offset_ + row]};
  }

 private:
  int64_t offset_;
  BinaryValues metadata_;
  BinaryValues values_;
};

}  // namespace serac
