#pragma once

#include "catalog/sql/database.h"
#include "server/routes/route.h"

namespace serac::server {

/// What servers tell clients. Keys are kept for twice as long.
inline constexpr int kKeyLifetimeMinutes = 30;

void create_idempotency_table(Database& database);
void forget_old_keys(Database& database, int64_t now_ms);

/// For the catch block of a request that was refused before answer_once(), as for an expired token.
/// Throws if it repeats one that succeeded, so that its client does not undo that.
void refuse_if_made(Database& database, const Request& request);

/// Answers a request that has an Idempotency-Key. The key is stored in the transaction that makes
/// the change, so a repeat has no effect whenever it comes, and to whichever server.
Reply answer_once(const Route& route, Exchange& exchange);

}  // namespace serac::server
