#include "sql/materialized/grouping.h"

#include <algorithm>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/tableref/basetableref.hpp>
#include <duckdb/planner/bound_statement.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <format>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "sql/materialized/average.h"
#include "sql/views/query_walk.h"

namespace serac::sql {
namespace {

using duckdb::ExpressionClass;
using duckdb::FunctionExpression;
using duckdb::ParsedExpression;
using Term = duckdb::unique_ptr<ParsedExpression>;

constexpr const char* kNotTallied = "its columns cannot be worked out from sums and counts";

bool is_tallied(std::string_view function) {
  return function == "sum" || function == "count" || function == "count_star" || function == "avg";
}

FunctionExpression* as_tallied_call(ParsedExpression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::FUNCTION) return nullptr;
  auto& call = expression.Cast<FunctionExpression>();
  // In x.sum(), what looks like a schema is the argument.
  return call.schema.empty() && is_tallied(call.function_name) ? &call : nullptr;
}

/// Empty if there is none.
std::string other_aggregate(const duckdb::LogicalOperator& op) {
  if (op.type != duckdb::LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
    return other_aggregate(*op.children[0]);
  }
  for (const auto& expression : op.expressions) {
    const auto& call = expression->Cast<duckdb::BoundAggregateExpression>();
    if (call.IsDistinct()) return call.function.name + "(DISTINCT)";
    if (!is_tallied(call.function.name)) return call.function.name + "()";
  }
  return {};
}

Term parsed_term(const std::string& sql) {
  return std::move(duckdb::Parser::ParseExpressionList(sql).at(0));
}

/// At every depth, as in {name: 1}.
Names argument_names(const ParsedExpression& expression) {
  Names names;
  duckdb::ParsedExpressionIterator::EnumerateChildren(
      expression, [&](const ParsedExpression& child) {
        names.push_back(child.GetAlias());
        std::ranges::move(argument_names(child), std::back_inserter(names));
      });
  return names;
}

/// Writes struct_pack(a) as struct_pack(a := a), so that the name outlives the column. Other calls
/// stay as they are, since a macro would take the name for a parameter's.
void spell_out_member_names(FunctionExpression& call) {
  const std::string& name = call.function_name;
  if (name != "struct_pack" && name != "struct_insert" && name != "struct_update" &&
      name != "union_value")
    return;
  for (const Term& argument : call.children) {
    if (argument->GetExpressionClass() == ExpressionClass::COLUMN_REF)
      argument->SetAlias(argument->GetName());
  }
}

/// Takes t.a and a for the same.
bool is_same_term(const ParsedExpression& a, const ParsedExpression& b, const std::string& table) {
  const auto unqualified = [&](const ParsedExpression& expression) {
    Term copy = expression.Copy();
    duckdb::ParsedExpressionIterator::VisitExpressionMutable<duckdb::ColumnRefExpression>(
        *copy, [&](duckdb::ColumnRefExpression& column) {
          auto& names = column.column_names;
          if (names.size() > 1 && equals_ignoring_case(names[0], table)) names.erase(names.begin());
        });
    return copy;
  };
  return unqualified(a)->Equals(*unqualified(b)) && argument_names(a) == argument_names(b);
}

class Splitter {
 public:
  Splitter(Engine& engine, const SingleTableQuery& query)
      : engine_(engine), select_(*query.select), table_(select_.from_table->alias) {
    if (table_.empty() && select_.from_table->type == duckdb::TableReferenceType::BASE_TABLE) {
      table_ = select_.from_table->Cast<duckdb::BaseTableRef>().table_name;
    }
    grouping_.key_places = query.key_places.value();
    grouping_.keys = numbered("serac_key", std::max<size_t>(grouping_.key_places.size(), 1));
    grouping_.has_having = select_.having != nullptr;
    measure_of(FunctionExpression("count_star", {}));
  }

  IfIncremental<Grouping> split() && {
    auto result = duckdb::make_uniq<duckdb::SelectNode>();
    auto tallies = duckdb::make_uniq<duckdb::BaseTableRef>();
    tallies->table_name = "tallies";
    result->from_table = std::move(tallies);
    for (const Term& item : select_.select_list) {
      note_column(*item, result->select_list.size());
      result->select_list.push_back(item->Copy());
      read_tallies(result->select_list.back());
    }
    if (select_.having) {
      result->where_clause = select_.having->Copy();
      read_tallies(result->where_clause);
    }
    if (!obstacle_.empty()) return std::unexpected(obstacle_);
    grouping_.result_query = std::move(result);
    build_tally_query();
    return std::move(grouping_);
  }

