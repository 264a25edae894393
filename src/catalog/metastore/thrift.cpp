#include "catalog/metastore/thrift.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <memory>
#include <system_error>

#include "base/error.h"

namespace serac::thrift {
namespace {

constexpr uint32_t kVersion = 0x80010000;
constexpr uint32_t kCall = 1;
constexpr uint32_t kException = 3;
constexpr int kMaxDepth = 64;

/// Zero for a kind that is not a number.
size_t width_of(Kind kind) {
  switch (kind) {
    case Kind::Bool:
    case Kind::Byte: return 1;
    case Kind::Short: return 2;
    case Kind::Int: return 4;
    case Kind::Long:
    case Kind::Double: return 8;
    default: return 0;
  }
}

void put_number(std::string& out, uint64_t number, size_t width) {
  while (width-- > 0) out += static_cast<char>(number >> (width * 8));
}

void put_value(std::string& out, const Value& value) {
  if (const size_t width = width_of(value.kind)) return put_number(out, value.number, width);
  if (value.kind == Kind::Text) {
    put_number(out, value.text.size(), 4);
    out += value.text;
  } else if (value.kind == Kind::Struct) {
    for (const auto& [id, field] : value.fields) {
      if (!field.is_present()) continue;
      out += static_cast<char>(field.kind);
      put_number(out, id, 2);
      put_value(out, field);
    }
    out += '\0';
  } else {
    if (value.kind == Kind::Map) out += static_cast<char>(value.key_kind);
    out += static_cast<char>(value.item_kind);
    put_number(out, value.items.size() / (value.kind == Kind::Map ? 2 : 1), 4);
    for (const Value& item : value.items) put_value(out, item);
  }
}

[[noreturn]] void fail_from_errno() {
  const bool is_timeout = errno == EAGAIN || errno == EINPROGRESS;
  fail(ErrorKind::Io, "{}",
       is_timeout ? "it did not answer in time" : std::generic_category().message(errno));
}

class ReplyReader {
 public:
  explicit ReplyReader(int socket) : socket_(socket) {}

  int64_t number(size_t width) {
    uint64_t bits = 0;
    for (const char byte : bytes(width)) bits = bits << 8 | static_cast<uint8_t>(byte);
    const size_t spare = 64 - width * 8;
    return static_cast<int64_t>(bits << spare) >> spare;
  }

  Value value(Kind kind, int depth = 0) {
    if (depth > kMaxDepth) fail_garbled();
    Value read{kind};
    if (const size_t width = width_of(kind)) {
      read.number = number(width);
    } else if (kind == Kind::Text) {
      read.text = bytes(size());
    } else if (kind == Kind::Struct) {
      for (Kind field = next_kind(); field != Kind::Absent; field = next_kind()) {
        const auto id = static_cast<int16_t>(number(2));
        read.set(id, value(field, depth + 1));
      }
    } else if (kind == Kind::Map || kind == Kind::Set || kind == Kind::List) {
      if (kind == Kind::Map) read.key_kind = next_kind();
      read.item_kind = next_kind();
      for (size_t left = size(); left > 0; --left) {
        if (kind == Kind::Map) read.items.push_back(value(read.key_kind, depth + 1));
        read.items.push_back(value(read.item_kind, depth + 1));
      }
    } else {
      fail_garbled();
    }
    return read;
  }

  [[noreturn]] static void fail_garbled() {
    fail(ErrorKind::Io, "its reply is not in Thrift's binary protocol");
  }

 private:
  Kind next_kind() { return static_cast<Kind>(number(1)); }

  size_t size() {
    const auto count = static_cast<size_t>(number(4));
    if (count > Client::kMaxReplyBytes) fail_garbled();
    return count;
  }

  std::string_view bytes(size_t count) {
    constexpr size_t kPiece = 65'536;
    total_ += count;
    if (total_ > Client::kMaxReplyBytes) fail(ErrorKind::Io, "its reply is over 1 GiB");
    while (buffer_.size() - at_ < count) {
      buffer_.erase(0, std::exchange(at_, 0));
      const size_t held = buffer_.size();
      buffer_.resize(held + kPiece);
      const ssize_t got = recv(socket_, &buffer_[held], kPiece, 0);
      if (got == 0)
        fail(ErrorKind::Io, "it closed the connection, as it does if it wants Kerberos or TLS");
      if (got < 0 && errno != EINTR) fail_from_errno();
      buffer_.resize(held + std::max<ssize_t>(got, 0));
    }
    at_ += count;
    return std::string_view(buffer_).substr(at_ - count, count);
  }

