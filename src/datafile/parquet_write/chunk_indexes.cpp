#include "datafile/parquet_write/chunk_indexes.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <parquet/bloom_filter.h>
#include <parquet/xxhasher.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "datafile/arrow_status.h"
#include "datafile/parquet_write/thrift_writer.h"
#include "spec/schema.h"

namespace serac {
namespace {

constexpr size_t kBoundLength = 64;

enum class BoundaryOrder : uint8_t { Unordered, Ascending, Descending };

struct Bounds {
  Value min;
  Value max;
};

/// Long values are shortened, and a zero gets the sign that Parquet asks for.
Bounds parquet_bounds(const StoredColumn& column, const ValueSummary& summary) {
  if (column.storage == StorageType::Bytes) {
    const bool is_text = column.type.id == TypeId::String;
    const auto& min = std::get<std::string>(summary.min);
    const auto& max = std::get<std::string>(summary.max);
    return {std::string(shorten_lower_bound(min, kBoundLength, is_text)),
            shorten_upper_bound(max, kBoundLength, is_text).value_or(max)};
  }
  const Value zero = 0.0;
  return {summary.min == zero ? Value(-0.0) : summary.min,
          summary.max == zero ? zero : summary.max};
}

BoundaryOrder order_of(std::span<const Bounds> pages) {
  bool rises = false;
  bool falls = false;
  const Bounds* previous = nullptr;
  for (const Bounds& page : pages) {
    if (is_null(page.min)) continue;
    if (previous) {
      for (const auto order :
           {compare_total(page.min, previous->min), compare_total(page.max, previous->max)}) {
        rises |= order > 0;
        falls |= order < 0;
      }
    }
    previous = &page;
  }
  if (!falls) return BoundaryOrder::Ascending;
  return rises ? BoundaryOrder::Unordered : BoundaryOrder::Descending;
}

}  // namespace

void write_chunk_statistics(const StoredColumn& column, const ValueSummary& summary, int thrift_id,
                            ThriftWriter& out) {
  out.begin_struct(thrift_id).i64(3, summary.nulls);
  if (summary.nans == 0 && !is_null(summary.min)) {
    const Bounds bounds = parquet_bounds(column, summary);
    out.bytes(5, to_stored(column, bounds.max)).bytes(6, to_stored(column, bounds.min));
    out.boolean(7, compare_total(bounds.max, summary.max) == 0);
    out.boolean(8, compare_total(bounds.min, summary.min) == 0);
  }
  out.end();
}

std::string encode_column_index(const StoredColumn& column, std::span<const ValueSummary> pages) {
  // Pages without bounds would count as pages of NULLs.
  if (is_unordered(column.type.id)) return {};
  std::vector<Bounds> bounds;
  for (const ValueSummary& page : pages) {
    if (page.nans > 0) return {};
    bounds.push_back(is_null(page.min) ? Bounds{} : parquet_bounds(column, page));
  }
  using Kind = ThriftWriter::Kind;
  ThriftWriter out;
  out.begin_item().list(1, Kind::True, pages.size());
  for (const Bounds& page : bounds) out.boolean_item(is_null(page.min));
  for (const auto which : {&Bounds::min, &Bounds::max}) {
    out.list(which == &Bounds::min ? 2 : 3, Kind::Bytes, pages.size());
    for (const Bounds& page : bounds) {
      out.bytes_item(is_null(page.*which) ? "" : to_stored(column, page.*which));
    }
  }
  out.enumerator(4, order_of(bounds)).list(5, Kind::I64, pages.size());
  for (const ValueSummary& page : pages) out.integer_item(page.nulls);
  return out.end().take();
}

std::string encode_bloom_filter(std::span<const ShreddedColumn> rows, int64_t most_distinct,
                                const BloomFilterOptions& options) {
  const auto distinct = static_cast<double>(options.distinct_values.value_or(most_distinct));
  const double wanted = -distinct / std::log1p(-std::pow(options.false_positives, 1.0 / 8));
  const auto most = std::bit_floor(static_cast<uint32_t>(options.max_bytes));
  parquet::BlockSplitBloomFilter filter;
  filter.Init(std::bit_ceil(static_cast<uint32_t>(std::min<double>(wanted, most))));

  const parquet::XxHasher hasher;
  for (const ShreddedColumn& part : rows) {
    for (int32_t entry = part.first_entry(0); entry < part.first_entry(part.rows); ++entry) {
      if (part.is_present(entry)) filter.InsertHash(hasher.Hash(part.value(entry)));
    }
  }
  const auto out = unwrap(arrow::io::BufferOutputStream::Create());
  filter.WriteTo(out.get());
  return unwrap(out->Finish())->ToString();
}

}  // namespace serac
