// Keeps a REST catalog busy, at so little cost that the server sets the pace.
//   bench_rest_clients PORT load|commit SECONDS MANIFEST_LIST NEWEST...
// Client N has the table bench.tN, whose snapshots are numbered in sequence up to its NEWEST. It
// prints the seconds taken, and then each client's number of successes and of refusals.

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <format>
#include <iostream>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

/// Each commit also removes a snapshot, so that tables keep their size.
constexpr int64_t kSnapshots = 100;

class Connection {
 public:
  explicit Connection(uint16_t port) : socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    const int on = 1;
    setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      throw std::runtime_error("cannot connect");
  }
  Connection(const Connection&) = delete;
  ~Connection() { close(socket_); }

  /// Receives the whole reply, and returns its status.
  int exchange(const std::string& request) {
    if (send(socket_, request.data(), request.size(), MSG_NOSIGNAL) != std::ssize(request))
      throw std::runtime_error("cannot send");
    const int status = std::stoi(line().substr(9));
    int64_t length = -1;
    for (std::string header; !(header = line()).empty();) {
      if (header.starts_with("Content-Length:")) length = std::stoll(header.substr(15));
    }
    if (length >= 0) skip(length);
    for (int64_t chunk = length < 0 ? 1 : 0; chunk > 0; skip(chunk + 2))
      chunk = std::stoll(line(), nullptr, 16);
    return status;
  }

 private:
  void fill() {
    if (!unread_.empty()) return;
    const ssize_t count = recv(socket_, buffer_.data(), buffer_.size(), 0);
    if (count <= 0) throw std::runtime_error("the server closed the connection");
    unread_ = {buffer_.data(), static_cast<size_t>(count)};
  }

  std::string line() {
    std::string text;
    for (; !text.ends_with("\r\n"); unread_.remove_prefix(1)) {
      fill();
      text += unread_[0];
    }
    return text.substr(0, text.size() - 2);
  }

  void skip(size_t count) {
    while (count > 0) {
      fill();
      const size_t some = std::min(count, unread_.size());
      unread_.remove_prefix(some);
      count -= some;
    }
  }

  int socket_;
  std::array<char, 1 << 17> buffer_{};
  std::string_view unread_;
};

std::string commit_body(int64_t parent, const std::string& manifest_list) {
  const int64_t now_ms =
      duration_cast<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch())
          .count();
  return std::format(
      R"({{"requirements":[{{"type":"assert-ref-snapshot-id","ref":"main","snapshot-id":{0}}}],"updates":[)"
      R"({{"action":"add-snapshot","snapshot":{{"snapshot-id":{1},"parent-snapshot-id":{0},"sequence-number":{1},)"
      R"("timestamp-ms":{2},"manifest-list":"{3}","schema-id":0,"summary":{{"operation":"append",)"
      R"("added-data-files":"1","added-records":"100","added-files-size":"5000","total-data-files":"{1}",)"
      R"("total-records":"{1}00","total-files-size":"{1}000","total-delete-files":"0"}}}}}},)"
      R"({{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":{1}}},)"
      R"({{"action":"remove-snapshots","snapshot-ids":[{4}]}}]}})",
      parent, parent + 1, now_ms, manifest_list, parent + 1 - kSnapshots);
}

struct Client {
  size_t number = 0;
  int64_t newest = 0;
  int64_t successes = 0;
  int64_t refusals = 0;

  void run(uint16_t port, bool commits, const std::string& manifest_list, Clock::time_point end) {
    Connection connection(port);
    std::mt19937_64 random(std::random_device{}());
    const std::string start = std::format(
        " /v1/namespaces/bench/tables/t{} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer "
        "bench\r\n",
        number);
    while (Clock::now() < end) {
      std::string request = "GET" + start + "\r\n";
      if (commits) {
        const std::string body = commit_body(newest + successes, manifest_list);
        request = std::format(
            "POST{}Content-Type: application/json\r\nIdempotency-Key: "
            "{:08x}-0000-7000-8000-{:012x}\r\nContent-Length: {}\r\n\r\n{}",
            start, random() >> 32, random() >> 16, body.size(), body);
      }
      ++(connection.exchange(request) == 200 ? successes : refusals);
    }
  }
};

}  // namespace

int main(int count, char** values) try {
  const std::vector<std::string> arguments(values, values + count);
  std::vector<Client> clients;
  for (size_t i = 5; i < arguments.size(); ++i)
    clients.emplace_back(i - 5, std::stoll(arguments[i]));
  const auto port = static_cast<uint16_t>(std::stoi(arguments.at(1)));
  const Clock::time_point start = Clock::now();
  const Clock::time_point end = start + std::chrono::seconds(std::stoi(arguments.at(3)));
  {
    std::vector<std::jthread> threads;
    for (Client& client : clients)
      threads.emplace_back([&] { client.run(port, arguments[2] == "commit", arguments[4], end); });
  }
  std::cout << std::chrono::duration<double>(Clock::now() - start).count() << '\n';
  for (const Client& client : clients)
    std::cout << client.successes << ' ' << client.refusals << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
