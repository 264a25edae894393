#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sql/syntax/script.h"

namespace serac::sql {

/// A table's dotted name, in at most the three parts that DuckDB's grammar allows.
using FitName = std::function<std::vector<std::string>(std::vector<std::string> parts)>;

/// Joins the parts of what SET gives a value, where DuckDB's parser takes only one name.
inline constexpr char kPathSeparator = '\x1f';

/// Respells what DuckDB's grammar lacks, and leaves all other text as it is:
///   `name`                 "name"
///   a.b.c.t                as `fit_name` gives it, where a table is expected
///   t VERSION AS OF 1 x    t x AT (VERSION => 1), and likewise for a timestamp
///   INSERT INTO TABLE t    INSERT INTO t, and likewise after OVERWRITE
///   a <=> b                a IS NOT DISTINCT FROM b
///   SET t.s.a = 1          SET "t.s.a" = 1, with kPathSeparator for the dots
///   UPDATE SET *           UPDATE BY NAME, and likewise INSERT *
std::string to_duckdb_dialect(const StatementText& statement, const FitName& fit_name);

}  // namespace serac::sql
