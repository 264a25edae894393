#pragma once

#include "sql/engine.h"
#include "sql/syntax/statement.h"

// SHOW and DESCRIBE, with Spark's names for their columns.

namespace serac::sql {

Cursor show(Engine& engine, const ShowNamespaces& statement);
Cursor show(Engine& engine, const ShowTables& statement);
Cursor show(Engine& engine, const ShowViews& statement);
Cursor show(Engine& engine, const ShowMaterializedViews& statement);
Cursor show(Engine& engine, const ShowProperties& statement);
Cursor show(Engine& engine, const ShowCreateTable& statement);
Cursor show(Engine& engine, const DescribeTable& statement);
Cursor show(Engine& engine, const DescribeNamespace& statement);

}  // namespace serac::sql
