#include "serac/catalog.h"

#include "base/lexer.h"
#include "commit/purge.h"
#include "commit/table_transaction.h"
#include "table/internals.h"

namespace serac {

Catalog Catalog::open(std::string_view warehouse, const Properties& conf) {
  return Catalog(open_embedded_catalog(warehouse, local_context(conf)));
}

void Catalog::create_namespace(std::string_view name, const Properties& properties) {
  backend_->create_namespace(parse_namespace(name), properties);
}

bool Catalog::has_namespace(std::string_view name) const {
  return backend_->find_namespace(parse_namespace(name)).has_value();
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
  std::vector<std::string> names;
  for (const TableId& id : backend_->list_tables(parse_namespace(in_namespace))) {
    names.push_back(id.to_string());
  }
  return names;
}

void Catalog::drop_table(std::string_view name) { backend_->drop_table(TableId::parse(name)); }

void Catalog::purge_table(std::string_view name) {
  serac::purge_table(*backend_, TableId::parse(name));
}

}  // namespace serac
