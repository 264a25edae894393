#include "ingest/metrics.h"

#include <array>
#include <chrono>
#include <format>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "server/http/http_server.h"

namespace serac::ingestion {
namespace {

/// A name that ends in _total is a counter, and one with _seconds is kept in microseconds.
struct Series {
  std::string_view name;
  Metrics::Number Metrics::* value;
  std::string_view help;
};

constexpr std::array<Series, 17> kSeries{{
    {"records_total", &Metrics::records, "Records committed, the bad ones among them"},
    {"dead_letters_total", &Metrics::dead_letters, "Records set aside"},
    {"stale_changes_total", &Metrics::stale_changes, "Keys whose change lost by its order"},
    {"records_per_second", &Metrics::records_per_second, "Between the last two commits"},
    {"lag_records", &Metrics::lag_records, "Records in the source that are not committed"},
    {"commits_total", &Metrics::commits, "Snapshots made of records or offsets"},
    {"commit_failures_total", &Metrics::commit_failures, "Commits that failed and were repeated"},
    {"commit_seconds_total", &Metrics::commit_time, "Spent on decoding, writing and committing"},
    {"last_commit_timestamp_seconds", &Metrics::last_commit_at, "When the last commit was made"},
    {"watermark_timestamp_seconds", &Metrics::watermark, "The table is complete up to this time"},
    {"compactions_total", &Metrics::compactions, "Compactions committed"},
    {"compaction_failures_total", &Metrics::compaction_failures, "Compactions that failed"},
    {"expired_snapshots_total", &Metrics::expired_snapshots, "Snapshots expired"},
    {"expiry_failures_total", &Metrics::expiry_failures, "Expiries that failed"},
    {"backlog_files", &Metrics::backlog, "Small or delete files that one partition has, at most"},
    {"slowed", &Metrics::is_slowed, "1 while the job waits for compaction"},
    {"key_index_bytes", &Metrics::key_index_bytes, "Memory that the key index takes"},
}};

std::string label_value(std::string_view text) {
  return replace_all(replace_all(replace_all(server::as_utf8(text), "\\", "\\\\"), "\"", "\\\""),
                     "\n", "\\n");
}

}  // namespace

std::string Metrics::text(std::string_view table, std::string_view source) const {
  const std::string labels =
      std::format(R"({{table="{}",source="{}"}})", label_value(table), label_value(source));
  std::string text;
  for (const auto& [name, value, help] : kSeries) {
    const int64_t number = this->*value;
    text += std::format(
        "# HELP serac_ingest_{0} {1}\n# TYPE serac_ingest_{0} {2}\nserac_ingest_{0}{3} {4}\n", name,
        help, name.ends_with("_total") ? "counter" : "gauge", labels,
        name.contains("_seconds") ? std::format("{:.6f}", static_cast<double>(number) / 1e6)
                                  : std::to_string(number));
  }
  return text;
}

std::jthread serve_metrics(const std::string& address, std::function<std::string()> text,
                           const std::function<void(std::string_view)>& log) {
  const size_t colon = address.rfind(':');
  std::string host = colon == std::string::npos ? "127.0.0.1" : address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const int64_t port = parse_integer(address.substr(colon + 1)).value_or(-1);
  if (host.empty() || !std::in_range<uint16_t>(port)) {
    fail(ErrorKind::Invalid, "--metrics takes PORT or HOST:PORT, not '{}'", address);
  }
  auto listener = std::make_unique<server::Listener>(host, static_cast<uint16_t>(port));
  listener->listen();
  if (log) log(std::format("Metrics are at http://{}/metrics", listener->address()));
  const auto answer = [text = std::move(text)](const server::Request& request) -> server::Reply {
    if (request.path != "/metrics") return {.status = 404};
    if (request.method != "GET" && request.method != "HEAD") return {.status = 405};
    return {200, server::shared_text(text()), "text/plain; version=0.0.4; charset=utf-8"};
  };
  return std::jthread([listener = std::move(listener), answer](const std::stop_token& stop) {
    const auto ignore = [](const std::string&, const server::Refusal&) {};
    server::HttpServer(nullptr, std::chrono::seconds(30), {answer, ignore}).run(*listener, stop);
  });
}

}  // namespace serac::ingestion
