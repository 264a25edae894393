#pragma once

#include "datafile/data_file_reader.h"

namespace serac::parquet_read {

/// Its parts are row groups or, where those are large and have offset indexes, runs of their pages.
std::unique_ptr<DataFileReader> open(const Context& context, const DataFile& file,
                                     FileRequest request);

}  // namespace serac::parquet_read
