#include "server/http/http_server.h"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>

#include "server/http/connection.h"

namespace serac::server {
namespace {

/// OpenSSL writes without MSG_NOSIGNAL, and the library cannot choose a program's handlers.
void block_broken_pipes() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

/// Leaves half of the descriptors to the work, and so lets idle connections give way before
/// accepting fails.
size_t most_connections() {
  rlimit files{.rlim_cur = RLIM_INFINITY};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::clamp<size_t>(files.rlim_cur / 2, 1, HttpServer::kMaxConnections);
}

}  // namespace

void HttpServer::run(Listener& listener, const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [&] { listener.interrupt(); });
  while (!stop.stop_requested()) {
    try {
      if (auto socket = listener.accept(tls_)) admit(std::move(socket), stop);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): only that client is lost
    }
  }
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    for (Client& client : clients_) {
      if (client.idle_since) dismiss(client);
    }
    return clients_.empty();
  });
  const Clients gone = std::move(gone_);
  lock.unlock();
}

/// The connection that has been idle longest gives way. While all are busy, new ones wait.
void HttpServer::make_room(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] {
    if (clients_.size() < most_connections()) return true;
    const auto oldest = std::ranges::min_element(clients_, {}, [](const Client& client) {
      return client.idle_since.value_or(Clock::time_point::max());
    });
    if (oldest->idle_since) dismiss(*oldest);
    return false;
  });
  const Clients gone = std::exchange(gone_, {});
  lock.unlock();
}

void HttpServer::admit(std::unique_ptr<Socket> socket, const std::stop_token& stop) {
  make_room(stop);
  const std::lock_guard lock(mutex_);
  Clients added;
  const auto client = added.emplace(added.end(), std::move(socket));
  client->thread = std::jthread([this, client, stop] {
    block_broken_pipes();
    try {
      talk(*client, stop);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): memory ran out
    }
    const std::lock_guard leaving(mutex_);
    client->socket.reset();
    gone_.splice(gone_.end(), clients_, client);
    changed_.notify_all();
  });
  clients_.splice(clients_.end(), added);
}

void HttpServer::talk(Client& client, const std::stop_token& stop) {
  Connection connection(*client.socket, timeout_);
  while (connection.await_request()) {
    Reply reply;
    try {
      const Request request = connection.read_head();
      if (!set_idle(client, false)) return;
      reply = handlers_.answer(request);
    } catch (const Refusal& refusal) {
      if (!set_idle(client, false)) return;
      handlers_.rejected(client.socket->peer(), refusal);
      reply = refusal.reply();
    }
    if (!connection.reply(reply, stop.stop_requested()) || !set_idle(client, true)) return;
  }
}

/// Returns whether it may go on.
bool HttpServer::set_idle(Client& client, bool is_idle) {
  const std::lock_guard lock(mutex_);
  client.idle_since = is_idle ? std::optional(Clock::now()) : std::nullopt;
  if (is_idle) changed_.notify_all();
  return !client.is_dismissed;
}

void HttpServer::dismiss(Client& client) {
  if (!std::exchange(client.is_dismissed, true)) client.socket->interrupt();
}

}  // namespace serac::server
