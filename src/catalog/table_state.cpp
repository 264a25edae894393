#include "catalog/table_state.h"

#include "base/error.h"
#include "base/lexer.h"
#include "catalog/catalog_backend.h"

namespace serac {

Namespace parse_namespace(std::string_view text) {
  try {
    Tokens tokens(text);
    Namespace parts = tokens.dotted_name();
    tokens.expect_end();
    return parts;
  } catch (const Error&) {
    fail(ErrorKind::Invalid,
         "'{}' is not a name; a part with spaces or punctuation goes in double quotes", text);
  }
}

TableId TableId::parse(std::string_view text) {
  TableId id{.space = parse_namespace(text)};
  id.name = id.space.back();
  id.space.pop_back();
  if (id.space.empty()) {
    fail(ErrorKind::Invalid, "the table name '{0}' needs a namespace, as in db.{0}", text);
  }
  return id;
}

std::string TableId::to_string() const {
  return space.empty() ? name : dotted_name(space) + '.' + quote_name_if_needed(name);
}

TableState CatalogBackend::load_table(const TableId& id) {
  std::optional<TableState> table = find_table(id);
  if (!table) fail(ErrorKind::NotFound, "there is no table {}", id.to_string());
  return std::move(*table);
}

}  // namespace serac
