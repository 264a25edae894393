#include "kafka/client.h"

#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/properties.h"
#include "net/secrets.h"

namespace serac::kafka {
namespace {

bool is_topic_name(std::string_view name) {
  constexpr size_t kLongest = 249;
  return !name.empty() && name.size() <= kLongest && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
  });
}

/// The OpenSSL that Serac is linked with has a store of its own, which lacks the system's
/// additions.
void trust_system_certificates(Properties& settings) {
  constexpr const char* kBundle = "/etc/ssl/certs/ca-certificates.crt";
  std::error_code ignored;
  if (settings.contains("ssl.ca.pem") || !std::filesystem::exists(kBundle, ignored)) return;
  settings.emplace("ssl.ca.location", kBundle);
}

}  // namespace

std::optional<Address> parse_address(std::string_view url) {
  constexpr std::string_view kScheme = "kafka://";
  if (!url.starts_with(kScheme)) return std::nullopt;
  const std::string_view rest = url.substr(kScheme.size());
  if (rest.contains('@')) {
    fail(ErrorKind::Invalid,
         "a Kafka address takes no credentials: set sasl.username and sasl.password instead");
  }
  const size_t slash = rest.find('/');
  if (slash == 0 || slash == std::string_view::npos || !is_topic_name(rest.substr(slash + 1))) {
    fail(ErrorKind::Invalid, "'{}' is not of the form kafka://HOST:PORT[,HOST:PORT...]/TOPIC", url);
  }
  return Address{std::string(rest.substr(0, slash)), std::string(rest.substr(slash + 1))};
}

Client::Client(Role role, const Address& address, Settings settings, Log log)
    : address_(address), given_(std::move(settings.given)), log_(std::move(log)) {
  settings.fixed["bootstrap.servers"] = address.brokers;
  for (const auto& [key, value] : settings.fixed) {
    if (find_property(given_, key).value_or(value) == value) continue;
    fail(ErrorKind::Invalid, "the Kafka setting {} must be {}, so leave it out", key, value);
  }
  settings.defaults.insert({{"client.id", "serac"}, {"log_level", "4"}});
  Properties all = overlaid(settings.defaults, given_);
  trust_system_certificates(all);

  std::unique_ptr<rd_kafka_conf_t, decltype(&rd_kafka_conf_destroy)> conf(rd_kafka_conf_new(),
                                                                          rd_kafka_conf_destroy);
  std::array<char, 512> problem{};
  // The fixed ones come last, since some settings have a second name.
  for (const Properties* some : {&all, &settings.fixed}) {
    for (const auto& [key, value] : *some) {
      if (rd_kafka_conf_set(conf.get(), key.c_str(), value.c_str(), problem.data(),
                            problem.size()) == RD_KAFKA_CONF_OK) {
        continue;
      }
      fail(ErrorKind::Invalid, "the Kafka setting {}: {}", key,
           net::quotable(problem.data(), given_));
    }
  }
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_log_cb(conf.get(),
                           [](const rd_kafka_t* from, int, const char*, const char* line) {
                             if (from != nullptr)
                               static_cast<Client*>(rd_kafka_opaque(from))->note(line);
                           });
  if (role == Role::Producer) rd_kafka_conf_set_events(conf.get(), RD_KAFKA_EVENT_DR);
  handle_ = rd_kafka_new(role == Role::Producer ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, conf.get(),
                         problem.data(), problem.size());
  if (handle_ == nullptr) {
    fail(ErrorKind::Invalid, "the Kafka settings: {}", net::quotable(problem.data(), given_));
  }
  std::ignore = conf.release();
}

Client::~Client() { rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }

void Client::note(std::string_view line) {
  if (line.starts_with("[thrd:")) line.remove_prefix(std::min(line.find("]: ") + 3, line.size()));
  const std::string text = net::quotable(line, given_);
  {
    const std::lock_guard lock(mutex_);
    if (was_refused_ && !text.contains("SASL")) return;
    // The count of brokers that are down follows each failure, and would hide its cause.
    if (trouble_.empty() || !text.contains("brokers are down")) trouble_ = text;
    was_refused_ |=
        text.contains("SASL authentication error") || text.contains("certificate verify failed");
  }
  if (log_) log_("Kafka: " + text);
}

bool Client::was_refused() const {
  const std::lock_guard lock(mutex_);
  return was_refused_;
}

void Client::fail_to(std::string_view action, int code) const {
  const std::lock_guard lock(mutex_);
  const bool is_missing =
      code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
  fail(is_missing ? ErrorKind::NotFound : ErrorKind::Io, "cannot {} the topic {} at {}: {}{}",
       action, address_.topic, address_.brokers,
       rd_kafka_err2str(static_cast<rd_kafka_resp_err_t>(code)),
       is_missing || trouble_.empty() ? "" : "; " + trouble_);
}

}  // namespace serac::kafka
