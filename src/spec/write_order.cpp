#include "spec/write_order.h"

#include <algorithm>

#include "base/error.h"
#include "base/lexer.h"
#include "base/properties.h"
#include "base/text.h"
#include "spec/layout_text.h"

namespace serac {
namespace {

std::vector<int32_t> parse_z_columns(Tokens& tokens, const Schema& schema) {
  std::vector<int32_t> ids;
  do {
    const std::vector<std::string> name = tokens.dotted_name();
    const Field& column = resolve_column(schema, name);
    if (!Transform().applies_to(column.type)) {
      fail(ErrorKind::Invalid, "cannot z-order by {}, whose type is {}", dotted_name(name),
           column.type.to_string());
    }
    if (std::ranges::contains(ids, column.id)) {
      fail(ErrorKind::Invalid, "zorder() names {} twice", dotted_name(name));
    }
    ids.push_back(column.id);
  } while (tokens.accept(","));
  if (ids.size() > kMostZOrderColumns) {
    fail(ErrorKind::Invalid, "zorder() takes at most {} columns", kMostZOrderColumns);
  }
  return ids;
}

}  // namespace

WriteOrder parse_write_order(std::string_view text, const Schema& schema) {
  Tokens tokens(text);
  const bool in_parentheses = tokens.accept("(");
  const bool is_z_order = tokens.accept("zorder (");
  if (is_z_order) {
    std::vector<int32_t> ids = parse_z_columns(tokens, schema);
    tokens.expect(")");
    if (!tokens.peek().is(",")) {
      if (in_parentheses) tokens.expect(")");
      tokens.expect_end();
      if (ids.size() == 1) return {.fields = {SortField{.source_id = ids[0]}}};
      return {.z_order = std::move(ids)};
    }
  }
  while (!tokens.at_end() && !tokens.accept("zorder (")) tokens.next();
  if (is_z_order || !tokens.at_end()) {
    fail(ErrorKind::Invalid, "zorder() cannot be combined with other terms, as in '{}'", text);
  }
  return {.fields = parse_sort_order(text, schema).fields};
}

WriteOrder write_order_of(const TableMetadata& metadata) {
  return {metadata.sort_order().fields, z_order_of(metadata)};
}

std::string format_write_order(const TableMetadata& metadata) {
  std::vector<std::string> names;
  for (const int32_t id : z_order_of(metadata)) {
    names.push_back(format_term({}, metadata.schema(), id));
  }
  return names.empty() ? format_sort_order(metadata.sort_order(), metadata.schema())
                       : std::format("zorder({})", join(names, ", "));
}

std::vector<int32_t> z_order_of(const TableMetadata& metadata) {
  std::vector<int32_t> ids;
  const auto listed = find_property(metadata.properties, kZOrderProperty);
  if (!listed || !metadata.sort_order().fields.empty()) return ids;
  for (const std::string& text : split(*listed, ',')) {
    const auto id = static_cast<int32_t>(parse_integer(text).value_or(-1));
    if (find_field(metadata.schema().fields, id) != nullptr && ids.size() < kMostZOrderColumns) {
      ids.push_back(id);
    }
  }
  return ids;
}

std::optional<TableUpdate> z_order_update(const Properties& properties,
                                          const std::vector<int32_t>& z_order) {
  std::vector<std::string> ids;
  for (const int32_t id : z_order) ids.push_back(std::to_string(id));
  const std::string listed = join(ids, ",");
  if (find_property(properties, kZOrderProperty).value_or("") == listed) return std::nullopt;
  if (ids.empty()) return update::RemoveProperties{std::vector<std::string>{kZOrderProperty}};
  return update::SetProperties{Properties{{kZOrderProperty, listed}}};
}

}  // namespace serac
