#include "sql/materialized/projection.h"

#include <duckdb/common/type_visitor.hpp>
#include <format>

#include "base/text.h"

namespace serac::sql {
namespace {

/// What tells apart rows that compare as equal: -0.0 and 0.0 differ in their text.
std::string spelling_of_floats(const ResultEdit& edit, std::string_view row) {
  const Names names = edit.names();
  std::string text = "''";
  for (size_t i = 0; i < names.size(); ++i) {
    const auto is_float = [](const duckdb::LogicalType& type) { return type.IsFloating(); };
    if (!duckdb::TypeVisitor::Contains(edit.types()[i], is_float)) continue;
    text += std::format(", ',', {}.{}::VARCHAR", row, names[i]);
  }
  return std::format("replace(concat({}), '-nan', 'nan')", text);
}

}  // namespace

bool refresh_projection(Engine& engine, const SingleTableQuery& query, const SourceChanges& changes,
                        ResultEdit& edit) {
  if (changes.only_appends) {
    edit.add(changes.gained_rows(*query.select));
    return true;
  }
  const Names columns = edit.names();
  const std::string listed = join(columns, ", ");
  Names counted_columns = columns;
  counted_columns.insert(counted_columns.end(), {"spelling", "copies"});

  // Each distinct row, with the copies of it that come or, if negative, go.
  const HeldRows net = HeldRows::of(
      engine, counted_columns,
      Composed(std::format("SELECT {0}, {1} AS spelling, sum(sign)::BIGINT AS copies FROM signed "
                           "GROUP BY {0}, spelling HAVING copies <> 0",
                           listed, spelling_of_floats(edit, "signed")))
          .with("signed",
                changes.signed_rows(*cast_to(edit.types(), query.select->Copy()), columns))
          .node());
  const HeldRows lost =
      HeldRows::of(engine, counted_columns,
                   Composed("FROM net WHERE copies < 0").with("net", net.node()).node());
  if (lost.size() > 0) {
    // The CASE reads both sides, so that only rows which the join has matched are spelled.
    edit.remove(
        Composed(std::format("SELECT file, position FROM result JOIN lost ON {} AND lost.spelling "
                             "= CASE WHEN lost.copies < 0 THEN {} END "
                             "QUALIFY row_number() OVER (PARTITION BY lost.number) <= -copies",
                             agree_in(columns, "result", "lost"),
                             spelling_of_floats(edit, "result")))
            .with("result", filtered(edit.rows(), {}, *enclosing_filter(engine, lost, columns)))
            .with("lost", selected("*, row_number() OVER () AS number", lost.node(), {}))
            .node());
    Cursor due = engine.select(as_statement(selected("-sum(copies)", lost.node(), {})));
    if (due.next()->GetValue(0, 0).GetValue<int64_t>() != edit.removed()) return false;
  }
  edit.add(
      Composed(std::format("SELECT {} FROM (SELECT *, unnest(range(copies)) FROM net)", listed))
          .with("net", net.node())
          .node());
  return true;
}

}  // namespace serac::sql
