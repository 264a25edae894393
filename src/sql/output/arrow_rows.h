#pragma once

#include <memory>

#include "serac/rows.h"
#include "sql/engine.h"

namespace serac::sql {

/// The cursor's rows as an Arrow stream, which fails once the cursor is gone. With no cursor, the
/// stream has no columns and no rows.
Rows arrow_rows(duckdb::ClientContext& context, const std::shared_ptr<Cursor>& cursor);

}  // namespace serac::sql
