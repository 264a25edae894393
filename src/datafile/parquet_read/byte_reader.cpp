#include "datafile/parquet_read/byte_reader.h"

#include "serac/error.h"

namespace serac::parquet_read {

void corrupt(std::string_view problem) { throw Error(ErrorKind::Corrupt, std::string(problem)); }

}  // namespace serac::parquet_read
