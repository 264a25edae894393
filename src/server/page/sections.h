#pragma once

#include "serac/health.h"
#include "server/page/html.h"
#include "spec/table_metadata.h"

namespace serac::server {

/// The newest snapshots, and all older ones that have a ref or a fork, in lanes.
Html snapshot_graph(const TableMetadata& metadata);

/// The totals, findings and charts of `serac inspect`.
Html health_sections(const Health& health);

/// "512 B", "1.5 MiB"
std::string bytes_text(int64_t bytes);
/// "1,200"
std::string number_text(int64_t number);

}  // namespace serac::server