 private:
  /// What a measure tallies. Either may be null.
  struct Operand {
    Term value;
    Term filter;
  };

  size_t measure_of(const FunctionExpression& call) {
    Operand operand{call.children.empty() ? nullptr : call.children[0]->Copy(),
                    call.filter ? call.filter->Copy() : nullptr};
    const auto same = [&](const Term& a, const Term& b) {
      return a && b ? is_same_term(*a, *b, table_) : a == b;
    };
    for (size_t i = 0; i < operands_.size(); ++i) {
      const auto& [value, filter] = operands_[i];
      if (same(value, operand.value) && same(filter, operand.filter)) return i;
    }
    grouping_.measures.push_back({std::format("serac_count{}", operands_.size())});
    operands_.push_back(std::move(operand));
    return operands_.size() - 1;
  }

  Term call_of(const std::string& function, size_t measure) const {
    const auto& [value, filter] = operands_[measure];
    duckdb::vector<Term> arguments;
    if (value) arguments.push_back(value->Copy());
    return duckdb::make_uniq<FunctionExpression>(
        value ? function : "count_star", std::move(arguments), filter ? filter->Copy() : nullptr);
  }

  /// The query without HAVING, to add columns to.
  duckdb::unique_ptr<duckdb::SelectNode> extended() const {
    auto select = duckdb::unique_ptr_cast<duckdb::QueryNode, duckdb::SelectNode>(select_.Copy());
    select->having.reset();
    return select;
  }

  duckdb::LogicalType operand_type(size_t measure) const {
    const auto select = extended();
    select->select_list.push_back(call_of("min", measure));
    return types_of(engine_, *select).back();
  }

  void note_column(ParsedExpression& item, size_t place) {
    const FunctionExpression* call = as_tallied_call(item);
    if (call == nullptr || call->function_name == "avg") return;
    const size_t index = measure_of(*call);
    Grouping::Measure& measure = grouping_.measures[index];
    (call->function_name == "sum" ? measure.sum_place : measure.count_place) = place;
  }

  std::string from_tallies(const FunctionExpression& call) {
    const size_t index = measure_of(call);
    Grouping::Measure& measure = grouping_.measures[index];
    measure.needs_count |= call.function_name != "sum";
    if (call.function_name.starts_with("count")) return measure.count;

    const duckdb::LogicalType type = operand_type(index);
    if (!type.IsNumeric() || type.id() == duckdb::LogicalTypeId::UHUGEINT) {
      obstacle_ = "its query sums or averages values of type " + type.ToString();
      return "NULL";
    }
    measure.sum = std::format("serac_sum{}", index);
    measure.is_floating = type.IsFloating();
    std::string value = measure.sum;
    if (call.function_name == "avg") {
      const bool is_narrow = duckdb::GetTypeIdSize(type.InternalType()) <= 2 &&
                             type.id() != duckdb::LogicalTypeId::USMALLINT;
      value = measure.is_floating ? std::format("{} / {}", measure.sum, measure.count)
                                  : std::format("{}({}, {}, {})", kAverageFunction, measure.sum,
                                                measure.count, is_narrow);
    }
    return std::format("CASE WHEN {} = 0 THEN NULL ELSE {} END", measure.count, value);
  }

  /// Puts tallies in place of aggregates and keys.
  void read_tallies(Term& expression) {
    const auto replace_with = [&](const std::string& sql) {
      Term replacement = parsed_term(sql);
      replacement->SetAlias(expression->GetAlias());
      expression = std::move(replacement);
    };
    for (size_t key = 0; key < grouping_.key_places.size(); ++key) {
      const ParsedExpression& defined = *select_.select_list[grouping_.key_places[key]];
      if (is_same_term(*expression, defined, table_)) return replace_with(grouping_.keys[key]);
    }
    if (const FunctionExpression* call = as_tallied_call(*expression)) {
      if (call->export_state || !call->order_bys->orders.empty()) obstacle_ = kNotTallied;
      return replace_with(from_tallies(*call));
    }
    if (expression->GetExpressionClass() == ExpressionClass::FUNCTION) {
      auto& call = expression->Cast<FunctionExpression>();
      // It would give the name of a tally.
      if (call.function_name == "alias") obstacle_ = kNotTallied;
      spell_out_member_names(call);
    }
    // Its parameters could be taken for keys.
    if (expression->GetExpressionClass() == ExpressionClass::LAMBDA) obstacle_ = kNotTallied;
    duckdb::ParsedExpressionIterator::EnumerateChildren(*expression,
                                                        [&](Term& child) { read_tallies(child); });
  }

