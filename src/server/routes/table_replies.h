#pragma once

#include "server/routes/route.h"

namespace serac::server {

/// Throws the protocol's Refusal if there is none.
TableState require_table(Exchange& exchange, const TableId& id);

/// Its metadata and location, with an ETag. The text is kept until the table changes.
Reply table_reply(const TableState& table, bool only_ref_snapshots = false);

/// Refuses a table or view whose folders are not for the user to choose.
void require_folders(const Exchange& exchange, const Namespace& space, std::string_view location,
                     const Properties& properties);
/// The same for the folders that properties name.
void require_folders(const Exchange& exchange, const Namespace& space,
                     const Properties& properties);

}  // namespace serac::server
