#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "serac/maintenance.h"
#include "spec/table_metadata.h"

namespace serac {

struct Expired {
  std::vector<std::string> refs{};
  std::set<int64_t> snapshots{};
};

/// What the specification's retention policy lets go. As in Java, a snapshot that no ref descends
/// from, such as a staged one, stays until it is older than the table's limit.
Expired apply_retention(const TableMetadata& metadata, const ExpiryOptions& options,
                        int64_t now_ms);

}  // namespace serac
