#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>

#include "sql/modify/destination.h"

namespace serac {
class TableWriter;
}

namespace serac::sql {

/// What an INSERT has written, to be appended or to replace other rows.
Written new_rows(const Destination& destination, const std::optional<Overwrite>& overwrite,
                 std::shared_ptr<TableWriter> writer, int64_t rows, std::stop_token stop);

}  // namespace serac::sql
