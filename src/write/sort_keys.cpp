#include "write/sort_keys.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/bytes.h"

namespace serac {
namespace {

template <typename Word>
char* put_number(std::string_view value, bool is_float, char* out) {
  constexpr Word kSign = Word{1} << (8 * sizeof(Word) - 1);
  const auto bits = load_little_endian<Word>(value.data());
  const Word ordered = std::byteswap(is_float && (bits & kSign) ? ~bits : bits ^ kSign);
  std::memcpy(out, &ordered, sizeof ordered);
  return out + sizeof ordered;
}

/// A string ends in two zeros, and a zero inside it is followed by 0xff.
char* put_string(std::string_view value, char* out) {
  for (const char byte : value) {
    *out++ = byte;
    if (byte == 0) *out++ = '\xff';
  }
  return std::fill_n(out, 2, 0);
}

char* put_value(const StoredColumn& column, std::string_view value, char* out) {
  switch (column.storage) {
    case StorageType::Int32:
    case StorageType::Float:
      return put_number<uint32_t>(value, column.storage == StorageType::Float, out);
    case StorageType::Int64:
    case StorageType::Double:
      return put_number<uint64_t>(value, column.storage == StorageType::Double, out);
    case StorageType::Bytes: return put_string(value, out);
    default:
      std::ranges::copy(value, out);
      if (column.type.id == TypeId::Decimal) *out ^= '\x80';
      return out + value.size();
  }
}

}  // namespace

SortKeys::SortKeys(const SortOrder& order, const Schema& schema,
                   std::span<const StoredColumn> columns) {
  for (const SortField& field : order.fields) {
    if (is_always_null(field.transform, field.source_id, schema)) continue;
    fields_.push_back({ColumnTransform(field.transform, field.source_id, columns, "sort"),
                       field.descending, field.nulls_first});
  }
}

ShreddedColumn SortKeys::encode(const ShreddedRows& rows) const {
  ShreddedColumn keys{.rows = rows.rows()};
  std::vector<ShreddedColumn> values;
  int32_t fixed_width = 0;
  int64_t string_bytes = 0;
  for (const KeyField& field : fields_) {
    const ShreddedColumn& column = values.emplace_back(field.transform.apply(rows));
    fixed_width += column.width + (column.max_definition > 0 ? 1 : 0);
    if (column.width > 0) continue;
    const std::string_view all(column.values + column.offset(0),
                               column.values + column.offset(column.rows));
    string_bytes += std::ssize(all) + std::ranges::count(all, 0) + int64_t{2} * column.rows;
  }
  if (string_bytes == 0) keys.width = fixed_width;
  const ValueSpace space(keys, keys.rows,
                         string_bytes == 0 ? 0 : string_bytes + int64_t{fixed_width} * keys.rows);

  char* out = space.values;
  if (space.offsets) space.offsets[0] = 0;
  for (int32_t row = 0; row < keys.rows; ++row) {
    for (size_t index = 0; index < fields_.size(); ++index) {
      const KeyField& field = fields_[index];
      const ShreddedColumn& column = values[index];
      const bool present = column.is_present(row);
      if (column.max_definition > 0) *out++ = static_cast<char>(present == field.nulls_first);
      char* const start = out;
      out = present ? put_value(field.transform.result(), column.value(row), out)
                    : std::fill_n(out, column.width, 0);
      if (field.descending) std::transform(start, out, start, std::bit_not<char>());
    }
    if (space.offsets) space.offsets[row + 1] = static_cast<int32_t>(out - space.values);
  }
  return keys;
}

}  // namespace serac
