#include <algorithm>
#include <format>
#include <map>
#include <utility>

#include "base/error.h"
#include "ingest/source/source.h"
#include "kafka/consumer.h"

namespace serac::ingestion {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

constexpr auto kConnectTimeout = 20s;
constexpr auto kCheckTimeout = 2s;
constexpr auto kTopicCheckInterval = 5s;

class TopicReader {
 public:
  TopicReader(const IngestOptions& options, const kafka::Address& address, const Resumption& from,
              Feed& feed, const std::stop_token& stop)
      : options_(options),
        topic_(address.topic),
        from_(from),
        feed_(feed),
        stop_(stop),
        id_(from.source_id),
        consumer_(address, options.kafka, options.log) {}

  void run() {
    feed_.set_form({.format = options_.format.value_or(InputFormat::Jsonl)});
    adopt(consumer_.describe(kConnectTimeout, stop_), true);
    // Another run would find other offsets to be the latest.
    if (options_.start_at_latest && from_.offsets.empty()) feed_.flush();
    auto next_topic_check = SteadyClock::now() + kTopicCheckInterval;
    auto next_progress_check = SteadyClock::now();
    while (!stop_.stop_requested() && !is_at_end()) {
      now_ = SteadyClock::now();
      consumer_.poll([this](std::span<const kafka::Consumer::Event> events) {
        for (const kafka::Consumer::Event& event : events) take(event);
        hand_over();
      });
      if (now_ >= next_progress_check) {
        check_progress();
        next_progress_check = SteadyClock::now() + 250ms;
      }
      if (now_ >= next_topic_check) {
        check_topic();
        next_topic_check = SteadyClock::now() + kTopicCheckInterval;
      }
    }
    if (stop_.stop_requested()) return;
    for (const auto& [number, partition] : partitions_) {
      if (!partition.had_record) feed_.set_idle(number, true);
    }
  }

 private:
  struct Partition {
    int64_t next = 0;
    int64_t end_at_start = 0;
    bool has_caught_up = false;
    bool had_record = false;
    /// When to ask whether it is idle.
    SteadyClock::time_point idle_check{};
  };

  bool is_at_end() const {
    return options_.stop_at_end && std::ranges::all_of(partitions_, [](const auto& entry) {
             return entry.second.has_caught_up || entry.second.next >= entry.second.end_at_start;
           });
  }

  void adopt(const kafka::Consumer::Topic& topic, bool is_first) {
    if (!id_.empty() && !topic.id.empty() && id_ != topic.id) {
      fail(ErrorKind::Invalid,
           "the topic {} is not the one that the table has offsets of: it was created anew, or is "
           "in another cluster; pass --name to read it as a new source",
           topic_);
    }
    if (!topic.id.empty()) id_ = topic.id;
    for (const int32_t number : options_.partitions) {
      if (number >= 0 && number < topic.partitions) continue;
      fail(ErrorKind::Invalid, "the topic {} has the partitions 0 to {}, and not {}", topic_,
           topic.partitions - 1, number);
    }
    feed_.set_topic(id_, topic.partitions);
    for (int32_t number = 0; number < topic.partitions; ++number) {
      const bool is_own =
          options_.partitions.empty() || std::ranges::contains(options_.partitions, number);
      if (is_own && !partitions_.contains(number)) start(number, is_first);
    }
  }

  void start(int32_t number, bool is_first) {
    const kafka::Consumer::Range range = consumer_.range_of(number, kConnectTimeout);
    // A partition that was added since the job first ran is read whole.
    const bool skips = options_.start_at_latest && is_first && from_.offsets.empty();
    const auto known = from_.offsets.find(number);
    const int64_t offset = known != from_.offsets.end() ? known->second.offset
                           : skips                      ? range.end
                                                        : range.first;
    partitions_[number] = {.next = offset,
                           .end_at_start = range.end,
                           .idle_check = SteadyClock::now() + options_.idle_timeout};
    feed_.set_end(number, range.end);
    resume(number, range);
  }

