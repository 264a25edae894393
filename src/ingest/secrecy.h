#pragma once

#include <span>
#include <string>

#include "commit/table_transaction.h"
#include "serac/error.h"

// Keeping the values of an encrypted table out of ingest's side tables and its log.

namespace serac::ingestion {

/// The properties that encrypt a table which holds, in these columns, what `owner` encrypts.
Properties encrypted_like(const Properties& owner, std::span<const std::string> columns);
/// Gives them to a table that exists, beside the columns that it encrypts already.
void keep_encrypted(TableTransaction& transaction, Properties wanted);

/// For use in a catch block. Messages quote values in single quotes, so this throws the error again
/// without all from the first to the last of those.
[[noreturn]] void rethrow_without_values(const Error& error);

}  // namespace serac::ingestion
