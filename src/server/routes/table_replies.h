#pragma once

#include "server/routes/route.h"

namespace serac::server {

/// Throws the protocol's Refusal if there is none.
TableState require_table(Exchange& exchange, const TableId& id);

/// Its metadata and location, with an ETag. The text is kept until the table changes.
Reply table_reply(const TableState& table, bool only_ref_snapshots = false);

}  // namespace serac::server
