#include "spec/layout_text.h"

#include <algorithm>

#include "base/error.h"
#include "base/lexer.h"
#include "base/text.h"
#include "spec/schema.h"

namespace serac {
namespace {

using Kind = Transform::Kind;

/// A transform of a column.
struct Term {
  Transform transform;
  int32_t source_id = 0;
};

std::string column_text(const Schema& schema, int32_t id) {
  std::vector<std::string> names;
  for (const Field* field : path_to_field(schema.fields, id)) names.push_back(field->name);
  return names.empty() ? std::format("\"dropped column {}\"", id) : dotted_name(names);
}

Transform transform_named(const std::string& function, std::optional<int64_t> number) {
  std::string name = to_lower(function);
  if (name == "years" || name == "months" || name == "days" || name == "hours") name.pop_back();
  if (name == "date") name = "day";
  if (name == "date_hour") name = "hour";
  Transform transform = Transform::parse(number ? std::format("{}[{}]", name, *number) : name);
  if (transform.kind == Kind::Unknown) {
    fail(ErrorKind::Invalid,
         "'{}' with these arguments is not a transform; there are bucket(N, column), "
         "truncate(N, column), and year, month, day, hour and void of a column",
         function);
  }
  return transform;
}

Term parse_term(Tokens& tokens, const Schema& schema) {
  Transform transform;
  std::vector<std::string> column;
  if (tokens.peek(1).is("(")) {
    const std::string function = tokens.name();
    tokens.expect("(");
    std::optional<int64_t> number;
    if (tokens.peek().kind == Token::Kind::Number || tokens.peek().is("-")) {
      number = tokens.integer();
      tokens.expect(",");
    }
    column = tokens.dotted_name();
    if (!number && tokens.accept(",")) number = tokens.integer();
    if (!tokens.accept(")"))
      tokens.fail_expecting("')', or double quotes around a name with spaces,");
    transform = transform_named(function, number);
  } else {
    column = tokens.dotted_name();
  }
  const Field& source = resolve_column(schema, column);
  if (!transform.applies_to(source.type)) {
    fail(ErrorKind::Invalid, "the transform {} does not apply to {}, whose type is {}",
         transform.to_string(), dotted_name(column), source.type.to_string());
  }
  return {transform, source.id};
}

/// Calls `parse_item` for each item of a list, which may be empty or in parentheses.
void parse_list(std::string_view text, const std::function<void(Tokens&)>& parse_item) {
  Tokens tokens(text);
  const bool in_parentheses = tokens.accept("(");
  if (!tokens.at_end() && !tokens.peek().is(")")) {
    do {
      parse_item(tokens);
    } while (tokens.accept(","));
  }
  if (in_parentheses) tokens.expect(")");
  tokens.expect_end();
}

PartitionField parse_field(Tokens& tokens, const Schema& schema) {
  const Term term = parse_term(tokens, schema);
  return {.source_id = term.source_id,
          .name = tokens.accept("AS") ? tokens.name() : "",
          .transform = term.transform};
}

bool is_time_unit(Kind kind) { return kind >= Kind::Year && kind <= Kind::Hour; }

}  // namespace

std::string format_term(const Transform& transform, const Schema& schema, int32_t source_id) {
  std::string column = column_text(schema, source_id);
  switch (transform.kind) {
    case Kind::Identity: return column;
    case Kind::Bucket: return std::format("bucket({}, {})", transform.parameter, column);
    case Kind::Truncate: return std::format("truncate({}, {})", transform.parameter, column);
    default: return std::format("{}({})", transform.to_string(), column);
  }
}

std::string default_partition_name(const PartitionField& field, const Schema& schema) {
  std::string column = full_name(path_to_field(schema.fields, field.source_id));
  switch (field.transform.kind) {
    case Kind::Identity: return column;
    case Kind::Bucket: return column + "_bucket";
    case Kind::Truncate: return column + "_trunc";
    case Kind::Void: return column + "_null";
    default: return column + '_' + field.transform.to_string();
  }
}

bool has_same_values(const PartitionField& a, const PartitionField& b) {
  return a.source_id == b.source_id && a.transform == b.transform;
}

bool are_redundant(const PartitionField& a, const PartitionField& b) {
  return has_same_values(a, b) || (a.source_id == b.source_id && is_time_unit(a.transform.kind) &&
                                   is_time_unit(b.transform.kind));
}

void check_is_not_redundant(const PartitionField& field, const PartitionField& other,
                            const Schema& schema) {
  if (!are_redundant(field, other)) return;
  fail(ErrorKind::Invalid, "partitioning by {} is redundant beside {}",
       format_term(field.transform, schema, field.source_id),
       format_term(other.transform, schema, other.source_id));
}

void check_partition_name(const PartitionField& field, const Schema& schema) {
  for_each_field(schema.fields, [&](std::span<const Field* const> path) {
    const bool is_itself =
        field.transform.kind == Kind::Identity && path.back()->id == field.source_id;
    if (is_itself || full_name(path) != field.name) return;
    fail(ErrorKind::Invalid,
         "the partition field {} would share the name {} with a column; rename it with AS",
         format_term(field.transform, schema, field.source_id), field.name);
  });
}

PartitionField parse_partition_field(std::string_view text, const Schema& schema) {
  Tokens tokens(text);
  PartitionField field = parse_field(tokens, schema);
  tokens.expect_end();
  return field;
}

PartitionSpec parse_partition_spec(std::string_view text, const Schema& schema) {
  PartitionSpec spec;
  parse_list(text, [&](Tokens& tokens) {
    PartitionField field = parse_field(tokens, schema);
    field.field_id = kFirstPartitionFieldId + static_cast<int32_t>(spec.fields.size());
    if (field.name.empty()) field.name = default_partition_name(field, schema);
    for (const PartitionField& other : spec.fields) {
      check_is_not_redundant(field, other, schema);
      if (other.name != field.name) continue;
      fail(ErrorKind::Invalid, "two partition fields are named {}; rename one with AS", field.name);
    }
    check_partition_name(field, schema);
    spec.fields.push_back(std::move(field));
  });
  return spec;
}

std::string format_partition_spec(const PartitionSpec& spec, const Schema& schema) {
  std::vector<std::string> terms;
  for (const PartitionField& field : spec.fields) {
    if (field.transform.kind == Kind::Void) continue;
    terms.push_back(format_term(field.transform, schema, field.source_id));
    if (field.name != default_partition_name(field, schema)) {
      terms.back() += " AS " + quote_name_if_needed(field.name);
    }
  }
  return join(terms, ", ");
}

SortOrder parse_sort_order(std::string_view text, const Schema& schema) {
  SortOrder order;
  parse_list(text, [&](Tokens& tokens) {
    const Term term = parse_term(tokens, schema);
    const bool descending = !tokens.accept("ASC") && tokens.accept("DESC");
    const bool nulls_first =
        tokens.accept("NULLS FIRST") || (!tokens.accept("NULLS LAST") && !descending);
    order.fields.push_back({term.source_id, term.transform, descending, nulls_first});
  });
  order.id = order.fields.empty() ? 0 : 1;
  return order;
}

std::string format_sort_order(const SortOrder& order, const Schema& schema) {
  std::vector<std::string> terms;
  for (const SortField& field : order.fields) {
    terms.push_back(format_term(field.transform, schema, field.source_id));
    if (field.descending) terms.back() += " DESC";
    if (field.nulls_first == field.descending) {
      terms.back() += field.nulls_first ? " NULLS FIRST" : " NULLS LAST";
    }
  }
  return join(terms, ", ");
}

}  // namespace serac
