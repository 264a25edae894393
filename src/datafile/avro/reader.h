#pragma once

#include "datafile/decoded/decoded_file.h"

namespace serac {

/// Reads the header of the file, which must outlive the result, and those of its blocks.
std::unique_ptr<DecodedFile> open_avro(const InputFile& file);

}  // namespace serac
