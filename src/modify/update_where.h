#pragma once

#include <stop_token>

#include "commit/table_transaction.h"
#include "serac/table.h"

namespace serac {

/// As Table::update_where().
WriteResult update_where(TableTransaction& transaction, const WriteTarget& target,
                         const Expr& filter, const Properties& literals,
                         const std::stop_token& stop);

}  // namespace serac
