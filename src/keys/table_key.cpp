#include "keys/table_key.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <bit>
#include <random>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "base/lexer.h"
#include "base/text.h"
#include "datafile/arrow_status.h"
#include "keys/key_columns.h"
#include "keys/sip_hash.h"
#include "spec/value_text.h"
#include "write/shred.h"

namespace serac {
namespace {

constexpr size_t kMostListed = 32;

/// Not from the runtime's source of chance, since no result depends on it.
const std::array<uint64_t, 2>& digest_secret() {
  static const std::array<uint64_t, 2> secret = [] {
    std::random_device device;
    std::uniform_int_distribution<uint64_t> any;
    return std::array{any(device), any(device)};
  }();
  return secret;
}

bool is_integer(const StoredColumn& stored) {
  return stored.storage == StorageType::Int32 || stored.storage == StorageType::Int64;
}

int64_t integer_at(const ShreddedColumn& column, int32_t row) {
  return column.width == 4 ? column.values_as<int32_t>()[row] : column.values_as<int64_t>()[row];
}

std::vector<int64_t> orders_of(const ShreddedColumn& column, const StoredColumn& stored) {
  std::vector<int64_t> orders(column.rows, kNoOrder);
  for (int32_t row = 0; row < column.rows; ++row) {
    if (!column.is_present(row)) continue;
    if (is_integer(stored)) {
      orders[row] = integer_at(column, row);
      continue;
    }
    const double real =
        column.width == 4 ? column.values_as<float>()[row] : column.values_as<double>()[row];
    const auto bits = std::bit_cast<int64_t>(real + 0.0);
    orders[row] = bits < 0 ? bits ^ INT64_MAX : bits;
  }
  return orders;
}

void check_can_order(const Schema& schema, int32_t field_id) {
  const std::vector<const Field*> path = path_to_field(schema.fields, field_id);
  const Type& type = path.back()->type;
  const bool is_in_structs = std::all_of(path.begin(), path.end() - 1, [](const Field* field) {
    return field->type.id == TypeId::Struct;
  });
  if (is_in_structs && !is_nested(type.id) && !is_unordered(type.id) &&
      type.id != TypeId::Unknown && (is_floating(type.id) || is_integer(stored_as(type)))) {
    return;
  }
  fail(ErrorKind::Invalid,
       "column '{}' of type {} cannot order changes: that takes a date, a time or a number of up "
       "to 18 digits, outside lists and maps",
       full_name(path), type.to_string());
}

}  // namespace

std::optional<size_t> BatchKeys::null_part(int32_t row) const {
  for (size_t part = 0; part < parts.columns.size(); ++part) {
    if (!parts.columns[part].is_present(row)) return part;
  }
  return std::nullopt;
}

TableKey::TableKey(const Schema& schema, std::span<const int32_t> field_ids,
                   std::optional<int32_t> order_id) {
  std::vector<int32_t> all(field_ids.begin(), field_ids.end());
  for (const int32_t id : all) check_is_key(schema, id);
  if (order_id) {
    check_can_order(schema, *order_id);
    all.push_back(*order_id);
  }
  columns_ = columns_holding(schema, all);
  for (const Field& column : columns_) {
    const auto is_alike = [&](const Field& other) {
      return equals_ignoring_case(other.name, column.name);
    };
    if (std::ranges::count_if(schema.fields, is_alike) > 1) exact_names_.push_back(column.name);
  }
  const std::vector<StoredColumn> stored = stored_columns(columns_);
  const auto part_for = [&](int32_t id) {
    const auto found = std::ranges::find(stored, id, &StoredColumn::field_id);
    return Part{static_cast<size_t>(found - stored.begin()), *found,
                full_name(path_to_field(columns_, id))};
  };
  for (const int32_t id : field_ids) {
    if (!std::ranges::contains(this->field_ids(), id)) parts_.push_back(part_for(id));
  }
  if (order_id) order_ = part_for(*order_id);
}

std::vector<int32_t> TableKey::field_ids() const {
  std::vector<int32_t> ids;
  for (const Part& part : parts_) ids.push_back(part.stored.field_id);
  return ids;
}

bool TableKey::is_one_integer() const { return parts_.size() == 1 && is_integer(parts_[0].stored); }

bool TableKey::operator==(const TableKey& other) const {
  const auto same = [](const Part& a, const Part& b) {
    return a.stored.field_id == b.stored.field_id && a.stored.type == b.stored.type;
  };
  return std::ranges::equal(parts_, other.parts_, same) && is_ordered() == other.is_ordered() &&
         (!order_ || same(*order_, *other.order_));
}

BatchKeys TableKey::read(const arrow::RecordBatch& batch, ThreadPool& pool) const {
  for (const std::string& name : exact_names_) {
    if (batch.schema()->GetFieldIndex(name) >= 0) continue;
    fail(ErrorKind::Invalid, "column '{}' holds the key, but was not given in that letter case",
         name);
  }
  std::vector<int> wanted;
  for (const Field& column : columns_) wanted.push_back(place_of_column(*batch.schema(), column));
  const auto count = static_cast<int32_t>(batch.num_rows());
  const ShreddedRows rows = shred(columns_, *unwrap(batch.SelectColumns(wanted)), 0, count, pool);
  BatchKeys keys;
  for (const Part& part : parts_) keys.parts.columns.push_back(rows.columns[part.place]);
  if (order_) keys.orders = orders_of(rows.columns[order_->place], order_->stored);
  keys.digests.resize(count);
  const std::array<uint64_t, 2> secret = digest_secret();
  if (is_one_integer()) {
    const ShreddedColumn& column = keys.parts.columns[0];
    for (int32_t row = 0; row < count; ++row) {
      keys.digests[row].hash = scramble(integer_at(column, row) ^ secret[0]);
    }
    return keys;
  }
  std::string bytes;
  for (int32_t row = 0; row < count; ++row) {
    if (keys.null_part(row)) continue;
    bytes.clear();
    for (const ShreddedColumn& column : keys.parts.columns) {
      const std::string_view value = column.value(row);
      if (column.width == 0) append_little_endian(bytes, static_cast<uint32_t>(value.size()));
      bytes += value;
    }
    const auto [hash, rest] = sip_hash_128(secret, bytes);
    keys.digests[row] = {hash, rest};
  }
  return keys;
}

std::string TableKey::describe(const BatchKeys& keys, int32_t row) const {
  std::vector<std::string> values;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const StoredColumn& stored = parts_[i].stored;
    const Value value = from_stored(stored, keys.parts.columns[i].value(row));
    values.push_back(parts_[i].name + " = " + format_value(stored.type, value));
  }
  return '(' + join(values, ", ") + ')';
}

