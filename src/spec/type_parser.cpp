#include "spec/type_parser.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "spec/schema.h"
#include "spec/type_names.h"
#include "spec/value_text.h"

namespace serac {
namespace {

/// Spark's and DuckDB's names. Those of several words come before their first word alone.
constexpr auto kAliases = std::to_array<TypeName>({
    {"double precision", TypeId::Double},
    {"character varying", TypeId::String},
    {"void", TypeId::Unknown},
    {"bool", TypeId::Boolean},
    {"integer", TypeId::Int},
    {"int4", TypeId::Int},
    {"int2", TypeId::Int},
    {"tinyint", TypeId::Int},
    {"smallint", TypeId::Int},
    {"utinyint", TypeId::Int},
    {"usmallint", TypeId::Int},
    {"byte", TypeId::Int},
    {"short", TypeId::Int},
    {"bigint", TypeId::Long},
    {"int8", TypeId::Long},
    {"uinteger", TypeId::Long},
    {"real", TypeId::Float},
    {"float4", TypeId::Float},
    {"float8", TypeId::Double},
    {"datetime", TypeId::Timestamp},
    {"timestamp_ntz", TypeId::Timestamp},
    {"timestamp_ltz", TypeId::TimestampTz},
    {"varchar", TypeId::String},
    {"char", TypeId::String},
    {"text", TypeId::String},
    {"blob", TypeId::Binary},
    {"bytea", TypeId::Binary},
    {"varbinary", TypeId::Binary},
});

Type parse_type_at(Tokens& tokens, int depth);

void check_depth(int depth) {
  if (depth > kMaxTypeDepth) {
    fail(ErrorKind::Invalid, "a type is nested more than {} deep", kMaxTypeDepth);
  }
}

/// Consumes an opening bracket, and returns its closing one.
std::string_view open_bracket(Tokens& tokens) {
  if (tokens.accept("(")) return ")";
  tokens.expect("<");
  return ">";
}

Field parse_field_at(Tokens& tokens, int depth) {
  Field field{.name = tokens.name()};
  tokens.accept(":");
  field.type = parse_type_at(tokens, depth);
  while (true) {
    if (tokens.accept("NOT NULL")) {
      field.required = true;
    } else if (tokens.accept("COMMENT")) {
      field.doc = tokens.string();
    } else if (tokens.accept("DEFAULT")) {
      try {
        const Value value = parse_literal(tokens, field.type);
        if (!is_null(value)) field.write_default = value_to_json(field.type, value);
      } catch (...) {
        rethrow_in("the default of", field.name, ErrorKind::Invalid);
      }
    } else if (!tokens.accept("NULL")) {
      return field;
    }
  }
}

Type parse_struct(Tokens& tokens, int depth) {
  const std::string_view close = open_bracket(tokens);
  std::vector<Field> fields;
  do {
    fields.push_back(parse_field_at(tokens, depth + 1));
  } while (tokens.accept(","));
  tokens.expect(close);
  return struct_type(std::move(fields));
}

Type parse_collection(Tokens& tokens, bool is_map, int depth) {
  const std::string_view close = open_bracket(tokens);
  Type key;
  if (is_map) {
    key = parse_type_at(tokens, depth + 1);
    tokens.expect(",");
  }
  Type item = parse_type_at(tokens, depth + 1);
  const bool required = tokens.accept("NOT NULL");
  tokens.expect(close);
  return is_map ? map_type(std::move(key), std::move(item), required)
                : list_type(std::move(item), required);
}

Type parse_decimal(Tokens& tokens) {
  // Spark and DuckDB disagree on what a bare DECIMAL is, so it is not guessed.
  if (!tokens.accept("(")) tokens.fail_expecting("a precision and scale, as in DECIMAL(12, 2),");
  const int64_t precision = tokens.integer();
  const int64_t scale = tokens.accept(",") ? tokens.integer() : 0;
  tokens.expect(")");
  return decimal_type(precision, scale);
}

Type parse_fixed(Tokens& tokens) {
  const std::string_view close = tokens.accept("[") ? "]" : open_bracket(tokens);
  const int64_t length = tokens.integer();
  tokens.expect(close);
  return fixed_type(length);
}

Type parse_timestamp(Tokens& tokens) {
  bool nanoseconds = false;
  if (tokens.accept("(")) {
    nanoseconds = tokens.integer() > 6;
    tokens.expect(")");
  }
  if (tokens.accept("WITH TIME ZONE")) {
    return {nanoseconds ? TypeId::TimestampTzNs : TypeId::TimestampTz};
  }
  tokens.accept("WITHOUT TIME ZONE");
  return {nanoseconds ? TypeId::TimestampNs : TypeId::Timestamp};
}

/// Bare as in metadata, where they are kept as they are, or in quotes as in SQL.
std::string parse_spatial_parameters(Tokens& tokens, TypeId id) {
  const Token& first = tokens.peek();
  if (first.kind == Token::Kind::String) {
    const std::string crs = tokens.string();
    if (id != TypeId::Geography || !tokens.accept(",")) return spatial_type(id, crs).parameters;
    return spatial_type(id, crs, tokens.next().text).parameters;
  }
  while (!tokens.at_end() && !tokens.peek().is(")")) tokens.next();
  return std::string(tokens.source_since(first));
}

Type parse_named(Tokens& tokens) {
  const auto is_next = [&](const TypeName& type) { return tokens.accept(type.name); };
  const auto* found = std::ranges::find_if(kAliases, is_next);
  if (found == kAliases.end()) {
    found = std::ranges::find_if(kTypeNames, is_next);
    if (found == kTypeNames.end()) tokens.fail_expecting("an Iceberg type");
  }
  Type type{found->id};
  if (type.id == TypeId::String && tokens.accept("(")) {
    tokens.integer();
    tokens.expect(")");
  } else if (is_spatial(type.id) && tokens.accept("(")) {
    type.parameters = parse_spatial_parameters(tokens, type.id);
    tokens.expect(")");
  }
  return type;
}

Type parse_without_brackets(Tokens& tokens, int depth) {
  if (tokens.accept("struct") || tokens.accept("row")) return parse_struct(tokens, depth);
  if (tokens.accept("list") || tokens.accept("array"))
    return parse_collection(tokens, false, depth);
  if (tokens.accept("map")) return parse_collection(tokens, true, depth);
  if (tokens.accept("decimal") || tokens.accept("numeric")) return parse_decimal(tokens);
  if (tokens.accept("fixed")) return parse_fixed(tokens);
  if (tokens.accept("timestamp")) return parse_timestamp(tokens);
  return parse_named(tokens);
}

Type parse_type_at(Tokens& tokens, int depth) {
  check_depth(depth);
  Type type = parse_without_brackets(tokens, depth);
  while (tokens.accept("[ ]")) {
    check_depth(++depth);
    type = list_type(std::move(type));
  }
  return type;
}

}  // namespace

Type parse_type(Tokens& tokens) { return parse_type_at(tokens, 1); }

Field parse_field(Tokens& tokens) { return parse_field_at(tokens, 1); }

Type Type::parse(std::string_view text) {
  Tokens tokens(text);
  Type type = parse_type(tokens);
  tokens.expect_end();
  return type;
}

Schema Schema::parse(std::string_view text) {
  Tokens tokens(text);
  Schema schema;
  do {
    schema.fields.push_back(parse_field(tokens));
  } while (tokens.accept(","));
  tokens.expect_end();
  return schema;
}

}  // namespace serac
