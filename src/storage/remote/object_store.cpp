#include "storage/remote/object_store.h"

#include <algorithm>
#include <chrono>
#include <sstream>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "net/secrets.h"

namespace serac::remote {
namespace {

bool refuses_credentials(const net::Response& response) {
  return response.status == 401 || response.status == 403 ||
         (response.status == 400 && response.body.contains("Token"));
}

net::RetryWaits retry_waits(const Properties& settings) {
  const auto milliseconds = [&](std::string_view key, int64_t usual) {
    constexpr int64_t kDayMs = 86'400'000;
    return std::min(integer_property(settings, key, usual), kDayMs);
  };
  net::RetryWaits waits;
  if (settings.contains("s3.retry.min-wait-ms")) {
    waits.shortest_ms = milliseconds("s3.retry.min-wait-ms", 0);
    waits.first_ms = waits.first_throttled_ms = std::max<int64_t>(waits.shortest_ms, 1);
  }
  waits.longest_ms =
      milliseconds("s3.retry.max-wait-ms", std::max(waits.longest_ms, waits.shortest_ms));
  return waits;
}

}  // namespace

ObjectStore::ObjectStore(StoreSetup setup)
    : setup_(std::move(setup)), settings_(setup_.settings->get()) {}

net::Response ObjectStore::exchange(net::Request request, const Properties& current_settings) {
  authorize(request, current_settings);
  net::Response response = setup_.http->send(request);
  // Not all credentials are in the settings, and a store may quote one that it refuses.
  if (!response.succeeded()) response.body = net::without_secrets(response.body, request.headers);
  return response;
}

net::Response ObjectStore::retrying(const std::function<net::Response()>& attempt) const {
  const int64_t retries = integer_property(settings_, "s3.retry.num-retries", 5);
  return net::with_retries(setup_.runtime, retries, attempt, retry_waits(settings_));
}

void ObjectStore::refuse_if_busy(const net::Response& response) const {
  if (response.is_throttled || response.status == 429 || response.status == 503) refuse(response);
}

net::Response ObjectStore::call(const net::Request& request) {
  return retrying([&] {
    const Properties current = setup_.settings->get();
    net::Response response = exchange(request, current);
    if (setup_.is_lent && refuses_credentials(response) && setup_.settings->replace(current)) {
      response = exchange(request, setup_.settings->get());
    }
    return response;
  });
}

net::Response ObjectStore::must(const net::Request& request) {
  net::Response response = call(request);
  if (!response.succeeded()) refuse(response);
  return response;
}

void ObjectStore::refuse(const net::Response& response) const {
  const std::string said = net::quotable(complaint(response), setup_.settings->get());
  fail(response.status == 404 ? ErrorKind::NotFound : ErrorKind::Io, "{}{}{}", response.summary(),
       said.empty() ? "" : ": ", said);
}

std::string ObjectStore::get(const std::string& key) { return must(download(key)).body; }

int64_t ObjectStore::read(const std::string& key, int64_t offset, std::span<char> out,
                          std::optional<int64_t> /*expected_size*/) {
  net::Request request = download(key);
  request.headers["range"] = std::format("bytes={}-{}", offset, offset + std::ssize(out) - 1);
  request.into = out;
  const net::Response response = call(request);
  if (response.status == 416 && offset == 0) return 0;
  if (response.status == 416) fail(ErrorKind::Corrupt, "it ends before offset {}", offset + 1);
  if (!response.succeeded()) refuse(response);
  const auto filled = static_cast<int64_t>(response.filled);
  if (response.status == 200 && offset == 0) return filled;
  const std::string_view range = response.header("content-range");
  const int64_t size = parse_integer(range.substr(range.rfind('/') + 1)).value_or(-1);
  if (!range.starts_with(std::format("bytes {}-", offset)) ||
      filled != std::min(std::ssize(out), size - offset)) {
    fail(ErrorKind::Io, "the store sent other bytes than were asked for");
  }
  return size;
}

int64_t parse_store_time(std::string_view text) {
  for (const char* format : {"%FT%T%Ez", "%FT%T", "%a, %d %b %Y %T"}) {
    std::chrono::sys_time<std::chrono::nanoseconds> time;
    std::istringstream in{std::string(text)};
    if (!(in >> std::chrono::parse(format, time))) continue;
    return duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
  }
  fail(ErrorKind::Io, "the store gave '{}' as a time", first_code_points(text, 60));
}

int64_t parse_store_size(std::string_view text) {
  const std::optional<int64_t> size = parse_integer(text);
  if (!size || *size < 0)
    fail(ErrorKind::Io, "the store gave '{}' as a size", first_code_points(text, 60));
  return *size;
}

}  // namespace serac::remote
