#pragma once

#include <span>
#include <string>

#include "storage/file_io.h"

namespace serac {

/// As FileIO::remove_quietly(), but a remote store gets batches, and is left alone once it fails.
void clean_up(FileIO& io, std::span<const std::string> locations) noexcept;

}  // namespace serac
