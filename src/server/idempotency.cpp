#include "server/idempotency.h"

#include <format>

#include "base/text.h"
#include "catalog/sql/sql_store.h"
#include "net/digests.h"

namespace serac::server {
namespace {

/// The status that is stored with a change.
constexpr int kSucceeded = 0;

/// One row of the table of keys.
class KeyRow {
 public:
  explicit KeyRow(const Exchange& exchange)
      : key_(to_lower(exchange.request.header("idempotency-key"))),
        now_(std::to_string(exchange.runtime().now_ms())) {
    if (!is_uuid(key_)) refuse_as_bad("Idempotency-Key must be a UUID");
    const Request& request = exchange.request;
    digest_ = to_hex(net::sha256(std::format("{} {}?{} {}\n", request.method, request.path,
                                             request.query, exchange.user.name) +
                                 exchange.body));
  }

  /// False if the key is taken.
  bool insert(SqlConnection& sql, int status, std::string_view body) const {
    return sql.execute(
               "INSERT INTO serac_idempotency_keys VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO "
               "NOTHING",
               {key_, digest_, std::to_string(status), body, now_}) > 0;
  }

  std::optional<Reply> find(SqlConnection& sql) const {
    std::vector<Properties> rows = sql.query(
        "SELECT request_digest, status, body FROM serac_idempotency_keys WHERE idempotency_key = "
        "?1",
        {key_});
    if (rows.empty()) return std::nullopt;
    if (rows[0]["request_digest"] != digest_) {
      return Refusal(422, "UnprocessableEntityException",
                     "this Idempotency-Key came with another request before")
          .reply();
    }
    return Reply{static_cast<int>(parse_integer(rows[0]["status"]).value_or(500)),
                 shared_text(std::move(rows[0]["body"]))};
  }

 private:
  const std::string key_;
  const std::string now_;
  std::string digest_;
};

/// Any status from 400 to 499 would tell the client that its change was not made.
[[noreturn]] void refuse_as_unknown(std::string_view what) {
  throw Refusal(500, "CommitStateUnknownException",
                std::format("{}: {}", what, current_refusal().what()));
}

Reply repeat_success(const Route& route, Exchange& exchange, const SharedText& body) {
  if (!body->empty()) return {200, body};
  try {
    return route.repeat == nullptr ? Reply() : route.repeat(exchange);
  } catch (...) {
    refuse_as_unknown("the change has been made, but its result cannot be loaded");
  }
}

}  // namespace

void create_idempotency_table(Database& database) {
  database.write([](SqlConnection& sql) {
    sql.create_table(
        "serac_idempotency_keys",
        "(idempotency_key VARCHAR(36) PRIMARY KEY, request_digest VARCHAR(64) NOT NULL,"
        " status INTEGER NOT NULL, body TEXT NOT NULL, created_ms BIGINT NOT NULL)");
  });
}

void forget_old_keys(Database& database, int64_t now_ms) {
  const std::string limit = std::to_string(now_ms - int64_t{2} * kKeyLifetimeMinutes * 60'000);
  database.write([&](SqlConnection& sql) {
    sql.execute("DELETE FROM serac_idempotency_keys WHERE created_ms < ?1", {limit});
  });
}

void refuse_if_made(Database& database, const Request& request) {
  const std::string key = to_lower(request.header("idempotency-key"));
  if (!is_uuid(key)) return;
  database.read([&](SqlConnection& sql) {
    if (!sql.query(
                "SELECT 1 FROM serac_idempotency_keys WHERE idempotency_key = ?1 AND status = ?2",
                {key, std::to_string(kSucceeded)})
             .empty()) {
      refuse_as_unknown("a request with this key has succeeded, but this one is refused");
    }
  });
}

Reply answer_once(const Route& route, Exchange& exchange) {
  const KeyRow row(exchange);
  // A repeat is rare, so it is only looked for once it has failed, as it must on its key at least.
  std::optional<Refusal> refusal;
  {
    const SqlStore::Rider rider([&](SqlConnection& sql) {
      if (!row.insert(sql, kSucceeded, exchange.reply_for_repeats))
        throw Refusal(503, "SlowDownException", "this Idempotency-Key is in use");
    });
    try {
      return route.answer(exchange);
    } catch (...) {
      if (rider.has_committed()) throw;
      refusal = current_refusal();
    }
  }
  std::optional<Reply> earlier;
  try {
    // Storing a refusal also stops a first attempt that is still under way.
    exchange.catalog.database().write([&](SqlConnection& sql) {
      const bool is_final = refusal->status() < 500;
      if (!is_final || !row.insert(sql, refusal->status(), *refusal->reply().body))
        earlier = row.find(sql);
    });
  } catch (...) {
    refuse_as_unknown("an earlier attempt may have been made");
  }
  if (!earlier) throw Refusal(*refusal);
  return earlier->status == kSucceeded ? repeat_success(route, exchange, earlier->body) : *earlier;
}

}  // namespace serac::server
