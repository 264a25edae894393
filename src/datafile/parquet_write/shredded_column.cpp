#include "datafile/parquet_write/shredded_column.h"

#include <arrow/memory_pool.h>

#include "base/error.h"
#include "datafile/arrow_status.h"

namespace serac {

ShreddedColumn ShreddedColumn::slice(int32_t first_row, int32_t count) const {
  ShreddedColumn part = *this;
  part.rows = count;
  if (row_starts) {
    part.row_starts += first_row;
    return part;
  }
  if (definitions) part.definitions += first_row;
  if (offsets) {
    part.offsets += first_row;
  } else {
    part.values += offset(first_row);
  }
  return part;
}

int64_t ShreddedColumn::bytes() const {
  const int32_t begin = first_entry(0);
  const int32_t end = first_entry(rows);
  const int64_t per_entry = (repetitions ? 1 : 0) + (definitions ? 1 : 0) + (offsets ? 4 : 0);
  return offset(end) - offset(begin) + per_entry * (end - begin) +
         (row_starts ? int64_t{4} * rows : 0);
}

ShreddedRows ShreddedRows::slice(int32_t first_row, int32_t count) const {
  ShreddedRows part;
  part.columns.reserve(columns.size());
  for (const ShreddedColumn& column : columns) {
    part.columns.push_back(column.slice(first_row, count));
  }
  return part;
}

int64_t ShreddedRows::bytes() const {
  int64_t total = 0;
  for (const ShreddedColumn& column : columns) total += column.bytes();
  return total;
}

std::shared_ptr<char> allocate_values(size_t bytes) {
  // Arrow's pool keeps freed memory for reuse, where malloc would fault it in again.
  static constexpr int64_t kAlignment = 16;
  const auto size = static_cast<int64_t>(bytes + kValuePadding);
  uint8_t* memory = nullptr;
  check(arrow::default_memory_pool()->Allocate(size, kAlignment, &memory));
  return {reinterpret_cast<char*>(memory), [size](char* freed) {
            arrow::default_memory_pool()->Free(reinterpret_cast<uint8_t*>(freed), size, kAlignment);
          }};
}

ValueSpace::ValueSpace(ShreddedColumn& column, int64_t entries, int64_t string_bytes) {
  if (entries > kMaxShreddedSize || string_bytes > kMaxShreddedSize) {
    fail(ErrorKind::Invalid, "neighbouring rows hold more than 1 GiB in one column");
  }
  const int64_t offset_bytes = column.width == 0 ? 4 * (entries + 1) : 0;
  auto memory = allocate_values(offset_bytes + entries * column.width + string_bytes);
  if (column.width == 0) offsets = reinterpret_cast<int32_t*>(memory.get());
  values = memory.get() + offset_bytes;
  column.offsets = offsets;
  column.values = values;
  column.values_owner = std::move(memory);
}

}  // namespace serac
