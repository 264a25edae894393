#include "server/http/connection.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>

#include "base/text.h"

namespace serac::server {
namespace {

constexpr std::chrono::seconds kLingerTime{2};

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return std::isalnum(static_cast<uint8_t>(c)) != 0 ||
           std::string_view("!#$%&'*+-.^_`|~").contains(c);
  });
}

/// Saturates. Nothing unless all the text is digits.
std::optional<size_t> parse_length(std::string_view text, int base) {
  size_t length = SIZE_MAX;
  if (text.empty() || std::from_chars(text.begin(), text.end(), length, base).ptr != text.end())
    return std::nullopt;
  return length;
}

[[noreturn]] void refuse_as_too_large() {
  throw Refusal(413, "BadRequestException",
                std::format("a request's body may have at most {} MiB", kMaxBodyBytes >> 20));
}

std::string_view reason_of(int status) {
  switch (status) {
    case 200: return "OK";
    case 204: return "No Content";
    case 304: return "Not Modified";
    case 400: return "Bad Request";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 409: return "Conflict";
    default: return status < 500 ? "Client Error" : "Server Error";
  }
}

}  // namespace

bool Connection::await_request() {
  current_ = {.deadline = Clock::now() + timeout_};
  return taken_ < buffer_.size() || fill();
}

Request Connection::read_head() {
  current_.deadline = Clock::now() + timeout_;
  size_t budget = kMaxHeadBytes;
  // A TLS handshake may hold no line's end to wait for.
  if (buffer_[taken_] == '\x16') refuse_as_bad("this port speaks plain HTTP, not TLS");
  std::string line;
  while (line.empty()) line = take_line(budget);
  std::vector<std::string> words = split(line, ' ');
  // A proxy may pass on the whole URL.
  if (words.size() == 3 && (words[1].starts_with("http://") || words[1].starts_with("https://"))) {
    words[1].erase(0, words[1].find('/', words[1].find("//") + 2));
  }
  if (words.size() != 3 || !is_token(words[0]) || !words[1].starts_with('/') ||
      !std::ranges::all_of(words[1], [](char c) { return c > ' ' && c < 0x7F; }) ||
      (words[2] != "HTTP/1.1" && words[2] != "HTTP/1.0")) {
    refuse_as_bad("a request must start with a method, a percent-encoded path and HTTP/1.1");
  }
  current_.is_head = words[0] == "HEAD";
  const size_t mark = words[1].find('?');
  Request request{.method = words[0],
                  .path = words[1].substr(0, mark),
                  .query = mark == std::string::npos ? "" : words[1].substr(mark + 1),
                  .peer = socket_.peer(),
                  .read_body = [this] { return read_body(); }};
  read_headers(request.headers, budget);
  read_framing(request, words[2] == "HTTP/1.0");
  if (!current_.is_read && !current_.is_chunked && current_.length <= kSmallBodyBytes) {
    request.read_body = [body = read_body()] mutable { return std::move(body); };
  }
  return request;
}

bool Connection::reply(const Reply& reply, bool is_last) {
  const bool stays_open = current_.keeps_alive && current_.is_read && !is_last;
  const std::string_view body = reply.body ? *reply.body : std::string_view();
  std::string head = std::format("HTTP/1.1 {} {}\r\n", reply.status, reason_of(reply.status));
  if (reply.status != 204 && reply.status != 304) {
    head +=
        std::format("Content-Type: {}\r\nContent-Length: {}\r\nX-Content-Type-Options: nosniff\r\n",
                    reply.content_type, body.size());
  }
  for (const auto& [name, value] : reply.headers)
    head.append(name).append(": ").append(value).append("\r\n");
  // A client that knows the timeout does not send on a connection that is just being closed.
  head += stays_open
              ? std::format("Keep-Alive: timeout={}\r\n\r\n",
                            std::chrono::floor<std::chrono::seconds>(timeout_ * 9 / 10).count())
              : "Connection: close\r\n\r\n";
  if (!socket_.send(head, current_.is_head ? "" : body, Clock::now() + timeout_)) return false;
  if (!current_.is_read) socket_.linger(Clock::now() + kLingerTime);
  return stays_open;
}

