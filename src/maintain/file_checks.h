#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "catalog/table_state.h"
#include "spec/data_file.h"

namespace serac {

/// Says how a file differs from its manifest entry, which has all its metrics. `schema` is that of
/// a snapshot that holds it. Unless `is_deep`, it reads only the footer. Throws where the file
/// cannot be read.
std::vector<std::string> check_file(const TableState& table, const Schema& schema,
                                    const DataFile& file, bool is_deep,
                                    const std::stop_token& stop);

}  // namespace serac
