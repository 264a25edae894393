#pragma once

#include "datafile/decoded/decoded_file.h"
#include "datafile/parquet_read/projection.h"

namespace serac {

/// The compact array of some rows of the decoder's window. It shares no memory with the decoder.
ArrayDataPtr assemble(const parquet_read::Projection& projection, size_t column,
                      PartDecoder& decoder, RowSelection rows);

}  // namespace serac
