#pragma once

#include <span>

#include "datafile/parquet_read/conversion.h"
#include "datafile/parquet_read/footer.h"

namespace serac::parquet_read {

/// False only if the chunk's bloom filter shows that it has none of the values. Adds the
/// bytes that it fetches to `fetched`.
bool bloom_filter_admits(const ParquetFile& file, const ColumnChunk& chunk,
                         const Conversion& conversion, std::span<const Value> values,
                         int64_t& fetched);

}  // namespace serac::parquet_read
