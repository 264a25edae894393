#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <stop_token>
#include <thread>

#include "server/http/message.h"
#include "server/http/socket.h"

namespace serac::server {

/// Gives each connection a thread, since requests wait on disks and databases.
class HttpServer {
 public:
  static constexpr size_t kMaxConnections = 512;

  struct Handlers {
    /// Must not throw.
    std::function<Reply(const Request&)> answer;
    /// Hears of what was too faulty to be a request.
    std::function<void(const std::string& peer, const Refusal&)> rejected;
  };

  /// `tls` may be null.
  HttpServer(TlsContext tls, Clock::duration timeout, Handlers handlers)
      : tls_(std::move(tls)), timeout_(timeout), handlers_(std::move(handlers)) {}

  /// Once stopped, it answers the requests whose heads have arrived, and returns.
  void run(Listener& listener, const std::stop_token& stop);

 private:
  struct Client {
    std::unique_ptr<Socket> socket;
    /// Since when it has waited for a request's head.
    std::optional<Clock::time_point> idle_since = Clock::now();
    bool is_dismissed = false;
    std::jthread thread{};
  };
  using Clients = std::list<Client>;

  void make_room(const std::stop_token& stop);
  void admit(std::unique_ptr<Socket> socket, const std::stop_token& stop);
  void talk(Client& client, const std::stop_token& stop);
  bool set_idle(Client& client, bool is_idle);
  static void dismiss(Client& client);

  const TlsContext tls_;
  const Clock::duration timeout_;
  const Handlers handlers_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Clients clients_;
  /// Their threads are yet to be joined.
  Clients gone_;
};

}  // namespace serac::server
