#include "modify/given_keys.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"
#include "datafile/arrow_status.h"
#include "modify/key_columns.h"
#include "spec/value_text.h"
#include "write/shred.h"

namespace serac {
namespace {

EncodedKeys encode(const ShreddedRows& keys) {
  EncodedKeys encoded;
  encoded.ends.reserve(keys.rows());
  for (int32_t row = 0; row < keys.rows(); ++row) {
    for (const ShreddedColumn& column : keys.columns) {
      const std::string_view value = column.value(row);
      if (column.width == 0)
        append_little_endian(encoded.bytes, static_cast<uint32_t>(value.size()));
      encoded.bytes += value;
    }
    encoded.end_key();
  }
  return encoded;
}

bool has_null(const ShreddedRows& keys, int32_t row) {
  return std::ranges::any_of(
      keys.columns, [row](const ShreddedColumn& column) { return !column.is_present(row); });
}

/// A list of few values, which buckets and bloom filters can use, or else their range.
Expr enclose(const StoredColumn& stored, std::span<const ShreddedRows> pieces, size_t column) {
  constexpr size_t kMostListed = 32;
  std::vector<Value> listed;
  Value lowest;
  Value highest;
  for (const ShreddedRows& piece : pieces) {
    for (int32_t row = 0; row < piece.rows(); ++row) {
      const Value value = from_stored(stored, piece.columns[column].value(row));
      if (is_null(lowest) || compare(value, lowest) < 0) lowest = value;
      if (compare(value, highest) > 0) highest = value;
      if (listed.size() <= kMostListed && !std::ranges::contains(listed, value)) {
        listed.push_back(value);
      }
    }
  }
  const auto test = [&](Op op, std::vector<Value> values) {
    return predicate(op, stored.field_id, stored.type, std::move(values));
  };
  if (listed.size() <= kMostListed) return test(Op::In, std::move(listed));
  return conjunction({test(Op::GreaterEqual, {lowest}), test(Op::LessEqual, {highest})});
}

}  // namespace

GivenKeys::GivenKeys(const Schema& schema, std::span<const int32_t> field_ids,
                     std::span<const std::shared_ptr<arrow::RecordBatch>> batches, ThreadPool& pool)
    : pool_(pool), columns_(columns_holding(schema, field_ids)) {
  const std::vector<StoredColumn> stored = stored_columns(columns_);
  for (size_t place = 0; place < stored.size(); ++place) {
    const int32_t id = stored[place].field_id;
    if (!std::ranges::contains(field_ids, id)) continue;
    parts_.emplace_back(place, stored[place], full_name(path_to_field(columns_, id)));
  }
  std::vector<ShreddedRows> pieces;
  pieces.reserve(batches.size());
  for (const auto& batch : batches) pieces.push_back(keys_of(*batch));

  std::vector<Expr> conditions;
  for (size_t i = 0; i < parts_.size(); ++i) {
    for (const ShreddedRows& piece : pieces) {
      for (int32_t row = 0; row < piece.rows(); ++row) {
        if (piece.columns[i].is_present(row)) continue;
        fail(ErrorKind::Invalid, "column '{}' is part of the key, but was given NULL",
             parts_[i].name);
      }
    }
    conditions.push_back(enclose(parts_[i].stored, pieces, i));
  }
  filter_ = conjunction(std::move(conditions));
  index(pieces);
  check_are_distinct(pieces);
}

bool GivenKeys::is_one_integer() const {
  const Storage storage = parts_[0].stored.storage;
  return parts_.size() == 1 && (storage == Storage::Int32 || storage == Storage::Int64);
}

ShreddedRows GivenKeys::keys_of(const arrow::RecordBatch& batch) const {
  std::vector<int> wanted;
  for (const Field& column : columns_) wanted.push_back(place_of_column(*batch.schema(), column));
  const ShreddedRows rows = shred(columns_, *unwrap(batch.SelectColumns(wanted)), 0,
                                  static_cast<int32_t>(batch.num_rows()), pool_);
  ShreddedRows keys;
  for (const Part& part : parts_) keys.columns.push_back(rows.columns[part.place]);
  return keys;
}

void GivenKeys::index(std::span<const ShreddedRows> pieces) {
  std::vector<IntegerMap::Entry> entries;
  int64_t number = 0;
  for (const ShreddedRows& piece : pieces) {
    if (is_one_integer()) {
      const ShreddedColumn& column = piece.columns[0];
      for (int32_t row = 0; row < piece.rows(); ++row) {
        entries.push_back({column.width == 4 ? column.values_as<int32_t>()[row]
                                             : column.values_as<int64_t>()[row],
                           number++});
      }
    } else {
      const EncodedKeys keys = encode(piece);
      for (int32_t row = 0; row < piece.rows(); ++row) others_.put(keys[row], number++);
    }
  }
  integers_ = IntegerMap(entries);
}

void GivenKeys::check_are_distinct(std::span<const ShreddedRows> pieces) const {
  int64_t number = 0;
  for (const ShreddedRows& piece : pieces) {
    for (const KeyHit& hit : find(piece)) {
      if (hit.number == number++) continue;
      std::vector<std::string> values;
      for (size_t i = 0; i < parts_.size(); ++i) {
        const StoredColumn& stored = parts_[i].stored;
        const Value value =
            from_stored(stored, piece.columns[i].value(static_cast<int32_t>(hit.row)));
        values.push_back(parts_[i].name + " = " + format_value(stored.type, value));
      }
      fail(ErrorKind::Invalid, "the key ({}) is given twice", join(values, ", "));
    }
  }
}

std::vector<KeyHit> GivenKeys::find(const ShreddedRows& keys) const {
  const ShreddedColumn& first = keys.columns[0];
  std::vector<KeyHit> hits = is_one_integer()
                                 ? integers_.find(first.values, first.width, first.rows)
                                 : others_.find(encode(keys));
  std::erase_if(hits,
                [&](const KeyHit& hit) { return has_null(keys, static_cast<int32_t>(hit.row)); });
  return hits;
}

std::vector<KeyHit> GivenKeys::find(const arrow::RecordBatch& batch) const {
  return find(keys_of(batch));
}

}  // namespace serac
