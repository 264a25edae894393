#include "commit/view_changes.h"

#include <algorithm>

#include "base/error.h"
#include "base/lexer.h"
#include "base/text.h"
#include "commit/commit_loop.h"
#include "serac/version.h"
#include "spec/view_metadata.h"

namespace serac {
namespace {

/// Commits what `next` makes of the view, whose metadata is null if it does not exist.
void commit_view(CatalogBackend& catalog, const TableId& id,
                 const std::function<ViewMetadata(const ViewState&)>& next) {
  Attempts attempts(TableState{.id = id, .context = catalog.context()});
  for (;;) {
    const auto turn = catalog.take_turn(id, {});
    const ViewState base = catalog.find_view(id).value_or(ViewState{id});
    try {
      return catalog.commit_view(base, next(base));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Conflict) throw;
      attempts.count_failure(error);
    }
    attempts.back_off({});
  }
}

[[noreturn]] void fail_missing(const TableId& id) {
  fail(ErrorKind::NotFound, "there is no view {}", id.to_string());
}

ViewVersion version_of(const View& view, int64_t now_ms) {
  ViewVersion made{
      .timestamp_ms = now_ms,
      .summary = {{"engine-name", "serac"}, {"engine-version", std::string(version())}}};
  for (const auto& [dialect, text] : view.sql) {
    if (has_dialect(made, dialect)) {
      fail(ErrorKind::Invalid, "the view has two queries in the dialect {}", dialect);
    }
    made.sql.emplace_back(dialect, text);
  }
  if (made.sql.empty()) fail(ErrorKind::Invalid, "a view needs a query in some dialect");
  return made;
}

void set_properties(ViewMetadata& view, const Properties& set) {
  integer_property(set, "version.history.num-entries", 1, 1);
  for (const auto& [key, value] : set) view.properties[key] = value;
}

}  // namespace

void set_default_place(CatalogBackend& catalog, Namespace space, ViewVersion& version) {
  if (space.size() > 1 && catalog.names_catalog(space[0])) {
    version.default_catalog = space[0];
    space.erase(space.begin());
  }
  version.default_namespace = std::move(space);
}

bool define_view(CatalogBackend& catalog, const TableId& id, const View& view, ViewMode mode) {
  const Runtime& runtime = *catalog.context().runtime;
  int32_t last_id = 0;
  const Schema schema = with_fresh_ids(view.schema, last_id);
  validate_schema(schema, kLatestFormatVersion);
  bool exists = false;
  commit_view(catalog, id, [&](const ViewState& base) {
    exists = base.metadata != nullptr;
    if (exists && mode == ViewMode::Create) {
      fail(ErrorKind::AlreadyExists, "the view {} already exists", id.to_string());
    }
    if (!exists && mode == ViewMode::Replace) fail_missing(id);
    if (!exists && !catalog.find_namespace(id.space)) fail_no_namespace(id.space);
    ViewMetadata next =
        exists ? *base.metadata : ViewMetadata{runtime.new_uuid(), catalog.default_location(id)};
    set_properties(next, view.properties);
    TableId own = id;
    catalog.owner_of(own.space);
    ViewVersion version = version_of(view, runtime.now_ms());
    version.default_namespace = own.space;
    if (!view.default_namespace.empty()) {
      set_default_place(catalog, parse_namespace(view.default_namespace), version);
    }
    if (exists) check_keeps_dialects(id.to_string(), next, version);
    set_current_version(next, std::move(version), schema);
    return next;
  });
  return exists;
}

void change_view_properties(CatalogBackend& catalog, const TableId& id, const Properties& set,
                            const std::vector<std::string>& unset) {
  commit_view(catalog, id, [&](const ViewState& base) {
    if (!base.metadata) fail_missing(id);
    ViewMetadata next = *base.metadata;
    set_properties(next, set);
    for (const std::string& key : unset) next.properties.erase(key);
    return next;
  });
}

ViewState load_view(CatalogBackend& catalog, const TableId& id) {
  std::optional<ViewState> view = catalog.find_view(id);
  if (!view) fail_missing(id);
  return *std::move(view);
}

}  // namespace serac
