#pragma once

#include "server/routes/route.h"

namespace serac::server {

/// The page at /: of the query's `table` or `view` in its `namespace`, or else of that namespace.
/// It has no scripts, and loads nothing else.
Reply browse(Exchange& exchange);

Reply refusal_page(const Refusal& refusal);

}  // namespace serac::server
