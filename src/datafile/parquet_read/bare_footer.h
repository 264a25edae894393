#pragma once

#include <memory>

#include "datafile/parquet_read/footer.h"

namespace serac::parquet_read {

/// Passes the cache by. Adds the bytes that it fetches to `fetched`.
std::shared_ptr<const Footer> read_footer(const InputFile& file, int64_t& fetched);

/// Whether the writer compared the field's values in their type's order.
bool bounds_are_sound(const Footer& footer, const StoredField& field, const Statistics& statistics);

}  // namespace serac::parquet_read
