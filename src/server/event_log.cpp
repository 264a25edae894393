#include "server/event_log.h"

#include <algorithm>
#include <format>

#include "base/text.h"
#include "server/process_memory.h"

namespace serac::server {
namespace {

constexpr size_t kMaxLoggedCharacters = 2000;

std::string loggable(std::string_view text) {
  return as_utf8(first_code_points(text, kMaxLoggedCharacters));
}

std::string metric_heading(std::string_view name, std::string_view type, std::string_view help) {
  return std::format("# HELP {0} {2}\n# TYPE {0} {1}\n", name, type, help);
}

}  // namespace

void EventLog::request(const Request& request, const Outcome& outcome) {
  const int64_t micros = outcome.duration.count();
  {
    const std::lock_guard lock(mutex_);
    Counts& counts = requests_[outcome.operation];
    ++counts.by_status[outcome.status];
    ++counts.by_duration[std::ranges::lower_bound(kBucketMicros, micros) - kBucketMicros.begin()];
    counts.micros += micros;
  }
  if (!write_) return;
  JsonWriter line = start_line("request");
  line.key("peer").string(request.peer);
  if (!outcome.user.empty()) line.key("user").string(loggable(outcome.user));
  line.key("method").string(loggable(request.method)).key("path").string(loggable(request.path));
  line.key("status").number(outcome.status).key("micros").number(micros);
  if (!outcome.error.empty()) line.key("error").string(loggable(outcome.error));
  write_(line.end_object().take());
}

void EventLog::event(std::string_view name, const Properties& texts, std::string_view json) {
  {
    const std::lock_guard lock(mutex_);
    ++events_[std::string(name)];
  }
  if (!write_) return;
  JsonWriter line = start_line(name);
  for (const auto& [key, text] : texts) line.key(key).string(loggable(text));
  if (!json.empty()) line.key("details").raw(json);
  write_(line.end_object().take());
}

std::string EventLog::metrics() const {
  const std::lock_guard lock(mutex_);
  std::string text = metric_heading("serac_requests_total", "counter", "Requests answered.");
  for (const auto& [operation, counts] : requests_) {
    for (const auto& [status, count] : counts.by_status) {
      text += std::format("serac_requests_total{{operation=\"{}\",status=\"{}\"}} {}\n", operation,
                          status, count);
    }
  }
  text += metric_heading("serac_request_seconds", "histogram",
                         "Time from a request's head to its reply.");
  for (const auto& [operation, counts] : requests_) {
    int64_t so_far = 0;
    for (size_t i = 0; i < counts.by_duration.size(); ++i) {
      so_far += counts.by_duration[i];
      const std::string limit =
          i < kBucketMicros.size() ? std::format("{:g}", kBucketMicros[i] / 1e6) : "+Inf";
      text += std::format("serac_request_seconds_bucket{{operation=\"{}\",le=\"{}\"}} {}\n",
                          operation, limit, so_far);
    }
    text += std::format("serac_request_seconds_sum{{operation=\"{}\"}} {}\n", operation,
                        static_cast<double>(counts.micros) / 1e6);
    text += std::format("serac_request_seconds_count{{operation=\"{}\"}} {}\n", operation, so_far);
  }
  text += metric_heading("serac_events_total", "counter", "Lines of the log other than requests.");
  for (const auto& [name, count] : events_)
    text += std::format("serac_events_total{{event=\"{}\"}} {}\n", name, count);
  text += metric_heading("process_resident_memory_bytes", "gauge", "Memory in use.");
  return text + std::format("process_resident_memory_bytes {}\n", resident_bytes());
}

JsonWriter EventLog::start_line(std::string_view name) const {
  JsonWriter line;
  line.begin_object().key("event").string(name).key("timestamp_ms").number(runtime_.now_ms());
  return line;
}

}  // namespace serac::server
