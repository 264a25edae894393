#include "server/routes/names.h"

#include <algorithm>
#include <format>

#include "base/properties.h"
#include "base/text.h"
#include "catalog/rest/rest_session.h"

namespace serac::server {
namespace {

std::string_view title_of(EntryKind kind) { return kind == EntryKind::Table ? "Table" : "View"; }

void require_entry(Exchange& exchange, const TableId& id, EntryKind kind) {
  const std::optional<CatalogEntry> entry = exchange.catalog.store()->find(id);
  if (!entry || entry->kind != kind) refuse_as_missing(id, kind);
}

}  // namespace

std::string plain_name(const TableId& id) {
  return id.space.empty() ? id.name : join(id.space, ".") + '.' + id.name;
}

void refuse_as_missing(const Namespace& space) {
  throw Refusal(404, "NoSuchNamespaceException", "Namespace does not exist: " + join(space, "."));
}

void refuse_as_missing(const TableId& id, EntryKind kind) {
  throw Refusal(404, kind == EntryKind::Table ? "NoSuchTableException" : "NoSuchViewException",
                std::format("{} does not exist: {}", title_of(kind), plain_name(id)));
}

Properties require_namespace(Exchange& exchange, const Namespace& space) {
  std::optional<Properties> properties = exchange.catalog.find_namespace(space);
  if (!properties) refuse_as_missing(space);
  return *std::move(properties);
}

void require_free_name(Exchange& exchange, const TableId& id, EntryKind kind) {
  check_catalog_name(id.name);
  require_namespace(exchange, id.space);
  if (const std::optional<CatalogEntry> entry = exchange.catalog.store()->find(id)) {
    throw Refusal(409, "AlreadyExistsException",
                  std::format("{} {}already exists: {}", title_of(entry->kind),
                              entry->kind == kind ? "" : "with same name ", plain_name(id)));
  }
}

TableId id_in_body(Exchange& exchange) {
  return {exchange.id.space, std::string(exchange.json()["name"].as_string())};
}

Reply page_reply(Exchange& exchange, std::string_view member, std::span<const std::string> names,
                 const std::function<void(JsonWriter&, const std::string&)>& write) {
  constexpr int64_t kDefaultPageSize = 1000;
  std::string next;
  // A token is the last name given, so that changes between pages make none be missed or repeated.
  if (const auto token = find_property(exchange.query, "pageToken")) {
    const std::optional<std::string> last = from_hex(*token);
    if (!last) refuse_as_bad("pageToken is not one that this server gave");
    names = {std::ranges::upper_bound(names, *last), names.end()};
    if (const int64_t size = integer_property(exchange.query, "pageSize", kDefaultPageSize, 1);
        std::ssize(names) > size) {
      names = names.first(size);
      next = to_hex(names.back());
    }
  }
  JsonWriter out;
  out.begin_object().key(member).begin_array();
  for (const std::string& name : names) write(out, name);
  out.end_array().key("next-page-token");
  next.empty() ? out.raw("null") : out.string(next);
  return json_reply(out.end_object());
}

Reply list_entries(Exchange& exchange, EntryKind kind) {
  const Namespace& space = exchange.id.space;
  if (!exchange.user.may_see(space)) exchange.require_read(space);
  require_namespace(exchange, space);
  std::vector<std::string> names;
  // One that only leads to a readable namespace looks empty, so that clients can walk through it.
  if (exchange.user.may_read(space)) {
    for (TableId& id : exchange.catalog.store()->list(space, kind))
      names.push_back(std::move(id.name));
  }
  return page_reply(exchange, "identifiers", names, [&](JsonWriter& out, const std::string& name) {
    rest::write_table_id(out, {space, name});
  });
}

Reply entry_exists(Exchange& exchange, EntryKind kind) {
  require_entry(exchange, exchange.id, kind);
  return {};
}

Reply rename_entry(Exchange& exchange, EntryKind kind) {
  const TableId from = rest::table_id_from_json(exchange.json()["source"]);
  const TableId to = rest::table_id_from_json(exchange.json()["destination"]);
  exchange.require_write(from.space);
  exchange.require_write(to.space);
  require_entry(exchange, from, kind);
  require_namespace(exchange, to.space);
  if (const std::optional<CatalogEntry> taken = exchange.catalog.store()->find(to)) {
    throw Refusal(409, "AlreadyExistsException",
                  std::format("Cannot rename {} to {}. {} already exists", plain_name(from),
                              plain_name(to), title_of(taken->kind)));
  }
  exchange.catalog.store()->rename(from, kind, to);
  return {};
}

Reply drop_entry(Exchange& exchange, EntryKind kind) {
  require_entry(exchange, exchange.id, kind);
  exchange.catalog.store()->drop(exchange.id, kind);
  return {};
}

}  // namespace serac::server
