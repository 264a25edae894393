#include "catalog/config/open_catalog.h"

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "catalog/config/catalog_kinds.h"
#include "catalog/config/catalog_set.h"
#include "catalog/config/catalog_settings.h"
#include "catalog/pointer/pointer_catalog.h"
#include "catalog/sql/sql_store.h"
#include "storage/storage.h"

namespace serac {
namespace {

std::string type_in(const Properties& settings) {
  const std::string type = to_lower(first_property(settings, {"type"}));
  if (!type.empty()) return type == "jdbc" ? "sql" : type;
  const std::string uri = to_lower(first_property(settings, {"uri"}));
  if (uri.starts_with("http")) return "rest";
  if (uri.starts_with("thrift:")) return "hive";
  if (uri.starts_with("sqlite") || uri.starts_with("postgres") || uri.starts_with("jdbc:"))
    return "sql";
  if (!uri.empty() || settings.contains("py-catalog-impl")) {
    fail(ErrorKind::Invalid,
         "a catalog's uri must start with http://, https://, thrift://, postgresql:// or "
         "sqlite:///, or its type be glue");
  }
  return "embedded";
}

bool is_postgresql(const Properties& settings) {
  const std::string uri = first_property(settings, {"uri"});
  return uri.starts_with("postgres") || uri.starts_with("jdbc:postgresql:");
}

std::string sqlite_path(const Properties& settings) {
  std::string uri = first_property(settings, {"uri"});
  uri = uri.substr(0, uri.find('?'));
  const size_t slashes = uri.find(":///");
  std::string path;
  if (uri.starts_with("sqlite") && slashes != uri.npos) path = uri.substr(slashes + 4);
  if (uri.starts_with("jdbc:sqlite:")) path = uri.substr(12);
  if (path.empty() || path.contains(":memory:")) {
    fail(ErrorKind::Unsupported,
         "a SQL catalog's uri must be postgresql://HOST/DATABASE or sqlite:///FILE");
  }
  return local_path(absolute_location(path));
}

std::unique_ptr<Database> open_database(const Properties& settings, const Context& context) {
  if (is_postgresql(settings)) return open_postgresql(settings);
  return open_sqlite(sqlite_path(settings), context.io);
}

[[noreturn]] void fail_not_set_up(std::string_view name, const CatalogSettings& all) {
  // The address is not repeated, since it may hold a password.
  if (name.contains("://")) {
    fail(ErrorKind::NotFound,
         "a catalog is chosen by its name; give an address as the setting uri: --conf uri=ADDRESS");
  }
  std::vector<std::string> names;
  for (const auto& [other, settings] : all.catalogs) names.push_back(other);
  fail(ErrorKind::NotFound, "there is no catalog '{}' in {} or the PYICEBERG_CATALOG__ variables{}",
       name, all.file.empty() ? "a .pyiceberg.yaml" : all.file,
       names.empty() ? "" : "; there are: " + join(names, ", "));
}

/// Takes it out of `all`.
CatalogAddress choose_catalog(std::string_view name, const Properties& conf, CatalogSettings& all) {
  const bool is_described =
      conf.contains("uri") || conf.contains("type") || conf.contains("warehouse");
  std::string own_name(name.empty() && !is_described ? all.default_name : name);
  if (const auto named = all.catalogs.extract(to_lower(own_name))) {
    return {own_name, overlaid(named.mapped(), conf)};
  }
  if (is_described) return {own_name, conf};
  if (own_name != "default" || !name.empty()) fail_not_set_up(own_name, all);
  return {"", overlaid(conf, {{"warehouse", "warehouse"}})};
}

/// Of the kind that the settings type and uri give. A SQL catalog has the rows with this name.
std::shared_ptr<CatalogBackend> open_catalog(const std::string& name, const Properties& settings,
                                             const std::shared_ptr<Runtime>& runtime) {
  const std::string type = type_in(settings);
  if (type == "rest") return open_rest_catalog(settings, runtime);
  Context context = Storage(runtime).context({settings});
  const std::string warehouse = first_property(settings, {"warehouse"});
  if (type == "embedded") {
    if (!settings.contains("warehouse"))
      fail(ErrorKind::Invalid, "the catalog '{}' needs a uri, a type or a warehouse", name);
    // With a misspelt uri, tables would quietly be made in the wrong place.
    for (const char* key : {"url", "token", "credential"}) {
      if (settings.contains(key))
        fail(ErrorKind::Invalid, "the catalog '{}' has a {}, but no uri", name, key);
    }
    return open_embedded_catalog(warehouse, std::move(context));
  }
  std::shared_ptr<PointerStore> store;
  if (type == "sql") {
    store = std::make_shared<SqlStore>(
        open_database(settings, context),
        std::string(find_property(settings, "jdbc.catalog-name").value_or(name)));
  } else if (type == "hive") {
    store = open_hive_store(settings, runtime);
  } else if (type == "glue") {
    store = open_glue_store(settings, runtime);
  } else {
    fail(ErrorKind::Unsupported,
         "a catalog's type must be rest, sql, hive, glue or embedded, not '{}'", type);
  }
  return std::make_shared<PointerCatalog>(std::move(store), warehouse, std::move(context));
}

}  // namespace

std::shared_ptr<CatalogBackend> open_embedded_catalog(std::string_view warehouse, Context context) {
  if (is_remote(warehouse)) {
    fail(
        ErrorKind::Invalid,
        "a warehouse in object storage needs a catalog elsewhere: set uri to sqlite:///FILE, or to "
        "a PostgreSQL database or a REST catalog");
  }
  const std::string folder = absolute_location(warehouse);
  auto store = std::make_shared<SqlStore>(
      open_sqlite(local_path(folder) + "/catalog.db", context.io), "default");
  return std::make_shared<PointerCatalog>(std::move(store), folder, std::move(context));
}

CatalogAddress resolve_catalog(std::string_view name, const Properties& conf) {
  CatalogSettings all = read_catalog_settings();
  CatalogAddress address = choose_catalog(name, conf, all);
  Properties& settings = address.conf;
  const std::string type = type_in(settings);
  if (type == "sql" && !is_postgresql(settings))
    settings["uri"] = "sqlite:///" + sqlite_path(settings);
  // To a REST catalog, a warehouse may be only a name.
  for (const char* key : {type == "rest" ? "" : "warehouse", "encryption.keyfile"}) {
    const auto path = settings.find(key);
    if (path == settings.end() || path->second.empty() || path->second.contains(':')) continue;
    path->second = local_path(absolute_location(path->second));
  }
  return address;
}

std::shared_ptr<CatalogBackend> load_catalog(std::string_view name, const Properties& conf) {
  CatalogSettings all = read_catalog_settings();
  const auto [own_name, own] = choose_catalog(name, conf, all);
  const auto runtime = std::make_shared<Runtime>(own);
  auto catalog = open_catalog(own_name.empty() ? "default" : own_name, own, runtime);
  if (own_name.empty() && all.catalogs.empty()) return catalog;
  CatalogOpeners others;
  for (auto& [other, settings] : all.catalogs)
    others[other] = [=] { return open_catalog(other, settings, runtime); };
  return catalog_set(to_lower(own_name), std::move(catalog), std::move(others));
}

}  // namespace serac
