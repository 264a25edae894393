#pragma once

#include "catalog/rest/rest_session.h"
#include "storage/storage.h"

namespace serac::rest {

/// How to reach a table's files, by what the catalog said as it loaded or created the table: its
/// settings, the credentials that it lends and how to renew them, or its signer.
StorageAccess table_access(const std::shared_ptr<const Session>& session, const TableId& id,
                           const Json& loaded);

/// All of `loaded` that the above depends on.
std::string access_fingerprint(const Json& loaded);

}  // namespace serac::rest
