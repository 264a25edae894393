#include "serac/catalog.h"

#include "base/error.h"
#include "base/lexer.h"
#include "base/text.h"
#include "catalog/config/open_catalog.h"
#include "commit/multi_table_transaction.h"
#include "commit/purge.h"
#include "commit/view_changes.h"
#include "crypto/keyring.h"
#include "spec/view_metadata.h"
#include "storage/storage.h"
#include "table/internals.h"

namespace serac {
namespace {

std::vector<std::string> names_of(const std::vector<TableId>& ids) {
  std::vector<std::string> names;
  for (const TableId& id : ids) names.push_back(id.to_string());
  return names;
}

/// SQL could not tell them apart.
void check_names_differ(std::span<const Field> fields) {
  std::map<std::string, std::string_view> seen;
  for (const Field& field : fields) {
    const auto [other, is_new] = seen.try_emplace(to_lower(field.name), field.name);
    if (!is_new && other->second != field.name) {
      fail(ErrorKind::Invalid, "the names {} and {} differ only in letter case; rename one",
           other->second, field.name);
    }
    check_names_differ(field.type.fields);
  }
}

}  // namespace

Catalog Catalog::open(std::string_view warehouse, const Properties& conf) {
  return Catalog(open_embedded_catalog(warehouse, open_context(conf)));
}

Catalog Catalog::load(std::string_view name, const Properties& conf) {
  return Catalog(load_catalog(name, conf));
}

CatalogAddress Catalog::resolve(std::string_view name, const Properties& conf) {
  return resolve_catalog(name, conf);
}

void Catalog::create_namespace(std::string_view name, const Properties& properties) {
  backend_->create_namespace(parse_namespace(name), properties);
}

bool Catalog::has_namespace(std::string_view name) const {
  return backend_->find_namespace(parse_namespace(name)).has_value();
}

Properties Catalog::namespace_properties(std::string_view name) const {
  const Namespace space = parse_namespace(name);
  std::optional<Properties> properties = backend_->find_namespace(space);
  if (!properties) fail_no_namespace(space);
  return *std::move(properties);
}

void Catalog::update_namespace(std::string_view name, const Properties& set,
                               const std::vector<std::string>& unset) {
  backend_->update_namespace(parse_namespace(name), set, unset);
}

std::vector<std::string> Catalog::list_namespaces(std::string_view parent) const {
  std::vector<std::string> names;
  for (const Namespace& space :
       backend_->list_namespaces(parent.empty() ? Namespace() : parse_namespace(parent))) {
    names.push_back(dotted_name(space));
  }
  return names;
}

void Catalog::drop_namespace(std::string_view name) {
  backend_->drop_namespace(parse_namespace(name));
}

Table Catalog::create_table(std::string_view name, const Schema& schema,
                            const TableOptions& options) {
  check_names_differ(schema.fields);
  return Internals::table(
      backend_, TableTransaction::create(backend_, TableId::parse(name), schema, options).commit());
}

bool Catalog::has_table(std::string_view name) const {
  return backend_->find_table(TableId::parse(name)).has_value();
}

Table Catalog::load_table(std::string_view name) const {
  return Internals::table(backend_, backend_->load_table(TableId::parse(name)));
}

std::vector<std::string> Catalog::list_tables(std::string_view in_namespace) const {
  return names_of(backend_->list_tables(parse_namespace(in_namespace)));
}

Table Catalog::register_table(std::string_view name, std::string_view metadata_file) {
  return Internals::table(
      backend_, backend_->register_table(TableId::parse(name), std::string(metadata_file)));
}

void Catalog::rename_table(std::string_view name, std::string_view new_name) {
  backend_->rename_table(TableId::parse(name), TableId::parse(new_name));
}

void Catalog::drop_table(std::string_view name) { backend_->drop_table(TableId::parse(name)); }

void Catalog::purge_table(std::string_view name) {
  serac::purge_table(*backend_, TableId::parse(name));
}

void Catalog::create_view(std::string_view name, const View& view) {
  define_view(*backend_, TableId::parse(name), view, ViewMode::Create);
}

void Catalog::replace_view(std::string_view name, const View& view) {
  define_view(*backend_, TableId::parse(name), view, ViewMode::Replace);
}

View Catalog::load_view(std::string_view name) const {
  const auto stored = serac::load_view(*backend_, TableId::parse(name)).metadata;
  Namespace space = stored->version().default_namespace;
  if (const auto& home = stored->version().default_catalog;
      backend_->names_catalog(home.value_or(""))) {
    space.insert(space.begin(), *home);
  }
  View view{stored->schema(), Properties(), dotted_name(space), stored->properties};
  for (const ViewSql& sql : stored->version().sql) view.sql.emplace(sql.dialect, sql.text);
  return view;
}

std::vector<std::string> Catalog::list_views(std::string_view in_namespace) const {
  return names_of(backend_->list_views(parse_namespace(in_namespace)));
}

void Catalog::drop_view(std::string_view name) { backend_->drop_view(TableId::parse(name)); }

void Catalog::create_master_key(std::string_view name) const {
  crypto::keyring_of(*backend_->context().runtime).create(name);
}

Transaction Catalog::begin() {
  return Transaction(std::make_shared<MultiTableTransaction>(backend_));
}

Transaction::~Transaction() {
  if (state_) state_->roll_back();
}

Table Transaction::load_table(std::string_view name) {
  return Internals::table(state_, TableId::parse(name));
}

Table Transaction::join(const Table& table) {
  Internals::check_is_ordinary(table, "join a transaction");
  if (Internals::catalog_to_maintain(table) != state_->catalog()) {
    fail(ErrorKind::Invalid, "{} was not loaded from this transaction's catalog", table.name());
  }
  const TableState state = Internals::state(table);
  state_->start_at(state);
  return Internals::table(state_, state.id);
}

Table Transaction::create_table(std::string_view name, const Schema& schema,
                                const TableOptions& options) {
  state_->check_is_open();
  check_names_differ(schema.fields);
  state_->of(TableId::parse(name)).create(schema, options);
  return load_table(name);
}

void Transaction::commit(const std::stop_token& stop) { state_->commit(stop); }

}  // namespace serac
