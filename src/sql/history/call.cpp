#include "sql/history/call.h"

namespace serac::sql {

std::optional<Cursor> run_call(Engine&, const StatementText&) { return std::nullopt; }

}  // namespace serac::sql
