#include "scan/key_table.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include <algorithm>
#include <atomic>
#include <string>
#include <utility>

namespace serac {
namespace {

/// Turns rows into bytes, of which none is a prefix of another's.
class KeyEncoder {
 public:
  explicit KeyEncoder(std::span<const ArrayDataPtr> arrays) {
    for (const ArrayDataPtr& array : arrays) {
      const arrow::Type::type id = array->type->id();
      if (id == arrow::Type::NA) continue;
      Column& column = columns_.emplace_back();
      column.validity = array->GetValues<uint8_t>(0);
      column.has_length =
          array->dictionary || id == arrow::Type::STRING_VIEW || id == arrow::Type::BINARY_VIEW;
      if (id == arrow::Type::BOOL) {
        column.booleans = array->GetValues<uint8_t>(1);
      } else {
        column.values.emplace(*array);
      }
    }
  }

  void append(size_t row, std::string& out) const {
    for (const Column& column : columns_) {
      if (column.validity != nullptr && !arrow::bit_util::GetBit(column.validity, row)) {
        out += 'n';
      } else if (!column.values) {
        out += arrow::bit_util::GetBit(column.booleans, row) ? 't' : 'f';
      } else {
        const std::string_view value = (*column.values)[row];
        out += 'v';
        if (column.has_length) append_little_endian(out, static_cast<uint32_t>(value.size()));
        out += value;
      }
    }
  }

 private:
  struct Column {
    const uint8_t* validity = nullptr;
    const uint8_t* booleans = nullptr;
    std::optional<SlotBytes> values;
    bool has_length = false;
  };
  std::vector<Column> columns_;
};

/// 0 unless the key is one column of 4 or 8 bytes.
size_t integer_width(std::span<const ArrayDataPtr> columns) {
  if (columns.size() > 1 || columns[0]->dictionary) return 0;
  const int width = columns[0]->type->byte_width();
  return width == 4 || width == 8 ? width : 0;
}

bool is_null_at(const uint8_t* validity, size_t row) {
  return validity != nullptr && !arrow::bit_util::GetBit(validity, row);
}

}  // namespace

void KeyTable::add(std::span<const ArrayDataPtr> columns, int64_t sequence_number) {
  const arrow::ArrayData& first = *columns[0];
  if (const size_t width = integer_width(columns)) {
    const auto* validity = first.GetValues<uint8_t>(0);
    const auto* narrow = first.GetValues<int32_t>(1);
    const auto* wide = first.GetValues<int64_t>(1);
    for (int64_t row = 0; row < first.length; ++row) {
      if (is_null_at(validity, row)) {
        null_deleted_at_ = std::max(null_deleted_at_.value_or(0), sequence_number);
      } else {
        unsealed_.push_back({width == 4 ? narrow[row] : wide[row], sequence_number});
      }
    }
    return;
  }
  const KeyEncoder encoder(columns);
  std::string key;
  for (int64_t row = 0; row < first.length; ++row) {
    key.clear();
    encoder.append(row, key);
    others_.put(key, sequence_number);
  }
}

void KeyTable::seal() {
  static std::atomic<uint64_t> sealed = 0;
  serial_number_ = ++sealed;
  integers_ = IntegerMap(std::exchange(unsealed_, {}));
}

void KeyTable::clear_deleted(std::span<const ArrayDataPtr> columns, int64_t sequence_number,
                             std::span<uint8_t> flags) const {
  if (const size_t width = integer_width(columns)) {
    const auto* validity = columns[0]->GetValues<uint8_t>(0);
    for (const KeyHit& hit : integers_.find(columns[0]->GetValues<char>(1), width, flags.size())) {
      if (hit.number > sequence_number && !is_null_at(validity, hit.row)) flags[hit.row] = 0;
    }
    if (validity == nullptr || null_deleted_at_ <= sequence_number) return;
    for (size_t row = 0; row < flags.size(); ++row) {
      if (is_null_at(validity, row)) flags[row] = 0;
    }
    return;
  }
  const KeyEncoder encoder(columns);
  EncodedKeys keys;
  std::vector<size_t> rows;
  for (size_t row = 0; row < flags.size(); ++row) {
    if (flags[row] == 0) continue;
    encoder.append(row, keys.bytes);
    keys.end_key();
    rows.push_back(row);
  }
  for (const KeyHit& hit : others_.find(keys)) {
    if (hit.number > sequence_number) flags[rows[hit.row]] = 0;
  }
}

size_t KeyTable::memory_bytes() const {
  return unsealed_.capacity() * sizeof(IntegerMap::Entry) + integers_.memory_bytes() +
         others_.memory_bytes();
}

}  // namespace serac
