#include "kafka/consumer.h"

#include <librdkafka/rdkafka.h>

#include <array>
#include <utility>

#include "base/cancellation.h"

namespace serac::kafka {
namespace {

constexpr int kWaitSliceMs = 50;

template <typename T>
std::unique_ptr<T, void (*)(T*)> owned(T* object, void (*destroy)(T*)) {
  return {object, destroy};
}

Client::Settings consumer_settings(const Properties& given) {
  return {.fixed = {{"auto.offset.reset", "error"},
                    {"enable.auto.commit", "false"},

                    {"enable.auto.offset.store", "false"},
                    {"enable.partition.eof", "true"}},
          .defaults = {{"check.crcs", "true"},
                       {"fetch.queue.backoff.ms", "10"},
                       {"fetch.wait.max.ms", "100"},
                       {"queued.max.messages.kbytes", "16384"},
                       {"queued.min.messages", "20000"}},
          .given = given};
}

std::optional<std::string_view> bytes_at(const void* bytes, size_t size) {
  if (bytes == nullptr) return std::nullopt;
  return std::string_view(static_cast<const char*>(bytes), size);
}

}  // namespace

Consumer::Consumer(const Address& address, const Properties& settings, Log log)
    : topic_name_(address.topic),
      client_(Client::Role::Consumer, address, consumer_settings(settings), std::move(log)),
      topic_(rd_kafka_topic_new(client_.handle(), address.topic.c_str(), nullptr),
             rd_kafka_topic_destroy),
      queue_(rd_kafka_queue_new(client_.handle()), rd_kafka_queue_destroy) {
  if (!topic_) client_.fail_to("open", rd_kafka_last_error());
}

Consumer::~Consumer() {
  for (const int32_t partition : started_) rd_kafka_consume_stop(topic_.get(), partition);
}

Consumer::Topic Consumer::describe(std::chrono::milliseconds timeout,
                                   const std::stop_token& stop) const {
  rd_kafka_t* handle = client_.handle();
  const char* name = topic_name_.c_str();
  const auto replies = owned(rd_kafka_queue_new(handle), rd_kafka_queue_destroy);
  const auto topics =
      owned(rd_kafka_TopicCollection_of_topic_names(&name, 1), rd_kafka_TopicCollection_destroy);
  const auto options = owned(rd_kafka_AdminOptions_new(handle, RD_KAFKA_ADMIN_OP_DESCRIBETOPICS),
                             rd_kafka_AdminOptions_destroy);
  rd_kafka_AdminOptions_set_request_timeout(options.get(), static_cast<int>(timeout.count()),
                                            nullptr, 0);
  rd_kafka_DescribeTopics(handle, topics.get(), options.get(), replies.get());
  auto reply = owned<rd_kafka_event_t>(nullptr, rd_kafka_event_destroy);
  while (!reply) {
    throw_if_stopped(stop);
    if (started_.empty() && client_.was_refused()) {
      client_.fail_to("reach", RD_KAFKA_RESP_ERR__AUTHENTICATION);
    }
    rd_kafka_poll(handle, 0);
    reply.reset(rd_kafka_queue_poll(replies.get(), kWaitSliceMs));
  }
  if (const auto code = rd_kafka_event_error(reply.get())) client_.fail_to("reach", code);
  size_t count = 0;
  const rd_kafka_TopicDescription_t* topic = rd_kafka_DescribeTopics_result_topics(
      rd_kafka_event_DescribeTopics_result(reply.get()), &count)[0];
  if (const rd_kafka_error_t* error = rd_kafka_TopicDescription_error(topic)) {
    client_.fail_to("read", rd_kafka_error_code(error));
  }
  rd_kafka_TopicDescription_partitions(topic, &count);
  const rd_kafka_Uuid_t* id = rd_kafka_TopicDescription_topic_id(topic);
  const bool has_id = id != nullptr && (rd_kafka_Uuid_most_significant_bits(id) != 0 ||
                                        rd_kafka_Uuid_least_significant_bits(id) != 0);
  return {has_id ? rd_kafka_Uuid_base64str(id) : "", static_cast<int32_t>(count)};
}

Consumer::Range Consumer::range_of(int32_t partition, std::chrono::milliseconds timeout) const {
  Range range;
  const auto code =
      rd_kafka_query_watermark_offsets(client_.handle(), topic_name_.c_str(), partition,
                                       &range.first, &range.end, static_cast<int>(timeout.count()));
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) client_.fail_to("find the offsets of", code);
  return range;
}

std::optional<int64_t> Consumer::known_end(int32_t partition) const {
  Range range{-1, -1};
  rd_kafka_get_watermark_offsets(client_.handle(), topic_name_.c_str(), partition, &range.first,
                                 &range.end);
  return range.end < 0 ? std::nullopt : std::optional(range.end);
}

void Consumer::start(int32_t partition, int64_t offset) {
  if (started_.erase(partition) > 0) rd_kafka_consume_stop(topic_.get(), partition);
  if (rd_kafka_consume_start_queue(topic_.get(), partition, offset, queue_.get()) != 0) {
    client_.fail_to("read", rd_kafka_last_error());
  }
  started_.insert(partition);
}

void Consumer::poll(const std::function<void(std::span<const Event>)>& visit) {
  struct Messages {
    std::array<rd_kafka_message_t*, 2048> all;
    ssize_t count = 0;

    ~Messages() {
      for (ssize_t i = 0; i < count; ++i) rd_kafka_message_destroy(all[i]);
    }
  } messages;
  rd_kafka_poll(client_.handle(), 0);
  messages.count = rd_kafka_consume_batch_queue(queue_.get(), kWaitSliceMs, messages.all.data(),
                                                messages.all.size());
  events_.clear();
  for (ssize_t i = 0; i < messages.count; ++i) {
    const rd_kafka_message_t& message = *messages.all[i];
    switch (message.err) {
      case RD_KAFKA_RESP_ERR_NO_ERROR:
        events_.push_back({Event::Kind::Record, message.partition, message.offset,
                           bytes_at(message.key, message.key_len),
                           bytes_at(message.payload, message.len)});
        break;
      case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        events_.push_back({Event::Kind::CaughtUp, message.partition, message.offset});
        break;
      case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
      case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
        events_.push_back({Event::Kind::OutOfRange, message.partition});
        break;
      default: client_.fail_to("read", message.err);
    }
  }
  visit(events_);
}

}  // namespace serac::kafka
