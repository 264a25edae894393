#include <algorithm>
#include <format>
#include <set>

#include "base/text.h"
#include "net/url.h"
#include "server/routes/names.h"

namespace serac::server {
namespace {

constexpr const char* kLocationKey = "location";

Reply namespace_reply(const Namespace& space, const Properties& properties) {
  JsonWriter out;
  return json_reply(out.begin_object()
                        .key("namespace")
                        .strings(space)
                        .key("properties")
                        .properties(properties)
                        .end_object());
}

/// A namespace's folder bounds what its writers may do, so they cannot choose it.
void require_may_move(Exchange& exchange, const Properties& set) {
  if (!exchange.user.may_write({}))
    refuse_as_forbidden("only a token that may write everywhere can change a namespace's location");
  // It may be an allowed location itself, since tables go inside it.
  if (set.contains(kLocationKey) &&
      !exchange.catalog.allowed().hold(set.at(kLocationKey) + "/table")) {
    exchange.catalog.allowed().require(set.at(kLocationKey));
  }
}

Namespace parent_in_query(Exchange& exchange) {
  const std::string& text = exchange.query["parent"];
  // PyIceberg 0.12 escapes it twice.
  if (text.contains('%') && exchange.request.header("user-agent").starts_with("PyIceberg")) {
    Namespace meant = namespace_from_text(net::url_unescape(text));
    if (exchange.catalog.find_namespace(meant)) return meant;
  }
  return namespace_from_text(text);
}

Reply list_namespaces(Exchange& exchange) {
  Namespace space = parent_in_query(exchange);
  if (!space.empty()) {
    if (!exchange.user.may_see(space)) exchange.require_read(space);
    require_namespace(exchange, space);
  }
  std::vector<std::string> names;
  for (Namespace& child : exchange.catalog.list_namespaces(space)) {
    if (exchange.user.may_see(child)) names.push_back(std::move(child.back()));
  }
  space.emplace_back();
  return page_reply(exchange, "namespaces", names, [&](JsonWriter& out, const std::string& name) {
    space.back() = name;
    out.strings(space);
  });
}

Reply create_namespace(Exchange& exchange) {
  const Namespace space = exchange.json()["namespace"].as_strings();
  const Properties properties = exchange.json().properties_at("properties");
  exchange.require_write(space);
  if (properties.contains(kLocationKey)) require_may_move(exchange, properties);
  Reply reply = namespace_reply(space, properties);
  exchange.reply_for_repeats = *reply.body;
  try {
    exchange.catalog.create_namespace(space, properties);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::AlreadyExists) throw;
    throw Refusal(409, "AlreadyExistsException", "Namespace already exists: " + join(space, "."));
  }
  return reply;
}

Reply load_namespace(Exchange& exchange) {
  const Namespace& space = exchange.id.space;
  if (!exchange.user.may_see(space)) exchange.require_read(space);
  const Properties properties = require_namespace(exchange, space);
  return namespace_reply(space, exchange.user.may_read(space) ? properties : Properties());
}

Reply namespace_exists(Exchange& exchange) {
  load_namespace(exchange);
  return {};
}

Reply update_namespace(Exchange& exchange) {
  const Properties set = exchange.json().properties_at("updates");
  std::set<std::string> removals;
  for (const Json& key : exchange.json().items_at("removals")) removals.emplace(key.as_string());
  const Properties before = require_namespace(exchange, exchange.id.space);
  std::vector<std::string> removed;
  std::vector<std::string> missing;
  for (const std::string& key : removals) {
    if (set.contains(key))
      throw Refusal(422, "UnprocessableEntityException",
                    std::format("the property {} is both set and removed", key));
    (before.contains(key) ? removed : missing).push_back(key);
  }
  if (set.contains(kLocationKey) || std::ranges::contains(removed, kLocationKey))
    require_may_move(exchange, set);
  JsonWriter out;
  out.begin_object().key("updated").begin_array();
  for (const auto& [key, value] : set) out.string(key);
  out.end_array().key("removed").strings(removed).key("missing").strings(missing);
  exchange.reply_for_repeats = out.end_object().take();
  exchange.catalog.update_namespace(exchange.id.space, set, removed);
  return {200, shared_text(exchange.reply_for_repeats)};
}

Reply drop_namespace(Exchange& exchange) {
  if (require_namespace(exchange, exchange.id.space).contains(kLocationKey)) {
    require_may_move(exchange, {});
  }
  try {
    exchange.catalog.drop_namespace(exchange.id.space);
  } catch (const Refusal&) {
    throw;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid) throw;
    throw Refusal(409, "NamespaceNotEmptyException", error.what());
  }
  return {};
}

}  // namespace

std::span<const Route> namespace_routes() {
  static constexpr std::array kRoutes{
      Route{rest::kListNamespaces, "listNamespaces", Need::Own, list_namespaces},
      Route{rest::kCreateNamespace, "createNamespace", Need::Own, create_namespace},
      Route{rest::kLoadNamespace, "loadNamespaceMetadata", Need::Own, load_namespace},
      Route{rest::kNamespaceExists, "namespaceExists", Need::Own, namespace_exists},
      Route{rest::kUpdateNamespace, "updateProperties", Need::Write, update_namespace},
      Route{rest::kDropNamespace, "dropNamespace", Need::Write, drop_namespace}};
  return kRoutes;
}

}  // namespace serac::server
