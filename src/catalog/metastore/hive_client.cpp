#include "catalog/metastore/hive_client.h"

#include <unistd.h>

#include <array>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "net/secrets.h"

namespace serac::hms {
namespace {

using thrift::Kind;

std::string user_in(const Properties& settings) {
  for (const std::string& name :
       {split(first_property(settings, {"ugi"}), ':')[0], environment_variable("HADOOP_USER_NAME"),
        environment_variable("USER")}) {
    if (!name.empty()) return name;
  }
  return "serac";
}

thrift::ClientOptions thrift_options(const Properties& settings, const std::string& user) {
  if (bool_property(settings, "hive.kerberos-authentication", false)) {
    fail(ErrorKind::Unsupported, "Serac cannot use Kerberos with a Hive Metastore");
  }
  thrift::ClientOptions options{
      .is_framed = bool_property(settings, "hive.metastore.thrift.framed.transport.enabled", false),
      .timeout_ms = integer_property(settings, "hive.timeout-ms", 60'000, 1),
      .greeting_method = "set_ugi"};
  for (const std::string& uri : split(first_property(settings, {"uri"}), ',')) {
    constexpr std::string_view kScheme = "thrift://";
    if (!trim(uri).starts_with(kScheme) || uri.contains('@'))
      fail(ErrorKind::Invalid, "a Hive Metastore's uri must be thrift://HOST:PORT");
    options.addresses.emplace_back(without_trailing_slashes(trim(uri).substr(kScheme.size())));
  }
  std::vector<std::string> groups = split(first_property(settings, {"ugi"}), ':');
  groups.erase(groups.begin());
  options.greeting = thrift::record().set(1, thrift::text(user)).set(2, thrift::texts(groups));
  return options;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

thrift::Value with_lock_id(int64_t id) {
  return thrift::record().set(1, thrift::integer(id, Kind::Long));
}

/// Finds a lock whose request got no reply.
std::optional<int64_t> lock_of_agent(Client& client, const TableId& id, const std::string& agent) {
  constexpr int16_t kId = 1, kAgent = 13;
  const thrift::Value request =
      thrift::record().set(1, thrift::text(id.space[0])).set(2, thrift::text(id.name));
  const thrift::Value reply = client.ask("show_locks", {request});
  for (const thrift::Value& lock : reply[1].items) {
    if (lock[kAgent].text == agent) return lock[kId].number;
  }
  return std::nullopt;
}

}  // namespace

Client::Client(const Properties& settings)
    : user_(user_in(settings)), thrift_(thrift_options(settings, user_)) {}

thrift::Value Client::call(std::string_view method, Arguments arguments, Exceptions exceptions,
                           bool changes) {
  thrift::Value numbered = thrift::record();
  for (int16_t id = 0; const thrift::Value& argument : arguments) numbered.set(++id, argument);
  thrift::Value result = thrift_.call(method, numbered, changes);
  for (const auto& [id, thrown] : result.fields) {
    if (id < 1) continue;
    const ErrorKind otherwise = changes ? ErrorKind::CommitUnknown : ErrorKind::Io;
    fail(id <= std::ssize(exceptions) ? exceptions.begin()[id - 1] : otherwise, "the metastore: {}",
         net::quotable(thrown[1].text, {}));
  }
  return std::move(result.fields[0]);
}

thrift::Value Client::ask(std::string_view method, Arguments arguments, Exceptions exceptions) {
  return call(method, arguments, exceptions, false);
}

std::optional<thrift::Value> Client::find(std::string_view method, Arguments arguments,
                                          Exceptions exceptions) {
  try {
    return ask(method, arguments, exceptions);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::NotFound) throw;
    return std::nullopt;
  }
}

thrift::Value Client::change(std::string_view method, Arguments arguments, Exceptions exceptions) {
  return call(method, arguments, exceptions, true);
}

TableLock::TableLock(Client& client, const Runtime& runtime, const TableId& id, int64_t timeout_ms,
                     const std::stop_token& stop)
    : client_(client) {
  constexpr int kExclusive = 3, kTableLevel = 2, kAcquired = 1, kWaiting = 2, kOperationUnset = 5;
  thrift::Value component = thrift::record();
  component.set(1, thrift::integer(kExclusive)).set(2, thrift::integer(kTableLevel));
  component.set(3, thrift::text(id.space[0]))
      .set(4, thrift::text(id.name))
      .set(6, thrift::integer(kOperationUnset));
  thrift::Value request = thrift::record();
  request.set(1, thrift::list(Kind::Struct, {component})).set(3, thrift::text(client.user()));
  const std::string agent = "Serac-" + runtime.new_uuid();
  request.set(4, thrift::text(host_name())).set(5, thrift::text(agent));

  const int64_t started_ms = runtime.now_ms();
  thrift::Value reply;
  try {
    // Asked twice, it would queue behind itself.
    reply = client.change("lock", {request});
  } catch (const Error& error) {
    const std::optional<int64_t> made = lock_of_agent(client, id, agent);
    if (!made) {
      fail(ErrorKind::Io, "cannot lock {}, and so nothing was committed: {}", id.to_string(),
           std::string_view(error.what()));
    }
    reply = with_lock_id(*made).set(2, thrift::integer(kWaiting));
  }
  id_ = reply[1].number;
  try {
    for (int64_t wait_ms = 10;
         reply[2].number == kWaiting && runtime.now_ms() - started_ms < timeout_ms;
         wait_ms += wait_ms / 2) {
      runtime.sleep(wait_ms = std::min<int64_t>(wait_ms, 1000));
      throw_if_stopped(stop);
      reply = client.ask("check_lock", {with_lock_id(id_)});
    }
    if (reply[2].number != kAcquired) {
      fail(
          ErrorKind::Conflict,
          "another writer has kept the metastore's lock on it beyond iceberg.hive.lock-timeout-ms");
    }
  } catch (...) {
    release();
    throw;
  }
}

bool TableLock::is_held() {
  try {
    client_.ask("heartbeat", {with_lock_id(id_)});
    return true;
  } catch (const Error&) {
    return false;
  }
}

void TableLock::release() noexcept {
  try {
    client_.ask("unlock", {with_lock_id(id_)});
  } catch (...) {  // NOLINT(bugprone-empty-catch): the metastore lets it lapse
  }
}

}  // namespace serac::hms
