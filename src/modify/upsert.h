#pragma once

#include <span>
#include <stop_token>
#include <string>

#include "commit/table_transaction.h"
#include "modify/keyed_changes.h"

namespace serac {

/// As Table::upsert(). It writes deletes, unless write.merge.mode is set to copy-on-write or the
/// format version has none.
WriteResult upsert(TableTransaction& transaction, const WriteTarget& target, const Batches& rows,
                   std::span<const std::string> key, KeyIndex& index, const std::stop_token& stop);

}  // namespace serac
