#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <mutex>

#include "base/json.h"
#include "base/runtime.h"
#include "server/http/message.h"

namespace serac::server {

/// What the server has done: as lines of JSON, and as counts for Prometheus. Thread-safe.
class EventLog {
 public:
  struct Outcome {
    /// One of few, since it is a label.
    std::string_view operation = "unknown";
    std::string user{};
    int status = 0;
    std::string error{};
    std::chrono::microseconds duration{};
  };

  EventLog(const Runtime& runtime, std::function<void(std::string_view)> write)
      : runtime_(runtime), write_(std::move(write)) {}

  /// Leaves out the query, the headers and the body, which may hold secrets.
  void request(const Request& request, const Outcome& outcome);
  /// `name` is one of few. `json`, if given, goes in as "details".
  void event(std::string_view name, const Properties& texts, std::string_view json = {});

  /// In Prometheus's text format.
  std::string metrics() const;

 private:
  static constexpr std::array kBucketMicros{100,    500,     1'000,   5'000,     10'000,
                                            50'000, 100'000, 500'000, 1'000'000, 10'000'000};
  struct Counts {
    std::map<int, int64_t> by_status;
    /// The last is for those beyond every bucket.
    std::array<int64_t, kBucketMicros.size() + 1> by_duration{};
    int64_t micros = 0;
  };

  JsonWriter start_line(std::string_view name) const;

  const Runtime& runtime_;
  const std::function<void(std::string_view)> write_;
  mutable std::mutex mutex_;
  std::map<std::string_view, Counts> requests_;
  std::map<std::string, int64_t> events_;
};

}  // namespace serac::server
