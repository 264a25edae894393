#pragma once

#include <memory>

#include "commit/change.h"
#include "spec/data_file.h"

namespace serac {

/// A snapshot on the main branch that adds data files or delete files, written for `table`.
std::unique_ptr<Change> add_files(const TableState& table, std::vector<DataFile> files);

}  // namespace serac
