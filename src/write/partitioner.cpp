#include "write/partitioner.h"

#include <cmath>
#include <limits>
#include <utility>

#include "datafile/parquet_write/value_numbering.h"
#include "write/gather.h"

namespace serac {
namespace {

/// A number for each row, below `count`. Rows have the same number if they belong together.
struct Groups {
  std::vector<uint32_t> of_row{};
  size_t count = 1;
};

/// NULL is group 0.
template <typename Key, typename KeyAt>
Groups group_by(const ShreddedColumn& column, KeyAt key_at) {
  ValueNumbering<Key> numbering;
  Groups groups{std::vector<uint32_t>(column.rows)};
  for (int32_t row = 0; row < column.rows; ++row) {
    if (column.is_present(row)) groups.of_row[row] = numbering.number(key_at(row)) + 1;
  }
  groups.count = numbering.keys().size() + 1;
  return groups;
}

template <typename Float>
WordKey key_of_float(Float value) {
  return {std::isnan(value) ? ~uint64_t{0} : std::bit_cast<uint64_t>(double{value})};
}

Groups group_equal_values(StorageType storage, const ShreddedColumn& column) {
  const auto by_word = [&]<typename T>(const T* values) {
    return group_by<WordKey>(column, [values](int32_t row) {
      if constexpr (std::is_floating_point_v<T>) {
        return key_of_float(values[row]);
      } else {
        return WordKey{values[row]};
      }
    });
  };
  switch (storage) {
    case StorageType::Boolean: return by_word(column.values_as<uint8_t>());
    case StorageType::Int32: return by_word(column.values_as<uint32_t>());
    case StorageType::Int64: return by_word(column.values_as<uint64_t>());
    case StorageType::Float: return by_word(column.values_as<float>());
    case StorageType::Double: return by_word(column.values_as<double>());
    default:
      return group_by<BytesKey>(column, [&](int32_t row) { return BytesKey(column.value(row)); });
  }
}

Groups intersect(Groups outer, Groups inner) {
  if (outer.of_row.empty()) return inner;
  ValueNumbering<WordKey> numbering;
  for (size_t row = 0; row < outer.of_row.size(); ++row) {
    outer.of_row[row] = numbering.number({outer.of_row[row] * inner.count + inner.of_row[row]});
  }
  outer.count = numbering.keys().size();
  return outer;
}

/// Fills `order` with the rows, group by group, and returns each group's part that is not empty.
std::vector<std::span<const RowRef>> list_groups(const Groups& groups, std::vector<RowRef>& order) {
  std::vector<size_t> next(groups.count);
  for (const uint32_t group : groups.of_row) ++next[group];
  order.resize(groups.of_row.size());
  std::vector<std::span<const RowRef>> lists;
  size_t start = 0;
  for (size_t& place : next) {
    if (place > 0) lists.emplace_back(&order[start], place);
    start += std::exchange(place, start);
  }
  for (int32_t row = 0; row < std::ssize(order); ++row) order[next[groups.of_row[row]]++].row = row;
  return lists;
}

}  // namespace

Partitioner::Partitioner(const PartitionSpec& spec, const Schema& schema,
                         std::span<const StoredColumn> columns) {
  for (const PartitionField& field : spec.fields) {
    auto& transform = fields_.emplace_back();
    if (is_always_null(field.transform, field.source_id, schema)) continue;
    transform.emplace(field.transform, field.source_id, columns, "partition");
  }
}

std::vector<PartitionRows> Partitioner::split(const ShreddedRows& rows, ThreadPool& pool) const {
  std::vector<ShreddedColumn> values(fields_.size());
  Groups groups;
  for (size_t field = 0; field < fields_.size(); ++field) {
    if (!fields_[field]) continue;
    fields_[field]->check_results_fit(rows);
    values[field] = fields_[field]->apply(rows);
    groups = intersect(std::move(groups),
                       group_equal_values(fields_[field]->result().storage, values[field]));
  }
  const auto partition_of = [&](int32_t row) {
    Partition partition(fields_.size());
    for (size_t field = 0; field < fields_.size(); ++field) {
      if (!fields_[field] || !values[field].is_present(row)) continue;
      partition[field] = from_stored(fields_[field]->result(), values[field].value(row));
      if (is_nan(partition[field])) partition[field] = std::numeric_limits<double>::quiet_NaN();
    }
    return partition;
  };

  std::vector<RowRef> order;
  const std::vector<std::span<const RowRef>> lists = list_groups(groups, order);
  if (lists.size() <= 1) return {PartitionRows{partition_of(0), rows}};
  std::vector<ShreddedRows> gathered = gather({&rows, 1}, lists, rows.columns.size(), pool);
  std::vector<PartitionRows> parts;
  for (size_t part = 0; part < lists.size(); ++part) {
    parts.push_back({partition_of(lists[part].front().row), std::move(gathered[part])});
  }
  return parts;
}

}  // namespace serac
