#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <string_view>

#include "kafka/client.h"

struct rd_kafka_queue_s;
struct rd_kafka_topic_s;

namespace serac::kafka {

/// Sends messages to a topic, so that retries neither repeat nor reorder them. Not thread-safe.
/// Those that are not delivered when it is destroyed are dropped.
class Producer {
 public:
  /// Throws unless a broker answers and has the topic. `stop` cancels any wait, now or later.
  Producer(const Address& address, const Properties& settings, Log log, std::stop_token stop);
  ~Producer();

  /// Messages with one key share a partition. Those with an empty key have none, and all go to the
  /// first. It waits while too many are under way, and may throw for an earlier one.
  void send(std::string_view key, std::string_view value);
  /// Returns once all replicas in sync have every message.
  void flush();

 private:
  void find_topic(std::chrono::milliseconds patience);
  void take_reports();
  [[noreturn]] void fail_to_send(int code) const;

  Client client_;
  const std::stop_token stop_;
  std::unique_ptr<rd_kafka_queue_s, void (*)(rd_kafka_queue_s*)> reports_;
  std::unique_ptr<rd_kafka_topic_s, void (*)(rd_kafka_topic_s*)> topic_;
  int64_t unreported_ = 0;
};

}  // namespace serac::kafka
