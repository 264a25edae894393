#pragma once

#include "datafile/compact_arrays.h"
#include "datafile/parquet_read/variant_layout.h"

namespace serac::parquet_read {

/// Variants from a compact array of the layout's columns. Those that were not shredded keep their
/// bytes, unchecked.
ArrayDataPtr unshred_variants(const VariantLayout& layout, const ArrayDataPtr& columns);

}  // namespace serac::parquet_read