  int socket_;
  std::string buffer_;
  size_t at_ = 0;
  size_t total_ = 0;
};

int connect_to(const std::string& address, int64_t timeout_ms) {
  const size_t colon = address.rfind(':');
  const bool has_port = colon != address.npos && !address.ends_with(']');
  std::string host = address.substr(0, has_port ? colon : address.npos);
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const std::string port = has_port ? address.substr(colon + 1) : "9083";
  if (const int error = getaddrinfo(host.c_str(), port.c_str(), &wanted, &found))
    fail(ErrorKind::Io, "{}", gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
    const int descriptor = socket(one->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const timeval timeout{timeout_ms / 1000, timeout_ms % 1000 * 1000};
    const int on = 1;
    setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (::connect(descriptor, one->ai_addr, one->ai_addrlen) == 0) return descriptor;
    const int cause = errno;
    close(descriptor);
    errno = cause;
  }
  fail_from_errno();
}

}  // namespace

const Value& Value::operator[](int16_t id) const {
  static const Value absent;
  const auto found = fields.find(id);
  return found == fields.end() ? absent : found->second;
}

Value& Value::set(int16_t id, Value value) {
  fields.insert_or_assign(id, std::move(value));
  return *this;
}

Properties Value::as_properties() const {
  Properties values;
  for (size_t i = 0; i + 1 < items.size(); i += 2) values[items[i].text] = items[i + 1].text;
  return values;
}

std::vector<std::string> Value::as_texts() const {
  std::vector<std::string> values;
  for (const Value& item : items) values.push_back(item.text);
  return values;
}

Value list(Kind item_kind, std::vector<Value> items) {
  return {.kind = Kind::List, .items = std::move(items), .item_kind = item_kind};
}

Value texts(const std::vector<std::string>& values) {
  Value made = list(Kind::Text, {});
  for (const std::string& value : values) made.items.push_back(text(value));
  return made;
}

Value text_map(const Properties& values) {
  Value made{.kind = Kind::Map, .key_kind = Kind::Text, .item_kind = Kind::Text};
  for (const auto& [key, value] : values)
    made.items.insert(made.items.end(), {text(key), text(value)});
  return made;
}

void Client::disconnect() {
  if (socket_ >= 0) close(std::exchange(socket_, -1));
}

void Client::connect() {
  // An idle connection has nothing to read, unless the server has closed it.
  pollfd idle{socket_, POLLIN, 0};
  if (socket_ >= 0 && poll(&idle, 1, 0) == 0) return;
  for (const std::string& address : options_.addresses) {
    try {
      disconnect();
      socket_ = connect_to(address, options_.timeout_ms);
      if (!options_.greeting_method.empty()) exchange(options_.greeting_method, options_.greeting);
      return;
    } catch (const Error&) {
      disconnect();
      if (&address == &options_.addresses.back())
        rethrow_in("cannot reach the metastore at", address, ErrorKind::Io);
    }
  }
}

Value Client::exchange(std::string_view method, const Value& arguments) {
  std::string message;
  put_number(message, kVersion | kCall, 4);
  put_value(message, text(std::string(method)));
  put_number(message, ++sequence_, 4);
  put_value(message, arguments);
  std::string framed;
  if (options_.is_framed) put_number(framed, message.size(), 4);
  framed += message;
  for (std::string_view left = framed; !left.empty();) {
    const ssize_t sent = send(socket_, left.data(), left.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) fail_from_errno();
    left.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  ReplyReader reply(socket_);
  if (options_.is_framed) reply.number(4);
  const auto header = static_cast<uint32_t>(reply.number(4));
  if ((header & 0xffff0000) != kVersion || reply.value(Kind::Text).text != method ||
      reply.number(4) != sequence_) {
    ReplyReader::fail_garbled();
  }
  Value result = reply.value(Kind::Struct);
  if ((header & 0xff) == kException) fail(ErrorKind::Io, "{}", result[1].text);
  return result;
}

Value Client::call(std::string_view method, const Value& arguments, bool changes) {
  constexpr int kMostTries = 3;
  const std::lock_guard lock(mutex_);
  for (int tries = 1;; ++tries) {
    connect();
    try {
      return exchange(method, arguments);
    } catch (const Error& error) {
      disconnect();
      const std::string_view cause = error.what();
      if (changes)
        fail(ErrorKind::CommitUnknown, "the metastore may or may not have made the change: {}",
             cause);
      if (tries == kMostTries) fail(ErrorKind::Io, "the metastore's {}: {}", method, cause);
    }
  }
}

}  // namespace serac::thrift