void KeyRange::Values::add(Value value) {
  if (is_null(lowest) || compare(value, lowest) < 0) lowest = value;
  if (compare(value, highest) > 0) highest = value;
  if (listed.size() <= kMostListed && !std::ranges::contains(listed, value)) {
    listed.push_back(std::move(value));
  }
}

void KeyRange::add(const BatchKeys& keys) {
  for (size_t part = 0; part < parts_.size(); ++part) {
    const StoredColumn& stored = key_.parts_[part].stored;
    const ShreddedColumn& column = keys.parts.columns[part];
    Values& values = parts_[part];
    // Once the list is given up, only the rows that hold the extremes need to become values.
    std::optional<std::pair<int32_t, int32_t>> extremes;
    const bool by_number = is_integer(stored);
    const auto is_below = [&](int32_t a, int32_t b) {
      return by_number ? integer_at(column, a) < integer_at(column, b)
                       : column.value(a) < column.value(b);
    };
    const bool compares_directly = by_number || stored.type.id != TypeId::Decimal;
    for (int32_t row = 0; row < column.rows; ++row) {
      if (!column.is_present(row)) continue;
      if (values.listed.size() <= kMostListed || !compares_directly) {
        values.add(from_stored(stored, column.value(row)));
      } else if (!extremes) {
        extremes.emplace(row, row);
      } else if (is_below(row, extremes->first)) {
        extremes->first = row;
      } else if (is_below(extremes->second, row)) {
        extremes->second = row;
      }
    }
    if (!extremes) continue;
    values.add(from_stored(stored, column.value(extremes->first)));
    values.add(from_stored(stored, column.value(extremes->second)));
  }
}

Expr KeyRange::filter() const {
  std::vector<Expr> conditions;
  for (size_t part = 0; part < parts_.size(); ++part) {
    const StoredColumn& stored = key_.parts_[part].stored;
    const auto require = [&](Op op, std::vector<Value> values) {
      conditions.push_back(predicate(op, stored.field_id, stored.type, std::move(values)));
    };
    if (parts_[part].listed.size() <= kMostListed) {
      require(Op::In, parts_[part].listed);
    } else {
      require(Op::GreaterEqual, {parts_[part].lowest});
      require(Op::LessEqual, {parts_[part].highest});
    }
  }
  return conjunction(std::move(conditions));
}

std::vector<int32_t> field_ids_named(const Schema& schema, std::span<const std::string> names) {
  std::vector<int32_t> ids;
  for (const std::string& name : names) {
    const Field* column = find_field_named(schema.fields, name);
    Tokens tokens(column != nullptr ? std::string_view() : name);
    ids.push_back(column != nullptr ? column->id : resolve_column(schema, tokens.dotted_name()).id);
    tokens.expect_end();
  }
  return ids;
}

}  // namespace serac
