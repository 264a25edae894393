#pragma once

#include "sql/call/procedure.h"

namespace serac::sql {

/// Creates or replaces a temporary view of table_changes().
ResultRows call_create_changelog_view(Engine& engine, const Arguments& arguments);

}  // namespace serac::sql
