#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>
#include "datafile/variant_arrays.h"

// Values of the types that to_arrow() gives, as bytes that are equal exactly when the values are
// the same: NULL is NULL, all NaNs are one, and -0.0 is not 0.0.

namespace serac {

enum class ValueLayout : uint8_t { Null, Boolean, Float, Double, Fixed, Bytes, Struct, List };

/// Encodes the values of one array, which must outlive it.
class ValueEncoder {
 public:
  explicit ValueEncoder(const arrow::ArrayData& array);

  void append(int64_t row, std::string& out) const;

 private:
  ValueLayout layout_;
  size_t width_;
  int64_t offset_;
  /// Writers spell one variant in different bytes, so it is encoded anew.
  std::optional<VariantValues> variants_;
  const uint8_t* validity_ = nullptr;
  const int32_t* offsets_ = nullptr;
  const char* values_ = nullptr;
  std::vector<ValueEncoder> children_;
};

/// Builds an array from encoded values, of less than 2 GiB in all.
class ValueDecoder {
 public:
  explicit ValueDecoder(const arrow::Field& field);

  /// Returns where the value ends.
  const char* append(const char* encoded);
  /// Starts anew.
  std::shared_ptr<arrow::ArrayData> finish();

 private:
  void append_blank(bool is_valid);

  std::shared_ptr<arrow::DataType> type_;
  bool is_nullable_;
  ValueLayout layout_;
  size_t width_;
  std::vector<uint8_t> is_valid_;
  std::vector<int32_t> offsets_{0};
  std::string values_;
  std::vector<ValueDecoder> children_;
};

}  // namespace serac
