#include "server/http/socket.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <system_error>
#include <thread>

#include "base/error.h"
#include "base/text.h"

namespace serac::server {
namespace {

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  std::pair<std::string, std::string> host_and_port() {
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    getnameinfo(get(), size, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
    return {host.data(), port.data()};
  }
};

std::pair<std::string, std::string> own_address(const Descriptor& socket) {
  SocketAddress address;
  getsockname(socket.get(), address.get(), &address.size);
  return address.host_and_port();
}

void switch_on(const Descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

[[noreturn]] void fail_to_load(std::string_view what, const std::string& path) {
  const unsigned long code = ERR_get_error();
  const char* reason = ERR_reason_error_string(code);
  ERR_clear_error();
  fail(ErrorKind::Invalid, "cannot use '{}' as the TLS {}, in PEM and without a password: {}", path,
       what,
       ERR_SYSTEM_ERROR(code) ? std::generic_category().message(ERR_GET_REASON(code))
       : reason == nullptr    ? "it is not one"
                              : reason);
}

}  // namespace

TlsContext load_tls(const std::string& certificate, const std::string& key) {
  TlsContext tls(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!tls) throw std::bad_alloc();
  SSL_CTX_set_min_proto_version(tls.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(tls.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(tls.get(), SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_default_passwd_cb(tls.get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(tls.get(), certificate.c_str()) != 1)
    fail_to_load("certificate", certificate);
  if (SSL_CTX_use_PrivateKey_file(tls.get(), key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls.get()) != 1) {
    fail_to_load("certificate's key", key);
  }
  return tls;
}

Socket::Socket(int descriptor, std::string peer, const TlsContext& tls)
    : descriptor_(descriptor), peer_(std::move(peer)) {
  switch_on(descriptor_, IPPROTO_TCP, TCP_NODELAY);
  if (!tls) return;
  tls_ = SSL_new(tls.get());
  if (tls_ == nullptr) throw std::bad_alloc();
  SSL_set_fd(tls_, descriptor);
  SSL_set_accept_state(tls_);
}

Socket::~Socket() {
  if (tls_ != nullptr && SSL_is_init_finished(tls_) != 0) SSL_shutdown(tls_);
  SSL_free(tls_);
}

size_t Socket::receive(std::span<char> out, Clock::time_point deadline) {
  while (tls_ != nullptr) {
    size_t count = 0;
    ERR_clear_error();
    const int result = SSL_read_ex(tls_, out.data(), out.size(), &count);
    if (result == 1 || !wait_for_tls(result, deadline)) return count;
  }
  while (wait_for(POLLIN, deadline)) {
    const ssize_t count = ::recv(descriptor_.get(), out.data(), out.size(), 0);
    if (count >= 0) return count;
    if (errno != EAGAIN && errno != EINTR) break;
  }
  return 0;
}

bool Socket::send(std::string_view head, std::string_view body, Clock::time_point deadline) {
  if (tls_ != nullptr) {
    constexpr size_t kRecordBytes = 16'000;
    const std::string_view first = body.substr(0, kRecordBytes);
    return send_by_tls(std::string(head).append(first), deadline) &&
           send_by_tls(body.substr(first.size()), deadline);
  }
  while (!head.empty() || !body.empty()) {
    std::array<iovec, 2> parts{iovec{const_cast<char*>(head.data()), head.size()},
                               iovec{const_cast<char*>(body.data()), body.size()}};
    const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    const ssize_t count = ::sendmsg(descriptor_.get(), &message, MSG_NOSIGNAL);
    if (count < 0) {
      if ((errno != EAGAIN && errno != EINTR) || !wait_for(POLLOUT, deadline)) return false;
      continue;
    }
    const size_t of_head = std::min<size_t>(count, head.size());
    head.remove_prefix(of_head);
    body.remove_prefix(count - of_head);
  }
  return true;
}

void Socket::linger(Clock::time_point deadline) {
  if (tls_ != nullptr && SSL_is_init_finished(tls_) != 0) SSL_shutdown(tls_);
  ::shutdown(descriptor_.get(), SHUT_WR);
  std::array<char, 16'384> dropped{};
  while (wait_for(POLLIN, deadline) &&
         ::recv(descriptor_.get(), dropped.data(), dropped.size(), 0) > 0) {
  }
}

void Socket::interrupt() const { ::shutdown(descriptor_.get(), SHUT_RD); }

bool Socket::wait_for(short events, Clock::time_point deadline) const {
  for (;;) {
    const int64_t left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (left <= 0) return false;
    pollfd waiting{.fd = descriptor_.get(), .events = events};
    const int ready = ::poll(&waiting, 1, static_cast<int>(std::min<int64_t>(left, INT32_MAX)));
    if (ready > 0 || (ready < 0 && errno != EINTR)) return ready > 0;
  }
}

bool Socket::wait_for_tls(int result, Clock::time_point deadline) const {
  const int need = SSL_get_error(tls_, result);
  return (need == SSL_ERROR_WANT_READ && wait_for(POLLIN, deadline)) ||
         (need == SSL_ERROR_WANT_WRITE && wait_for(POLLOUT, deadline));
}

bool Socket::send_by_tls(std::string_view bytes, Clock::time_point deadline) {
  for (size_t count = 0; !bytes.empty();) {
    ERR_clear_error();
    const int result = SSL_write_ex(tls_, bytes.data(), bytes.size(), &count);
    if (result == 1) break;
    if (!wait_for_tls(result, deadline)) return false;
  }
  return true;
}

Listener::Listener(const std::string& host, uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int status = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
      status != 0) {
    fail(ErrorKind::Invalid, "cannot listen on '{}': {}", host,
         std::string_view(gai_strerror(status)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
  int reason = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    descriptor_.emplace(::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    switch_on(*descriptor_, SOL_SOCKET, SO_REUSEADDR);
    if (::bind(descriptor_->get(), address->ai_addr, address->ai_addrlen) == 0) return;
    reason = errno;
  }
  fail(ErrorKind::Io, "cannot listen on port {} of {}: {}", port, host,
       std::generic_category().message(reason));
}

bool Listener::is_loopback() const { return is_loopback_name(own_address(*descriptor_).first); }

std::string Listener::address() const {
  const auto [host, port] = own_address(*descriptor_);
  return (host.contains(':') ? '[' + host + ']' : host) + ':' + port;
}

void Listener::listen() {
  if (::listen(descriptor_->get(), SOMAXCONN) != 0) {
    const std::string reason = std::generic_category().message(errno);
    fail(ErrorKind::Io, "cannot listen on {}: {}", address(), reason);
  }
}

std::unique_ptr<Socket> Listener::accept(const TlsContext& tls) {
  SocketAddress peer;
  const int client =
      ::accept4(descriptor_->get(), peer.get(), &peer.size, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (client >= 0) return std::make_unique<Socket>(client, peer.host_and_port().first, tls);
  // Descriptors or memory may be short, and the client waits in the backlog.
  if (errno != EINVAL && errno != EINTR) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return nullptr;
}

void Listener::interrupt() const { ::shutdown(descriptor_->get(), SHUT_RDWR); }

bool is_loopback_name(std::string_view host) {
  const std::string text(host);
  std::array<uint8_t, 4> four{};
  in6_addr six{};
  return equals_ignoring_case(host, "localhost") ||
         (inet_pton(AF_INET, text.c_str(), four.data()) == 1 && four[0] == 127) ||
         (inet_pton(AF_INET6, text.c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

}  // namespace serac::server
