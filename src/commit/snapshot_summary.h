#pragma once

#include <span>

#include "spec/data_file.h"
#include "spec/table_metadata.h"

namespace serac {

/// The summary of a snapshot that adds these files to `parent`, which may be null.
Properties summarize_additions(std::span<const DataFile> files, const Snapshot* parent);

}  // namespace serac
