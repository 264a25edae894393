#include "sql/modify/assignments.h"

#include <algorithm>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/statement/merge_into_statement.hpp>
#include <map>
#include <optional>
#include <span>

#include "base/error.h"
#include "base/lexer.h"
#include "base/text.h"
#include "base/wording.h"
#include "sql/catalog/table_entry.h"
#include "sql/syntax/dialect.h"
#include "sql/types.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using Path = std::span<const std::string>;

/// What a statement gives a column or a member: a whole value, or values for some of its members.
struct Assigned {
  ParsedPtr value{};
  std::map<size_t, Assigned> members{};
};

std::optional<size_t> index_of(std::span<const Field> fields, const std::string& name) {
  const duckdb::vector<std::string> names = duckdb_names(fields);
  const auto found =
      std::ranges::find_if(names, [&](const auto& own) { return equals_ignoring_case(own, name); });
  if (found != names.end()) return found - names.begin();
  std::vector<std::string> own;
  for (const Field& field : fields) own.push_back(field.name);
  refuse_bare_name(name, own, names);
  return std::nullopt;
}

/// The places of a column and of its members, in turn. Empty if the path names nothing.
std::vector<size_t> resolve(std::span<const Field> fields, Path path) {
  std::vector<size_t> places;
  for (const std::string& name : path) {
    const std::optional<size_t> index = index_of(fields, name);
    if (!index) return {};
    places.push_back(*index);
    const Type& type = fields[*index].type;
    fields = type.id == TypeId::Struct ? std::span(type.fields) : std::span<const Field>();
  }
  return places;
}

/// As in expressions, a name that could be the table's or a struct's is first taken as the table's.
std::vector<size_t> resolve(const TargetTable& target, Path path) {
  const Relation& relation = target.entry.relation();
  std::vector<std::string> qualifier{target.alias};
  if (target.alias.empty()) {
    qualifier = split(target.entry.schema.name, '.');
    qualifier.insert(qualifier.begin(), kDatabaseName);
    qualifier.push_back(target.entry.name);
  }
  for (size_t skipped = std::min(qualifier.size(), path.size() - 1);; --skipped) {
    if (std::ranges::equal(path.first(skipped), Path(qualifier).last(skipped),
                           equals_ignoring_case)) {
      std::vector<size_t> places = resolve(relation.schema().fields, path.subspan(skipped));
      if (!places.empty()) return places;
    }
    if (skipped == 0) break;
  }
  fail(ErrorKind::Invalid, "{} has no column {} that can be given a value", relation.name(),
       dotted_name(path));
}

void assign(Assigned& row, const TargetTable& target, const std::string& name, ParsedPtr value) {
  const std::vector<std::string> path =
      target.entry.ColumnExists(name) ? std::vector{name} : split(name, kPathSeparator);
  Assigned* node = &row;
  for (const size_t place : resolve(target, path)) {
    if (node->value) break;
    node = &node->members[place];
  }
  if (node->value || !node->members.empty()) {
    fail(ErrorKind::Invalid, "column {} is given more than one value", dotted_name(path));
  }
  node->value = std::move(value);
}

ParsedPtr call(const std::string& function, duckdb::vector<ParsedPtr> arguments) {
  return duckdb::make_uniq<duckdb::FunctionExpression>(function, std::move(arguments));
}

ParsedPtr member_of(const duckdb::ParsedExpression& parent, const std::string& name) {
  duckdb::vector<ParsedPtr> arguments;
  arguments.push_back(parent.Copy());
  arguments.push_back(duckdb::make_uniq<duckdb::ConstantExpression>(duckdb::Value(name)));
  return call("struct_extract", std::move(arguments));
}

/// As in Spark, giving a member of a NULL struct a value makes a struct whose others are NULL.
ParsedPtr value_of(Assigned& assigned, const Field& field, ParsedPtr old) {
  if (assigned.value && assigned.value->GetExpressionClass() == duckdb::ExpressionClass::DEFAULT) {
    return duckdb::make_uniq<duckdb::ConstantExpression>(default_value(field));
  }
  if (assigned.value) return std::move(assigned.value);
  if (assigned.members.empty()) return old;
  const duckdb::vector<std::string> names = duckdb_names(field.type.fields);
  duckdb::vector<ParsedPtr> members;
  for (size_t i = 0; i < names.size(); ++i) {
    members.push_back(
        value_of(assigned.members[i], field.type.fields[i], member_of(*old, names[i])));
    members.back()->SetAlias(names[i]);
  }
  return call("struct_pack", std::move(members));
}

}  // namespace

ParsedPtr TargetTable::column(const std::string& name) const {
  using Names = duckdb::vector<std::string>;
  return duckdb::make_uniq<duckdb::ColumnRefExpression>(
      alias.empty() ? Names{kDatabaseName, entry.schema.name, entry.name, name}
                    : Names{alias, name});
}

ParsedPtr TargetTable::metadata_column(int32_t id) const {
  const std::vector<Field> fields = entry.relation().metadata_fields();
  const auto index = std::ranges::find(fields, id, &Field::id) - fields.begin();
  return column(entry.relation().metadata_names().at(index));
}

std::vector<ParsedPtr> updated_row(const TargetTable& target, duckdb::UpdateSetInfo& assignments) {
  Assigned row;
  for (size_t i = 0; i < assignments.columns.size(); ++i) {
    assign(row, target, assignments.columns[i], std::move(assignments.expressions[i]));
  }
  const std::vector<Field>& fields = target.entry.relation().schema().fields;
  const duckdb::vector<std::string> names = duckdb_names(fields);
  std::vector<ParsedPtr> values;
  for (size_t i = 0; i < fields.size(); ++i) {
    values.push_back(value_of(row.members[i], fields[i], target.column(names[i])));
  }
  return values;
}

std::vector<ParsedPtr> inserted_row(const TargetTable& target, duckdb::MergeIntoAction& insert) {
  const std::vector<Field>& fields = target.entry.relation().schema().fields;
  const bool names_all = insert.insert_columns.empty() && !insert.default_values;
  const duckdb::vector<std::string> names =
      names_all ? duckdb_names(fields) : insert.insert_columns;
  if (names.size() != insert.expressions.size()) {
    fail(ErrorKind::Invalid, "INSERT has {} and {}", counted(std::ssize(names), "column"),
         counted(std::ssize(insert.expressions), "value"));
  }
  Assigned row;
  for (size_t i = 0; i < names.size(); ++i) {
    assign(row, target, names[i], std::move(insert.expressions[i]));
  }
  std::vector<ParsedPtr> values;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!row.members[i].members.empty()) {
      fail(ErrorKind::Invalid, "INSERT takes whole columns, not members of '{}'", fields[i].name);
    }
    values.push_back(
        value_of(row.members[i], fields[i],
                 duckdb::make_uniq<duckdb::ConstantExpression>(default_value(fields[i]))));
  }
  return values;
}

}  // namespace serac::sql
