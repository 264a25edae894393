#include "server/page/page.h"

#include <algorithm>

#include "base/text.h"
#include "net/digests.h"
#include "net/url.h"
#include "server/page/sections.h"
#include "server/page/style.h"
#include "server/routes/names.h"
#include "server/routes/places.h"
#include "server/routes/table_replies.h"
#include "spec/layout_text.h"
#include "spec/schema.h"
#include "spec/view_metadata.h"
#include "spec/write_order.h"
#include "table/internals.h"

namespace serac::server {
namespace {

std::string link_to(const Namespace& space) {
  return "?namespace=" + net::url_escape(join(space, "\x1F"));
}

Reply whole_page(int status, const Namespace& space, std::string_view title, const Html& content) {
  static const std::string policy = std::format(
      "default-src 'none'; style-src 'sha256-{}'; img-src data:; base-uri 'none'; form-action "
      "'none'; frame-ancestors 'none'",
      to_base64(net::sha256(kStyle)));
  Html head;
  head.add(
      R"(<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">)"
      R"(<link rel="icon" href="data:,"><title>{} · Serac</title>)",
      title);
  Html body;
  body.add(R"(<header><a href="./">Serac</a>)");
  for (Namespace outer; const std::string& level : space) {
    outer.push_back(level);
    body.add(R"( / <a href="{}">{}</a>)", link_to(outer), level);
  }
  body.add("</header><main><h1>{}</h1>{}</main>", title, content);
  return {status,
          shared_text(std::format("{}<style>{}</style>{}", head.markup(), kStyle, body.markup())),
          "text/html; charset=utf-8",
          Properties{{"Content-Security-Policy", policy}, {"Cache-Control", "no-store"}}};
}

void add_fact(Html& list, std::string_view name, std::string_view value) {
  if (!value.empty()) list.add("<dt>{}</dt><dd>{}</dd>", name, value);
}

void add_properties(Html& page, const Properties& properties) {
  if (properties.empty()) return;
  page.add(R"(<h2>Properties</h2><dl id="properties">)");
  for (const auto& [key, value] : properties) page.add("<dt>{}</dt><dd>{}</dd>", key, value);
  page.add("</dl>");
}

void add_schema(Html& page, const Schema& schema) {
  page.add(
      R"(<h2>Schema</h2><table id="schema"><tr><th>Column</th><th>Type</th><th>Required</th><th>Comment</th></tr>)");
  for (const Field& field : schema.fields) {
    page.add("<tr><td>{}</td><td><code>{}</code></td><td>{}</td><td>{}</td></tr>", field.name,
             field.type.to_string(),
             std::ranges::contains(schema.identifier_field_ids, field.id) ? "identifier"
             : field.required                                             ? "yes"
                                                                          : "",
             field.doc);
  }
  page.add("</table>");
}

Reply browse_table(Exchange& exchange, const TableId& id) {
  exchange.require_read(id.space);
  const TableState state = require_table(exchange, id);
  const TableMetadata& metadata = *state.metadata;
  Html page;
  page.add("<dl>");
  add_fact(page, "Location", metadata.location);
  add_fact(page, "Format version", std::to_string(metadata.format_version));
  add_fact(page, "Partitioned by", format_partition_spec(metadata.spec(), metadata.schema()));
  add_fact(page, "Ordered by", format_write_order(metadata));
  page.add("</dl>");
  try {
    require_readable_manifests(exchange, state, std::vector{metadata.current_snapshot()});
    Table table = Internals::table(exchange.shared_catalog, state);
    page.add("{}", health_sections(examine(table, exchange.stop)));
  } catch (const Error& error) {
    page.add(R"(<div class="finding"><b>Its files could not be examined:</b> {}</div>)",
             std::string_view(error.what()));
  }
  page.add("<h2>Snapshots <small>{}</small></h2>{}", number_text(std::ssize(metadata.snapshots)),
           snapshot_graph(metadata));
  add_schema(page, metadata.schema());
  add_properties(page, metadata.properties);
  return whole_page(200, id.space, id.name, page);
}

Reply browse_view(Exchange& exchange, const TableId& id) {
  exchange.require_read(id.space);
  const std::optional<ViewState> view = exchange.catalog.find_view(id);
  if (!view) refuse_as_missing(id, EntryKind::View);
  Html page;
  for (const ViewSql& sql : view->metadata->version().sql)
    page.add("<h2>Query <small>{}</small></h2><pre>{}</pre>", sql.dialect, sql.text);
  add_schema(page, view->metadata->schema());
  add_properties(page, view->metadata->properties);
  return whole_page(200, id.space, id.name, page);
}

Reply browse_namespace(Exchange& exchange, const Namespace& space) {
  if (!space.empty() && !exchange.user.may_see(space)) exchange.require_read(space);
  const Properties properties = space.empty() ? Properties() : require_namespace(exchange, space);
  Html page;
  const auto add_list = [&](std::string_view title, const Html& items) {
    if (!items.empty()) page.add(R"(<h2>{}</h2><ul class="names">{}</ul>)", title, items);
  };
  Html children;
  for (const Namespace& child : exchange.catalog.list_namespaces(space)) {
    if (exchange.user.may_see(child))
      children.add(R"(<li><a href="{}">{}</a></li>)", link_to(child), child.back());
  }
  add_list("Namespaces", children);
  const bool is_readable = !space.empty() && exchange.user.may_read(space);
  for (const EntryKind kind : {EntryKind::Table, EntryKind::View}) {
    Html items;
    for (const TableId& id :
         is_readable ? exchange.catalog.store()->list(space, kind) : std::vector<TableId>()) {
      items.add(R"(<li><a href="{}&amp;{}={}">{}</a></li>)", link_to(space), noun_of(kind),
                net::url_escape(id.name), id.name);
    }
    add_list(kind == EntryKind::Table ? "Tables" : "Views", items);
  }
  if (page.empty()) page.add("<p>There is nothing here yet.</p>");
  if (is_readable) add_properties(page, properties);
  if (space.empty()) return whole_page(200, {}, "Catalog", page);
  return whole_page(200, Namespace(space.begin(), space.end() - 1), space.back(), page);
}

}  // namespace

Reply browse(Exchange& exchange) {
  Properties& query = exchange.query;
  const Namespace space = namespace_from_text(query["namespace"]);
  if (query.contains("table")) return browse_table(exchange, {space, query["table"]});
  if (query.contains("view")) return browse_view(exchange, {space, query["view"]});
  return browse_namespace(exchange, space);
}

Reply refusal_page(const Refusal& refusal) {
  const bool needs_token = refusal.status() == 401;
  return whole_page(
      refusal.status(), {}, needs_token ? "Sign in" : "This cannot be shown",
      Html().add("<p>{}</p>", needs_token ? "Give a token as the password, with any user name."
                                          : refusal.what()));
}

}  // namespace serac::server