  void build_tally_query() {
    auto select = extended();
    Names columns = numbered("c", select->select_list.size());
    std::vector<std::string> items;
    for (const size_t place : grouping_.key_places) items.push_back(columns[place]);
    if (items.empty()) items.emplace_back("0");
    grouping_.names = grouping_.keys;
    const auto add = [&](const std::string& name, Term call) {
      select->select_list.push_back(std::move(call));
      columns.push_back(name);
      items.push_back(std::format("coalesce({}, 0)", name));
      grouping_.names.push_back(name);
    };
    for (size_t i = 0; i < operands_.size(); ++i) {
      const Grouping::Measure& measure = grouping_.measures[i];
      add(measure.count, call_of("count", i));
      if (!measure.sum.empty()) add(measure.sum, call_of("sum", i));
    }
    grouping_.tally_query = selected(join(items, ", "), std::move(select), columns);
    grouping_.types = types_of(engine_, *grouping_.tally_query);
  }

  Engine& engine_;
  const duckdb::SelectNode& select_;
  /// What the query calls its table.
  std::string table_;
  Grouping grouping_;
  /// One for each measure.
  std::vector<Operand> operands_;
  std::string obstacle_;
};

bool aggregates(const duckdb::LogicalOperator& op) {
  return op.type == duckdb::LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY ||
         std::ranges::any_of(op.children, [](const auto& child) { return aggregates(*child); });
}

/// The types with named members that calls return after any grouping. A member may take its name
/// from an expression, and the name may end up in a value, as through to_json().
std::set<std::string> named_types_in(const duckdb::LogicalOperator& op) {
  std::set<std::string> types;
  if (op.type == duckdb::LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) return types;
  const std::function<void(const duckdb::Expression&)> visit =
      [&](const duckdb::Expression& value) {
        const bool has_names =
            duckdb::TypeVisitor::Contains(value.return_type, [](const duckdb::LogicalType& type) {
              return type.InternalType() == duckdb::PhysicalType::STRUCT;
            });
        if (has_names && value.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION) {
          types.insert(value.return_type.ToString());
        }
        duckdb::ExpressionIterator::EnumerateChildren(value, visit);
      };
  for (const auto& expression : op.expressions) visit(*expression);
  for (const auto& child : op.children) types.merge(named_types_in(*child));
  return types;
}

/// Whether tallies took the place of every aggregate and column, and changed no name. They did not
/// where a macro hides an aggregate, or a column is used in a way that was not seen to be a key's.
bool stands_for(Engine& engine, const Grouping& grouping, const duckdb::QueryNode& query) {
  Types types;
  std::set<std::string> named_types;
  inspect_query(engine, query, [&](duckdb::BoundStatement& bound) {
    types = bound.types;
    named_types = named_types_in(*bound.plan);
  });
  const HeldRows tallies = HeldRows::none(engine, grouping.names, grouping.types);
  try {
    bool is_whole = false;
    inspect_query(engine, *grouping.result_of(tallies.node()), [&](duckdb::BoundStatement& bound) {
      is_whole = bound.types == types && !aggregates(*bound.plan) &&
                 named_types_in(*bound.plan) == named_types;
    });
    return is_whole;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid && error.kind() != ErrorKind::NotFound) throw;
    return false;
  }
}

}  // namespace

IfIncremental<Grouping> Grouping::of(Engine& engine, const SingleTableQuery& query) {
  std::string other;
  inspect_query(engine, *query.select,
                [&](duckdb::BoundStatement& bound) { other = other_aggregate(*bound.plan); });
  if (!other.empty()) return std::unexpected("its query uses " + other);
  if (has_star(*query.select)) return std::unexpected(kNotTallied);
  IfIncremental<Grouping> grouping = Splitter(engine, query).split();
  if (grouping && !stands_for(engine, *grouping, *query.select)) {
    return std::unexpected(kNotTallied);
  }
  return grouping;
}

Node Grouping::result_of(Node tallies) const {
  return Composed("FROM finished")
      .with("tallies", std::move(tallies), names)
      .with("finished", result_query->Copy())
      .node();
}

}  // namespace serac::sql
