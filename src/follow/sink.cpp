#include "follow/sink.h"

#include "follow/line_sink.h"
#include "kafka/producer.h"

namespace serac::following {
namespace {

template <typename Visit>
void for_each_message(const Messages& messages, const Visit& visit) {
  const std::string_view keys = messages.keys;
  const std::string_view lines = messages.lines;
  Messages::End start;
  for (const Messages::End& end : messages.ends) {
    visit(keys.substr(start.of_key, end.of_key - start.of_key),
          lines.substr(start.of_line, end.of_line - start.of_line - 1));
    start = end;
  }
}

class TopicSink final : public Sink {
 public:
  TopicSink(const FollowOptions& options, const std::stop_token& stop)
      : producer_(kafka::parse_address(options.to).value(), options.kafka, options.log, stop) {}

  void send(const Messages& messages) override {
    for_each_message(messages,
                     [&](std::string_view key, std::string_view row) { producer_.send(key, row); });
  }
  void confirm() override { producer_.flush(); }

 private:
  kafka::Producer producer_;
};

class FunctionSink final : public Sink {
 public:
  explicit FunctionSink(const FollowOptions& options) : take_(options.take) {}

  void send(const Messages& messages) override {
    for_each_message(messages, [&](std::string_view, std::string_view row) { take_(row); });
  }

 private:
  const std::function<void(std::string_view)> take_;
};

}  // namespace

std::unique_ptr<Sink> open_sink(const FollowOptions& options, const std::stop_token& stop) {
  if (!options.to.empty()) return std::make_unique<TopicSink>(options, stop);
  if (options.take) return std::make_unique<FunctionSink>(options);
  return std::make_unique<LineSink>(options.descriptor, !options.checkpoint.empty(), stop);
}

}  // namespace serac::following
