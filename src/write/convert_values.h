#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string_view>

#include "datafile/parquet_write/shredded_column.h"
#include "serac/schema.h"
#include "spec/value.h"

namespace serac {

/// Where in an Arrow array each entry of a column finds its value.
struct Positions {
  int32_t count = 0;
  int64_t shift = 0;
  /// Null where the entries lie side by side. Meaningless for entries that are not present.
  std::shared_ptr<const int64_t[]> listed{};

  int64_t operator[](int32_t entry) const { return shift + (listed ? listed[entry] : entry); }
};

/// 1 for a negative exponent.
Int128 power_of_ten(int exponent);

/// Sets the values of `column`, whose levels and width are set, from a flat array. Shares the
/// array's memory where it can. Throws, naming the column, unless `type` holds each present value
/// exactly. `array` may be null if no entry is present.
void convert_values(const Type& type, std::string_view name, const arrow::ArrayData* array,
                    const Positions& positions, ShreddedColumn& column);

[[noreturn]] void fail_type_mismatch(const Type& type, std::string_view name,
                                     const arrow::DataType& given);

}  // namespace serac
