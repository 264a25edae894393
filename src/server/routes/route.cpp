#include "server/routes/route.h"

#include <algorithm>
#include <format>

#include "base/json_depth.h"
#include "base/properties.h"
#include "base/text.h"
#include "net/url.h"

namespace serac::server {
namespace {

struct Pattern {
  const Route* route;
  std::string_view method;
  std::vector<std::string> segments;

  bool fits(std::span<const std::string> path) const {
    return std::ranges::equal(segments, path, [](const std::string& own, const std::string& given) {
      return own.starts_with('{') ? !given.empty() : own == given;
    });
  }
};

const std::vector<Pattern>& patterns() {
  static const std::vector<Pattern> all = [] {
    std::vector<Pattern> made;
    for (const Route& route : all_routes()) {
      const size_t space = route.endpoint.find(' ');
      made.emplace_back(&route, route.endpoint.substr(0, space),
                        split(replace_all(route.endpoint.substr(space + 1), "/{prefix}", ""), '/'));
    }
    return made;
  }();
  return all;
}

void take_values(const Pattern& pattern, std::span<const std::string> path, Exchange& exchange) {
  // Java's client encodes paths as forms are, so it sends a plus sign only for a space.
  const bool plus_is_space =
      exchange.request.header("x-client-version").starts_with("Apache Iceberg");
  for (size_t i = 0; i < path.size(); ++i) {
    const std::string& name = pattern.segments[i];
    if (!name.starts_with('{')) continue;
    std::string value = net::url_unescape(path[i], plus_is_space);
    if (name == "{namespace}") {
      exchange.id.space = namespace_from_text(value);
    } else {
      (name == "{plan-id}" ? exchange.plan_id : exchange.id.name) = std::move(value);
    }
  }
}

/// Below the parser's limit, since what is stored lies deeper in files and replies.
void check_nesting(std::string_view json) {
  constexpr int kMaxDepth = 400;
  if (nests_deeper(json, kMaxDepth)) {
    refuse_as_bad(std::format("the body is nested more than {} deep", kMaxDepth));
  }
}

[[noreturn]] void refuse_right(const User& user, std::string_view right, const Namespace& space) {
  refuse_as_forbidden(std::format("the token of {} may not {} in the namespace {}", user.name,
                                  right, join(space, ".")));
}

}  // namespace

Json Exchange::json() {
  if (!document) {
    check_nesting(body);
    document.emplace(body);
  }
  if (!document->root().is_object()) refuse_as_bad("the body must be a JSON object");
  return document->root();
}

bool Exchange::flag(const std::string& name) const { return bool_property(query, name, false); }

void Exchange::require_read(const Namespace& space) const {
  if (!user.may_read(space)) refuse_right(user, "read", space);
}

void Exchange::require_write(const Namespace& space) const {
  if (!user.may_write(space)) refuse_right(user, "write", space);
}

const std::vector<Route>& all_routes() {
  static const std::vector<Route> all = [] {
    std::vector<Route> routes;
    for (const auto some : {table_routes(), commit_routes(), namespace_routes(), view_routes(),
                            plan_routes(), config_routes()}) {
      routes.insert(routes.end(), some.begin(), some.end());
    }
    return routes;
  }();
  return all;
}

const Route& find_route(Exchange& exchange) {
  const Request& request = exchange.request;
  const std::vector<std::string> path = split(request.path, '/');
  std::vector<std::string> methods;
  for (const Pattern& pattern : patterns()) {
    if (!pattern.fits(path)) continue;
    methods.emplace_back(pattern.method);
    if (pattern.method != request.method) continue;
    take_values(pattern, path, exchange);
    return *pattern.route;
  }
  if (!methods.empty()) {
    throw Refusal(405, "UnsupportedOperationException",
                  std::format("{} does not take {}", request.path, request.method),
                  Properties{{"Allow", join(methods, ", ")}});
  }
  // Clients take a 404 for a missing table.
  const bool is_of_protocol = request.path.starts_with("/v1/");
  throw Refusal(is_of_protocol ? 400 : 404,
                is_of_protocol ? "BadRequestException" : "NotFoundException",
                std::format("there is no route {}", request.path));
}

bool is_uuid(std::string_view text) {
  return text.size() == 36 &&
         std::ranges::all_of(std::array{8, 13, 18, 23}, [&](int i) { return text[i] == '-'; }) &&
         from_hex(replace_all(text, "-", "")).value_or("").size() == 16;
}

Namespace namespace_from_text(std::string_view text) {
  return text.empty() ? Namespace() : split(text, '\x1F');
}

}  // namespace serac::server