  void resume(int32_t number, kafka::Consumer::Range range) {
    int64_t& next = partitions_[number].next;
    if (next < range.first || next > range.end) {
      const std::string loss = std::format(
          "partition {} of the topic {} is to be read from offset {}, but Kafka now {} at {}",
          number, topic_, next, next < range.first ? "starts" : "ends",
          std::clamp(next, range.first, range.end));
      if (!options_.accept_lost_records) {
        fail(ErrorKind::NotFound, "{}, so records are lost; pass --accept-lost-records to go on",
             loss);
      }
      if (options_.log) options_.log("Records are lost: " + loss);
      next = std::clamp(next, range.first, range.end);
    }
    feed_.move_to(number, {next});
    consumer_.start(number, next);
  }

  void take(const kafka::Consumer::Event& event) {
    using Kind = kafka::Consumer::Event::Kind;
    Partition& partition = partitions_.at(event.partition);
    if (event.kind != Kind::Record) hand_over();
    if (event.kind == Kind::OutOfRange) {
      const kafka::Consumer::Range range = consumer_.range_of(event.partition, kConnectTimeout);
      if (partition.next >= range.first && partition.next <= range.end &&
          !options_.accept_lost_records) {
        fail(ErrorKind::NotFound,
             "Kafka has cut partition {} of the topic {} back to before offset {}, so records may "
             "be lost",
             event.partition, topic_, partition.next);
      }
      return resume(event.partition, range);
    }
    if (event.offset < partition.next) return;
    if (event.kind == Kind::CaughtUp) {
      // Transactions leave offsets that hold no record.
      partition.has_caught_up = true;
      partition.next = event.offset;
      return feed_.move_to(event.partition, {event.offset});
    }
    partition.next = event.offset + 1;
    partition.had_record = true;
    partition.idle_check = now_ + options_.idle_timeout;
    records_.push_back({event.partition, event.offset, {partition.next}, event.key, event.value});
  }

  void hand_over() {
    feed_.add(records_);
    records_.clear();
  }

  void check_progress() {
    for (auto& [number, partition] : partitions_) {
      if (const std::optional<int64_t> end = consumer_.known_end(number))
        feed_.set_end(number, *end);
      if (options_.watermark.empty() || now_ < partition.idle_check) continue;
      // Silence alone could be a broker that is down, or a transaction that is still open.
      bool is_idle = false;
      try {
        is_idle = consumer_.range_of(number, kCheckTimeout).end <= partition.next &&
                  consumer_.known_end(number) <= partition.next;
      } catch (const Error& error) {
        if (options_.log) options_.log(error.what());
      }
      feed_.set_idle(number, is_idle);
      partition.idle_check = SteadyClock::now() + kTopicCheckInterval;
      if (stop_.stop_requested()) return;
    }
  }

  void check_topic() {
    try {
      adopt(consumer_.describe(kCheckTimeout, stop_), false);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Io) throw;
      if (options_.log) options_.log(error.what());
    }
  }

  const IngestOptions& options_;
  const std::string topic_;
  const Resumption& from_;
  Feed& feed_;
  const std::stop_token& stop_;
  std::string id_;
  kafka::Consumer consumer_;
  std::map<int32_t, Partition> partitions_;
  /// They point into the events that are being taken.
  std::vector<Record> records_;
  SteadyClock::time_point now_;
};

class TopicSource final : public Source {
 public:
  explicit TopicSource(const IngestOptions& options)
      : options_(options),
        address_(kafka::parse_address(options.from).value()),
        name_{SourceName::Kind::Topic, address_.topic,
              options.name.empty() ? "kafka:" + address_.topic : options.name} {
    // A job that cannot read must not take over from one that can.
    kafka::Consumer(address_, options.kafka, nullptr).describe(kConnectTimeout, options.stop);
  }

  const SourceName& name() const override { return name_; }

  void read(const Resumption& from, const std::vector<std::string>& /*columns*/, Feed& feed,
            const std::stop_token& stop) override {
    TopicReader(options_, address_, from, feed, stop).run();
  }

 private:
  const IngestOptions& options_;
  const kafka::Address address_;
  const SourceName name_;
};

}  // namespace

std::unique_ptr<Source> open_topic(const IngestOptions& options) {
  return std::make_unique<TopicSource>(options);
}

}  // namespace serac::ingestion
