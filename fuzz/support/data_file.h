#pragma once

#include <string_view>

#include "spec/data_file.h"

namespace serac::fuzz {

/// Reads a file by the schema that it declares: whole, and then some rows under filters.
void read_data_file(std::string_view bytes, FileFormat format);

}  // namespace serac::fuzz