bool Connection::fill() {
  buffer_.erase(0, std::exchange(taken_, 0));
  std::array<char, 16'384> piece;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const size_t count = socket_.receive(piece, current_.deadline);
  buffer_.append(piece.data(), count);
  return count > 0;
}

void Connection::fill_or_refuse() {
  if (fill()) return;
  if (Clock::now() < current_.deadline) refuse_as_bad("the request was cut short");
  throw Refusal(408, "BadRequestException", "the request took too long to arrive");
}

std::string Connection::take_line(size_t& budget) {
  size_t end = 0;
  while ((end = buffer_.find('\n', taken_)) == std::string::npos &&
         buffer_.size() - taken_ < budget)
    fill_or_refuse();
  if (end - taken_ >= budget) {
    throw Refusal(
        431, "BadRequestException",
        std::format("a request's path and headers may have at most {} KiB", kMaxHeadBytes >> 10));
  }
  std::string line = buffer_.substr(taken_, end - taken_);
  taken_ = end + 1;
  budget -= line.size() + 1;
  if (line.empty() || line.find('\r') != line.size() - 1 || line.contains('\0'))
    refuse_as_bad("a line of HTTP must end with CR LF, and hold no other");
  line.pop_back();
  return line;
}

void Connection::take_bytes(size_t count, std::string& out) {
  while (count > 0) {
    if (taken_ == buffer_.size()) fill_or_refuse();
    const size_t some = std::min(count, buffer_.size() - taken_);
    out.append(buffer_, taken_, some);
    taken_ += some;
    count -= some;
  }
}

void Connection::read_headers(Properties& headers, size_t& budget) {
  for (std::string line; !(line = take_line(budget)).empty();) {
    const size_t colon = line.find(':');
    const std::string_view text = line;
    if (colon == std::string::npos || !is_token(text.substr(0, colon)))
      refuse_as_bad("a header must be a name, a colon and a value");
    const auto [header, is_new] = headers.try_emplace(to_lower(text.substr(0, colon)));
    header->second.append(is_new ? "" : ", ").append(trim(text.substr(colon + 1)));
  }
}

void Connection::read_framing(const Request& request, bool is_old) {
  const bool has_length = request.headers.contains("content-length");
  if (request.headers.contains("transfer-encoding")) {
    if (is_old || has_length ||
        !equals_ignoring_case(request.header("transfer-encoding"), "chunked")) {
      refuse_as_bad("a body must have either a Content-Length or Transfer-Encoding: chunked");
    }
    current_.is_chunked = true;
  } else if (has_length) {
    const std::optional<size_t> length = parse_length(request.header("content-length"), 10);
    if (!length) refuse_as_bad("Content-Length must be one number");
    if (*length > kMaxBodyBytes) refuse_as_too_large();
    current_.length = *length;
  }
  if (const std::string_view coding = request.header("content-encoding");
      !coding.empty() && coding != "identity") {
    throw Refusal(415, "BadRequestException", "a request's body must not be compressed");
  }
  current_.is_read = !current_.is_chunked && current_.length == 0;
  current_.expects_continue = equals_ignoring_case(request.header("expect"), "100-continue");
  current_.keeps_alive = !is_old && !to_lower(request.header("connection")).contains("close");
}

std::string Connection::read_body() {
  std::string body;
  if (current_.is_read) return body;
  if (current_.expects_continue)
    socket_.send("HTTP/1.1 100 Continue\r\n\r\n", "", current_.deadline);
  current_.is_chunked ? void(body = read_chunks()) : take_bytes(current_.length, body);
  current_.is_read = true;
  return body;
}

std::string Connection::read_chunks() {
  std::string body;
  for (size_t budget = kMaxHeadBytes;; budget = kMaxHeadBytes) {
    const std::string line = take_line(budget);
    const std::optional<size_t> size =
        parse_length(std::string_view(line).substr(0, line.find(';')), 16);
    if (!size) refuse_as_bad("a chunk must start with its size");
    if (*size > kMaxBodyBytes - body.size()) refuse_as_too_large();
    if (*size == 0) {
      Properties trailers;
      read_headers(trailers, budget);
      return body;
    }
    take_bytes(*size, body);
    if (!take_line(budget).empty()) refuse_as_bad("a chunk is longer than it says");
  }
}

}  // namespace serac::server
