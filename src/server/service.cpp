#include "server/service.h"

#include "net/url.h"
#include "server/idempotency.h"
#include "server/page/page.h"

namespace serac::server {
namespace {

bool is_get(const Request& request, std::string_view path) {
  return request.path == path && (request.method == "GET" || request.method == "HEAD");
}

Reply answer_route(const Route& route, Exchange& exchange) {
  const Request& request = exchange.request;
  if (route.need == Need::Read) exchange.require_read(exchange.id.space);
  if (route.need == Need::Write) exchange.require_write(exchange.id.space);
  exchange.body = request.read_body();
  const bool may_change =
      route.need != Need::Read && (request.method == "POST" || request.method == "DELETE");
  if (may_change && exchange.user.writes.empty())
    refuse_as_forbidden("the token of " + exchange.user.name + " may only read");
  return may_change && request.headers.contains("idempotency-key") ? answer_once(route, exchange)
                                                                   : route.answer(exchange);
}

}  // namespace

Reply Service::answer(const Request& request) {
  const auto start = std::chrono::steady_clock::now();
  EventLog::Outcome outcome;
  Reply reply;
  try {
    try {
      reply = dispatch(request, outcome);
    } catch (const Refusal& refusal) {
      if (refusal.status() == 401 || refusal.status() == 403)
        refuse_if_made(catalog_->database(), request);
      throw;
    }
  } catch (...) {
    const Refusal refusal = current_refusal();
    const bool is_page = is_get(request, "/");
    outcome.error = refusal.what();
    reply = is_page ? refusal_page(refusal) : refusal.reply();
    if (reply.status == 401)
      reply.headers["WWW-Authenticate"] =
          is_page ? R"(Basic realm="Serac", charset="UTF-8")" : "Bearer";
  }
  outcome.status = reply.status;
  outcome.duration =
      duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now() - start);
  log_.request(request, outcome);
  return reply;
}

Reply Service::dispatch(const Request& request, EventLog::Outcome& outcome) {
  if (is_get(request, "/health")) {
    outcome.operation = "health";
    return check_health();
  }
  if (request.method == "POST" && request.path == "/v1/oauth/tokens") {
    outcome.operation = "getToken";
    UserPtr user;
    Reply reply = authenticator_.issue_token(request, user);
    if (user) outcome.user = user->name;
    if (reply.status == 401) reply.headers["WWW-Authenticate"] = R"(Basic realm="Serac")";
    return reply;
  }
  const bool is_page = is_get(request, "/");
  const UserPtr user = authenticator_.authenticate(request, is_page);
  outcome.user = user->name;
  if (is_get(request, "/metrics")) {
    outcome.operation = "metrics";
    return {200, shared_text(log_.metrics()), "text/plain; version=0.0.4; charset=utf-8"};
  }
  Exchange exchange{catalog_, *catalog_, log_, small_cache_, stop_, request, *user};
  exchange.query = net::parse_form(request.query);
  if (is_page) {
    outcome.operation = "page";
    return browse(exchange);
  }
  const Route& route = find_route(exchange);
  outcome.operation = route.operation;
  return answer_route(route, exchange);
}

/// Anyone may ask, so the reason goes only to the log.
Reply Service::check_health() {
  try {
    catalog_->database().read(
        [](SqlConnection& sql) { sql.query("SELECT 1 FROM iceberg_tables LIMIT 1"); });
    return {200, shared_text(R"({"status":"ok"})")};
  } catch (const Error& error) {
    log_.event("error", {{"message", error.what()}});
    return {503, shared_text(R"({"status":"unavailable"})")};
  }
}

}  // namespace serac::server
