#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "datafile/parquet_write/shredded_column.h"
#include "datafile/parquet_write/stored_column.h"
#include "datafile/parquet_write/value_summary.h"
#include "datafile/parquet_write/write_options.h"

// What lets a reader skip a column chunk or its pages. Parquet's bounds cannot tell of a NaN, which
// engines order above all numbers, so a chunk that holds one gets none.

namespace serac {

/// Writes a chunk's Statistics as the given Thrift field.
void write_chunk_statistics(const StoredColumn& column, const ValueSummary& summary, int thrift_id,
                            ThriftWriter& out);

/// Empty where the chunk can have none.
std::string encode_column_index(const StoredColumn& column, std::span<const ValueSummary> pages);

/// A split-block filter, with its header.
std::string encode_bloom_filter(std::span<const ShreddedColumn> rows, int64_t most_distinct,
                                const BloomFilterOptions& options);

}  // namespace serac
