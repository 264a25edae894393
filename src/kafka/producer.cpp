#include "kafka/producer.h"

#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"

namespace serac::kafka {
namespace {

Client::Settings producer_settings(const Properties& given) {
  Client::Settings settings{.given = given};
  settings.fixed = {{"enable.idempotence", "true"},
                    {"delivery.report.only.error", "false"},
                    {"allow.auto.create.topics", "false"}};
  // Java's partitioner, so that other producers of a key agree.
  settings.defaults = {{"partitioner", "murmur2"}, {"queue.buffering.max.kbytes", "65536"}};
  return settings;
}

/// No longer than a message would be given.
std::chrono::milliseconds patience_for_broker(const Properties& given) {
  constexpr int64_t kLongestMs = 30'000;
  const int64_t ms =
      parse_integer(find_property(given, "message.timeout.ms").value_or("")).value_or(0);
  return std::chrono::milliseconds(ms > 0 ? std::min(ms, kLongestMs) : kLongestMs);
}

}  // namespace

Producer::Producer(const Address& address, const Properties& settings, Log log,
                   std::stop_token stop)
    : client_(Client::Role::Producer, address, producer_settings(settings), std::move(log)),
      stop_(std::move(stop)),
      reports_(rd_kafka_queue_get_main(client_.handle()), rd_kafka_queue_destroy),
      topic_(rd_kafka_topic_new(client_.handle(), address.topic.c_str(), nullptr),
             rd_kafka_topic_destroy) {
  if (!topic_) fail_to_send(rd_kafka_last_error());
  find_topic(patience_for_broker(settings));
}

Producer::~Producer() {
  rd_kafka_purge(client_.handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
}

void Producer::find_topic(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // Short tries notice a refusal or a stop early, and longer ones let a slow broker answer.
  for (int try_ms = 250;; try_ms = std::min(try_ms * 2, 4000)) {
    throw_if_stopped(stop_);
    const rd_kafka_metadata_t* found = nullptr;
    rd_kafka_resp_err_t code = rd_kafka_metadata(client_.handle(), 0, topic_.get(), &found, try_ms);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
      code = found->topic_cnt == 1 ? found->topics[0].err : RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
      rd_kafka_metadata_destroy(found);
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE) {
        return;
      }
      fail_to_send(code);
    }
    if (client_.was_refused() || std::chrono::steady_clock::now() > deadline) fail_to_send(code);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

void Producer::send(std::string_view key, std::string_view value) {
  const int32_t partition = key.empty() ? 0 : RD_KAFKA_PARTITION_UA;
  const char* key_bytes = key.empty() ? nullptr : &key.front();
  while (rd_kafka_produce(topic_.get(), partition, RD_KAFKA_MSG_F_COPY,
                          const_cast<char*>(value.data()), value.size(), key_bytes, key.size(),
                          nullptr) != 0) {
    const rd_kafka_resp_err_t code = rd_kafka_last_error();
    if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || unreported_ == 0) fail_to_send(code);
    take_reports();
  }
  ++unreported_;
}

void Producer::flush() {
  while (unreported_ > 0) take_reports();
}

void Producer::take_reports() {
  constexpr int kWaitMs = 50;
  throw_if_stopped(stop_);
  const std::unique_ptr<rd_kafka_event_t, decltype(&rd_kafka_event_destroy)> event(
      rd_kafka_queue_poll(reports_.get(), kWaitMs), rd_kafka_event_destroy);
  if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_DR) {
    if (client_.was_refused()) fail_to_send(RD_KAFKA_RESP_ERR__AUTHENTICATION);
    return;
  }
  while (const rd_kafka_message_t* report = rd_kafka_event_message_next(event.get())) {
    if (report->err != RD_KAFKA_RESP_ERR_NO_ERROR) fail_to_send(report->err);
    --unreported_;
  }
}

void Producer::fail_to_send(int code) const {
  if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
    fail(ErrorKind::Invalid,
         "a message is too large for the topic {}: raise its max.message.bytes, and the Kafka "
         "setting message.max.bytes",
         rd_kafka_topic_name(topic_.get()));
  }
  const rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(client_.handle(), nullptr, 0);
  client_.fail_to("write to", fatal != RD_KAFKA_RESP_ERR_NO_ERROR ? fatal : code);
}

}  // namespace serac::kafka
