#include <condition_variable>
#include <thread>

#include "base/error.h"
#include "serac/health.h"
#include "server/http/http_server.h"
#include "server/idempotency.h"
#include "server/process_memory.h"
#include "server/service.h"
#include "table/internals.h"

namespace serac::server {
namespace {

using namespace std::chrono_literals;

/// Runs the job, and again each time that the pause has passed, while the result lives.
std::jthread repeat(Clock::duration pause, EventLog& log,
                    std::function<void(const std::stop_token&)> job) {
  return std::jthread([pause, &log, job = std::move(job)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    for (std::condition_variable_any timer; !stop.stop_requested();
         timer.wait_for(lock, stop, pause, [] { return false; })) {
      try {
        job(stop);
      } catch (const std::exception& error) {
        log.event("error", {{"message", error.what()}});
      }
    }
  });
}

/// One table's failure is no reason to neglect the others.
void maintain_all(const std::shared_ptr<ServedCatalog>& catalog, EventLog& log,
                  const std::stop_token& stop) {
  for (const auto entries = catalog->store()->all_entries(); const auto& [id, entry] : *entries) {
    const std::string name = id.to_string();
    const auto report = [&](const Finding& finding) {
      log.event(finding.is_automatic ? "mended" : "finding",
                {{"table", name}, {"message", finding.message}, {"statement", finding.statement}});
    };
    try {
      const std::optional<TableState> state =
          stop.stop_requested() ? std::nullopt : catalog->find_table(id);
      if (!state) continue;
      Table table = Internals::table(catalog, *state);
      maintain(table, {.report = report, .stop = stop});
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Cancelled)
        log.event("error", {{"table", name}, {"message", error.what()}});
    }
  }
}

void check_options(const ServerOptions& options) {
  if (options.tls_certificate.empty() != options.tls_key.empty())
    fail(ErrorKind::Invalid, "TLS needs both a certificate and its key");
  if (options.idle_timeout < 1s || options.maintain_every.value_or(1s) < 1s) {
    fail(ErrorKind::Invalid,
         "the idle timeout and the time between maintenance must be at least a second");
  }
}

}  // namespace
}  // namespace serac::server

namespace serac {

void serve(const Catalog& catalog, const ServerOptions& options) {
  using namespace server;
  check_options(options);
  const auto served = ServedCatalog::over(*Internals::backend(catalog), options.allowed_locations,
                                          {options.tokens_file, options.tls_key});
  const Runtime& runtime = *served->context().runtime;
  EventLog log(runtime, options.log);
  Authenticator authenticator(options, runtime, log);
  const TlsContext tls =
      options.tls_key.empty() ? nullptr : load_tls(options.tls_certificate, options.tls_key);
  Listener listener(options.host, options.port);
  if (authenticator.is_open() && !listener.is_loopback()) {
    fail(ErrorKind::Invalid,
         "other machines could reach {}, so it needs authentication: set SERAC_TOKEN, or give a "
         "tokens file",
         options.host);
  }
  const auto sharing = served->database().open_to_many();
  create_idempotency_table(served->database());
  authenticator.share_key(served->database());
  listener.listen();
  if (options.on_ready) options.on_ready((tls ? "https://" : "http://") + listener.address());

  HeapTrimmer heap;
  std::vector<std::jthread> chores;
  chores.push_back(repeat(1s, log, [&](const std::stop_token&) { heap.trim_if_grown(); }));
  chores.push_back(repeat(1s, log, [&](const std::stop_token&) { authenticator.refresh(); }));
  chores.push_back(repeat(10min, log, [&](const std::stop_token&) {
    forget_old_keys(served->database(), runtime.now_ms());
  }));
  if (options.maintain_every) {
    chores.push_back(repeat(*options.maintain_every, log,
                            [&](const std::stop_token& stop) { maintain_all(served, log, stop); }));
  }
  Service service(served, authenticator, log, options.stop);
  const auto log_rejection = [&](const std::string& peer, const Refusal& refusal) {
    log.request(Request{.peer = peer}, {.status = refusal.status(), .error = refusal.what()});
  };
  HttpServer http(tls, options.idle_timeout,
                  {[&](const Request& request) { return service.answer(request); }, log_rejection});
  http.run(listener, options.stop);
}

}  // namespace serac
