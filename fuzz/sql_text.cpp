// SQL, which is parsed and never run. A first byte of ? marks a filter, and : a schema or a layout.

#include "expr/filter_parser.h"
#include "expr/projection.h"
#include "spec/layout_text.h"
#include "spec/schema.h"
#include "sql/syntax/dialect.h"
#include "sql/syntax/insert_clause.h"
#include "sql/syntax/prepared_merge.h"
#include "sql/syntax/statement.h"
#include "support/checks.h"
#include "targets.h"

namespace serac::fuzz {
namespace {

const Schema& filtered_schema() {
  int32_t last_id = 0;
  static const Schema schema = with_fresh_ids(
      Schema::parse("i int, l long, f float, x double, d decimal(9, 2), w decimal(38, 10), "
                    "b boolean, s string, y binary, k fixed[2], u uuid, a date, c time, "
                    "t timestamp, z timestamptz, n timestamp_ns, g geometry, h geography, "
                    "v variant, p struct<q: int, r: list<int>>"),
      last_id);
  return schema;
}

void parse_as_filter(std::string_view text) {
  static const PartitionSpec spec = parse_partition_spec(
      "truncate(10, i), truncate(7, l), bucket(4, u), truncate(50, d), truncate(2, s), "
      "truncate(1, y), month(a), hour(t), year(z), day(n), x",
      filtered_schema());
  const Expr filter = parse_filter(text, filtered_schema());
  project_inclusive(filter, spec);
  project_strict(negate(filter), spec);
}

void parse_as_definition(std::string_view text) {
  attempt([&] { Schema::parse(text); });
  attempt([&] { parse_partition_spec(text, filtered_schema()); });
  attempt([&] { parse_sort_order(text, filtered_schema()); });
}

void parse_as_statement(const sql::StatementText& statement) {
  const auto is_temporary = [](const auto& name, sql::NameUse) {
    return name.size() == 2 && name[0] == "temp";
  };
  if (sql::parse_statement(statement, is_temporary)) return;
  std::string plain = sql::to_duckdb_dialect(statement, [](std::vector<std::string> parts) {
    parts.resize(std::min<size_t>(parts.size(), 3));
    return parts;
  });
  sql::take_insert_clause(plain);
  sql::take_prepared_merge(plain);
}

}  // namespace

void sql_text(std::string_view input) {
  if (input.starts_with('?')) return parse_as_filter(input.substr(1));
  if (input.starts_with(':')) return parse_as_definition(input.substr(1));
  for (const sql::StatementText& statement : sql::split_script(input))
    attempt([&] { parse_as_statement(statement); });
}

}  // namespace serac::fuzz
