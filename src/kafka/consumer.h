#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "kafka/client.h"

struct rd_kafka_topic_s;
struct rd_kafka_queue_s;

namespace serac::kafka {

/// Reads committed records from chosen partitions of one topic. It joins no group, and keeps no
/// offsets in Kafka.
class Consumer {
 public:
  Consumer(const Address& address, const Properties& settings, Log log);
  ~Consumer();

  struct Topic {
    /// Empty before Kafka 2.8.
    std::string id;
    int32_t partitions = 0;
  };
  Topic describe(std::chrono::milliseconds timeout, const std::stop_token& stop) const;

  struct Range {
    int64_t first = 0;
    int64_t end = 0;
  };
  /// Asks a broker.
  Range range_of(int32_t partition, std::chrono::milliseconds timeout) const;
  /// As of the last fetch.
  std::optional<int64_t> known_end(int32_t partition) const;

  /// Also for a partition that is being read.
  void start(int32_t partition, int64_t offset);

  struct Event {
    enum class Kind : uint8_t { Record, CaughtUp, OutOfRange };

    Kind kind = Kind::Record;
    int32_t partition = 0;
    /// Of the record, or else the next.
    int64_t offset = 0;
    std::optional<std::string_view> key{};
    std::optional<std::string_view> value{};
  };
  /// Waits a moment for events, and hands over those that have come.
  void poll(const std::function<void(std::span<const Event>)>& visit);

 private:
  const std::string topic_name_;
  Client client_;
  std::unique_ptr<rd_kafka_topic_s, void (*)(rd_kafka_topic_s*)> topic_;
  std::unique_ptr<rd_kafka_queue_s, void (*)(rd_kafka_queue_s*)> queue_;
  std::set<int32_t> started_;
  std::vector<Event> events_;
};

}  // namespace serac::kafka
