#pragma once

#include <string>
#include <vector>

#include "spec/data_file.h"

namespace serac::test {

/// Writes the blob after Puffin's magic bytes, but no footer: readers go by the manifest.
DataFile write_deletion_vector(const std::string& path, const std::string& data_file,
                               const std::vector<int64_t>& positions);

}  // namespace serac::test
