#pragma once

#include <span>

#include "spec/data_file.h"
#include "spec/table_metadata.h"

namespace serac {

/// The summary of a snapshot that adds and removes these files. `parent` may be null.
Properties summarize_snapshot(std::span<const DataFile* const> added,
                              std::span<const DataFile> removed, const Snapshot* parent);

}  // namespace serac
