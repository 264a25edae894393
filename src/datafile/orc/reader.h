#pragma once

#include "datafile/decoded/decoded_file.h"

namespace orc {
class Reader;
}

namespace serac {

/// Reads the footer of the file, which must outlive the result. Its parts are its stripes.
std::unique_ptr<DecodedFile> open_orc(const InputFile& file);

/// Checks them against the footer's count of rows.
std::vector<FilePart> stripes_of(const orc::Reader& reader);

}  // namespace serac
