#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "serac/properties.h"

struct rd_kafka_s;

namespace serac::kafka {

struct Address {
  std::string brokers;
  std::string topic;
};

/// Of kafka://BROKERS/TOPIC. Nothing for text that does not start with kafka://.
std::optional<Address> parse_address(std::string_view url);

using Log = std::function<void(std::string_view line)>;

/// Owns a librdkafka handle, whose queues and topics must be destroyed first.
class Client {
 public:
  enum class Role : uint8_t { Consumer, Producer };

  struct Settings {
    /// What Serac's guarantees rest on. To give one of these is an error.
    Properties fixed{};
    Properties defaults{};
    Properties given{};
  };

  /// `log` hears librdkafka's warnings, on any thread. A producer's delivery reports are events
  /// on the main queue.
  Client(Role role, const Address& address, Settings settings, Log log);
  Client(const Client&) = delete;
  ~Client();

  rd_kafka_s* handle() const { return handle_; }
  /// Throws an Error of `action` and librdkafka's code, with the last trouble that it logged, which
  /// is often the real cause: a refused password shows as a timeout.
  [[noreturn]] void fail_to(std::string_view action, int code) const;
  /// Whether a broker has refused the credentials, or its certificate was not trusted.
  bool was_refused() const;

 private:
  void note(std::string_view line);

  const Address address_;
  const Properties given_;
  const Log log_;
  mutable std::mutex mutex_;
  std::string trouble_;
  bool was_refused_ = false;
  rd_kafka_s* handle_ = nullptr;
};

}  // namespace serac::kafka
