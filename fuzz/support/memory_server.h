#pragma once

#include "server/service.h"

namespace serac::fuzz {

/// The server without its listener, on a catalog in memory. It starts with the table db.t, whose
/// one snapshot has one file, and knows the token "secret-of-the-fuzzer".
class MemoryServer {
 public:
  MemoryServer();

  server::Reply answer(const server::Request& request) { return service_.answer(request); }

 private:
  std::shared_ptr<server::ServedCatalog> catalog_;
  server::EventLog log_;
  server::Authenticator authenticator_;
  server::Service service_;
};

}  // namespace serac::fuzz
