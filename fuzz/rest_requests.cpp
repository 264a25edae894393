// Requests to the REST catalog. After a first byte of >, each line is a method, a path and a body,
// with no length to keep right. Anything else is what a client sends on a connection.

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "server/http/connection.h"
#include "storage/descriptor.h"
#include "support/checks.h"
#include "support/memory_server.h"
#include "targets.h"

namespace serac::fuzz {
namespace {

void answer_line(MemoryServer& service, std::string_view line) {
  const auto take_word = [&] {
    const std::string_view word = line.substr(0, line.find(' '));
    line.remove_prefix(std::min(word.size() + 1, line.size()));
    return std::string(word);
  };
  const std::string method = take_word();
  const std::string target = take_word();
  if (!std::ranges::all_of(method + target, [](char c) { return c > ' ' && c < 0x7F; })) return;
  const size_t mark = target.find('?');
  const server::Reply reply =
      service.answer({.method = method,
                      .path = target.substr(0, mark),
                      .query = mark == std::string::npos ? "" : target.substr(mark + 1),
                      .headers = {{"authorization", "Bearer secret-of-the-fuzzer"}},
                      .read_body = [&] { return std::string(line); }});
  if (reply.body && reply.content_type == "application/json")
    require(attempt([&] { JsonDocument(*reply.body).root(); }), "a reply is JSON");
}

/// Both ends of the connection are in this process.
void answer_connection(MemoryServer& service, std::string_view sent) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0, "sockets open");
  const Descriptor client(ends[0]);
  server::Socket socket(ends[1], "fuzzer", nullptr);
  require(write(client.get(), sent.data(), sent.size()) == std::ssize(sent), "the input is sent");
  shutdown(client.get(), SHUT_WR);

  server::Connection connection(socket, std::chrono::seconds(1));
  while (connection.await_request()) {
    server::Reply reply;
    try {
      reply = service.answer(connection.read_head());
    } catch (const server::Refusal& refusal) {
      reply = refusal.reply();
    }
    if (!connection.reply(reply, false)) return;
    for (std::array<char, 4096> dropped{}; read(client.get(), &dropped, dropped.size()) > 0;) {
    }
  }
}

}  // namespace

void rest_requests(std::string_view input) {
  std::optional<MemoryServer> service;
  require(attempt([&] { service.emplace(); }), "the server starts");
  if (!input.starts_with('>')) return answer_connection(*service, input);
  for (const std::string& line : split(input.substr(1), '\n')) answer_line(*service, line);
}

}  // namespace serac::fuzz
