#include "support/data_file.h"
#include "targets.h"

namespace serac::fuzz {

void parquet_file(std::string_view input) { read_data_file(input, FileFormat::Parquet); }

}  // namespace serac::fuzz
