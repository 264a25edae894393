#pragma once

#include "base/json.h"
#include "catalog/catalog_backend.h"

// Java and PyIceberg check metadata as they load it, so one commit that they would refuse could
// lock every engine out of a table.

namespace serac::server {

/// As update_from_json(), but it refuses what they could not load.
TableUpdate checked_update(const Json& json, int64_t now_ms);

/// The checks that need the table too. A null base is a new one.
void check_fits(const TableCommit& commit, const TableMetadata* base);

}  // namespace serac::server
