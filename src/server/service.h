#pragma once

#include "serac/server.h"
#include "server/authenticator.h"
#include "server/served_catalog.h"

namespace serac::server {

/// Sends each request, once its user is known, to what answers it, and logs it. Thread-safe.
class Service {
 public:
  Service(std::shared_ptr<ServedCatalog> catalog, const Authenticator& authenticator, EventLog& log,
          std::stop_token stop)
      : catalog_(std::move(catalog)),
        authenticator_(authenticator),
        log_(log),
        stop_(std::move(stop)) {}

  Reply answer(const Request& request);

 private:
  Reply dispatch(const Request& request, EventLog::Outcome& outcome);
  Reply check_health();

  const std::shared_ptr<ServedCatalog> catalog_;
  const Authenticator& authenticator_;
  EventLog& log_;
  const std::stop_token stop_;
  ObjectCache small_cache_{size_t{1} << 20};
};

}  // namespace serac::server
