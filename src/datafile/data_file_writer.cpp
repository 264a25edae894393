#include "datafile/data_file_writer.h"

#include <cmath>
#include <functional>
#include <tuple>
#include <type_traits>
#include "spec/schema.h"

namespace serac {
namespace {

/// `load` gives an entry's key, which is ordered by `less`.
template <typename Load, typename Less = std::less<>>
ValueSummary summarize_by(const StoredColumn& column, const ShreddedColumn& rows, Load load,
                          Less less = {}) {
  using Key = decltype(load(0));
  const int32_t begin = rows.first_entry(0);
  const int32_t end = rows.first_entry(rows.rows);
  ValueSummary summary{.entries = end - begin};
  int32_t least = -1;
  int32_t greatest = -1;
  Key low{};
  Key high{};
  for (int32_t entry = begin; entry < end; ++entry) {
    if (!rows.is_present(entry)) {
      ++summary.nulls;
      continue;
    }
    const Key key = load(entry);
    if constexpr (std::is_floating_point_v<Key>) {
      if (std::isnan(key)) {
        ++summary.nans;
        continue;
      }
    }
    if (least < 0 || less(key, low)) std::tie(least, low) = std::pair(entry, key);
    if (greatest < 0 || less(high, key)) std::tie(greatest, high) = std::pair(entry, key);
  }
  if (least >= 0) {
    summary.min = from_stored(column, rows.value(least));
    summary.max = from_stored(column, rows.value(greatest));
  }
  return summary;
}

ValueSummary summarize_unordered(const StoredColumn& column, const ShreddedColumn& rows) {
  const int32_t begin = rows.first_entry(0);
  const int32_t end = rows.first_entry(rows.rows);
  ValueSummary summary{.entries = end - begin};
  for (int32_t entry = begin; entry < end; ++entry) summary.nulls += rows.is_present(entry) ? 0 : 1;
  if (is_spatial(column.type.id)) summary.add_shapes(rows, begin, end);
  return summary;
}

ValueSummary summarize(const StoredColumn& column, const ShreddedColumn& rows) {
  if (is_unordered(column.type.id)) return summarize_unordered(column, rows);
  const auto numbers = [&]<typename T>(const T* values) {
    return summarize_by(
        column, rows, [=](int32_t entry) { return values[entry]; },
        [](T a, T b) {
          if constexpr (std::is_floating_point_v<T>) {
            if (a == b) return std::signbit(a) && !std::signbit(b);
          }
          return a < b;
        });
  };
  switch (column.storage) {
    case StorageType::Boolean: return numbers(rows.values_as<uint8_t>());
    case StorageType::Int32: return numbers(rows.values_as<int32_t>());
    case StorageType::Int64: return numbers(rows.values_as<int64_t>());
    case StorageType::Float: return numbers(rows.values_as<float>());
    case StorageType::Double: return numbers(rows.values_as<double>());
    default:
      if (column.type.id == TypeId::Decimal) {
        return summarize_by(column, rows,
                            [&](int32_t entry) { return decimal_from_bytes(rows.value(entry)); });
      }
      return summarize_by(column, rows, [&](int32_t entry) { return rows.value(entry); });
  }
}

}  // namespace

int64_t EncodedRowGroup::bytes() const {
  int64_t total = std::ssize(body);
  for (const EncodedChunk& chunk : chunks) {
    total += chunk.layout.compressed_bytes + chunk.layout.bloom_filter_bytes;
  }
  return total;
}

void FileContents::add(const EncodedRowGroup& group) {
  rows += group.rows;
  columns.resize(group.chunks.size());
  for (size_t column = 0; column < columns.size(); ++column) {
    columns[column].summary.add(group.chunks[column].layout.summary);
  }
}

EncodedRowGroup summarize_rows(std::span<const StoredColumn> columns,
                               std::span<const ShreddedRows> pieces) {
  EncodedRowGroup group{.chunks = std::vector<EncodedChunk>(columns.size())};
  for (const ShreddedRows& piece : pieces) {
    group.rows += piece.rows();
    for (size_t column = 0; column < columns.size(); ++column) {
      group.chunks[column].layout.summary.add(summarize(columns[column], piece.columns[column]));
    }
  }
  return group;
}

}  // namespace serac
