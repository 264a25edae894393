#include "catalog/table_state.h"

#include "base/error.h"
#include "base/lexer.h"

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

size_t bytes_in_memory(const TableMetadata& metadata) {
  constexpr size_t kBytesPerItem = 4096;
  constexpr size_t kBytesPerLogEntry = 256;
  return (metadata.snapshots.size() + metadata.schemas.size()) * kBytesPerItem +
         metadata.metadata_log.size() * kBytesPerLogEntry;
}

}  // namespace serac
