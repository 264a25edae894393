#pragma once

#include "datafile/data_file_reader.h"
#include "datafile/decoded/decoded_file.h"

namespace serac {

/// The file must outlive the result.
using OpenDecodedFile = std::unique_ptr<DecodedFile> (*)(const InputFile& file);

std::unique_ptr<DataFileReader> open_decoded(const Context& context, const DataFile& file,
                                             FileRequest request, OpenDecodedFile open);

}  // namespace serac
