#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stop_token>
#include <string_view>
#include <vector>

#include "spec/data_file.h"
#include "storage/context.h"

namespace serac {

/// file_path and pos.
std::vector<Field> position_delete_fields();

using PositionsVisitor =
    std::function<void(std::string_view data_file, std::span<const int64_t> positions)>;

/// Visits all that a position delete file or a deletion vector deletes, in the file's order and in
/// pieces of bounded size. A data file may come up more than once.
void read_position_deletes(const Context& context, const DataFile& delete_file,
                           const PositionsVisitor& visit, const std::stop_token& stop = {});

}  // namespace serac
