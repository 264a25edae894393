#include "sql/modify/row_router.h"

#include <algorithm>
#include <array>
#include <duckdb/common/types/data_chunk.hpp>
#include <utility>

#include "base/error.h"

namespace serac::sql {
namespace {

using duckdb::DataChunk;
using duckdb::idx_t;
using duckdb::UnifiedVectorFormat;
using Action = RowPlan::Action;

void select_rows(const DataChunk& from, const duckdb::SelectionVector& selection, idx_t count,
                 DataChunk& to) {
  to.InitializeEmpty(from.GetTypes());
  to.Slice(from, selection, count);
}

}  // namespace

RoutedRows::RoutedRows(const Destination& destination, RowCommand command,
                       const std::stop_token& stop)
    : changes(destination.table, destination.target, command, stop),
      table_(destination.name()),
      command_(command) {}

void RoutedRows::match_once(std::string_view file, std::span<const int64_t> positions) {
  const std::lock_guard lock(mutex_);
  auto known = matched_.find(file);
  if (known == matched_.end()) known = matched_.try_emplace(std::string(file)).first;
  std::vector<bool>& matched = known->second;
  matched.resize(std::max<size_t>(matched.size(), std::ranges::max(positions) + 1));
  for (const int64_t position : positions) {
    if (matched[position]) {
      fail(ErrorKind::Invalid,
           "more than one {} the same row of {} (_file = '{}' AND _pos = {}): leave one for each "
           "key, as with DISTINCT ON or QUALIFY",
           command_ == RowCommand::Merge ? "row of the source matches"
                                         : "row of FROM gives different values to",
           table_, file, position);
    }
    matched[position] = true;
  }
}

DataChunk& RowRouter::Values::of(DataChunk& rows) {
  chunk.Reset();
  executor.Execute(rows, chunk);
  return chunk;
}

RowRouter::RowRouter(duckdb::ClientContext& context, const RowPlan& plan,
                     const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& expressions,
                     std::shared_ptr<RoutedRows> shared)
    : plan_(plan), shared_(std::move(shared)), builder_(shared_->changes.written_fields()) {
  const auto prepare = [&](std::span<const size_t> places) {
    if (places.empty()) return;
    Values& values = values_.try_emplace(places[0], context).first->second;
    duckdb::vector<duckdb::LogicalType> types;
    for (const size_t place : places) {
      values.executor.AddExpression(*expressions[place]);
      types.push_back(expressions[place]->return_type);
    }
    values.chunk.Initialize(context, types);
  };
  prepare(std::array{RowPlan::kFile, RowPlan::kPosition});
  for (const RowPlan::Case& of_case : plan.cases) {
    if (of_case.condition) prepare(std::array{*of_case.condition});
    for (const RowPlan::Clause& clause : of_case.clauses) {
      if (clause.condition) prepare(std::array{*clause.condition});
      prepare(clause.values);
    }
  }
}

void RowRouter::take(const std::optional<size_t>& condition, DataChunk& rest, DataChunk& taken) {
  const idx_t count = rest.size();
  if (count == 0) return;
  duckdb::SelectionVector passing(count);
  const idx_t passed =
      condition ? values_.at(*condition).executor.SelectExpression(rest, passing) : count;
  if (passed == 0) return;
  if (passed == count) {
    taken.InitializeEmpty(rest.GetTypes());
    taken.Reference(rest);
    rest.SetCardinality(0);
    return;
  }
  // The selection of an OR is not in the rows' order.
  std::array<bool, STANDARD_VECTOR_SIZE> has_passed{};
  for (idx_t i = 0; i < passed; ++i) has_passed[passing.get_index(i)] = true;
  duckdb::SelectionVector failing(count - passed);
  for (idx_t row = 0, passes = 0; row < count; ++row) {
    has_passed[row] ? passing.set_index(passes++, row) : failing.set_index(row - passes, row);
  }
  select_rows(rest, passing, passed, taken);
  rest.Slice(failing, count - passed);
}

void RowRouter::route(DataChunk& rows) {
  DataChunk unrouted;
  unrouted.InitializeEmpty(rows.GetTypes());
  unrouted.Reference(rows);
  for (const RowPlan::Case& of_case : plan_.cases) {
    DataChunk in_case;
    take(of_case.condition, unrouted, in_case);
    if (in_case.size() > 0 && of_case.refuses_repeats) {
      for_each_run(in_case, [&](std::string_view file, std::span<const int64_t> positions) {
        shared_->match_once(file, positions);
      });
    }
    for (const RowPlan::Clause& clause : of_case.clauses) {
      DataChunk in_clause;
      take(clause.condition, in_case, in_clause);
      if (in_clause.size() > 0) apply(clause, in_clause);
    }
  }
}

void RowRouter::apply(const RowPlan::Clause& clause, DataChunk& rows) {
  if (clause.action == Action::Fail) {
    if (clause.values.empty()) fail(ErrorKind::Invalid, "a row met the ERROR clause of MERGE");
    fail(ErrorKind::Invalid, "a row met the ERROR clause of MERGE: {}",
         values_.at(clause.values[0]).of(rows).GetValue(0, 0).ToString());
  }
  if (clause.action == Action::Update || clause.action == Action::Delete) {
    auto& count = clause.action == Action::Update ? shared_->updated : shared_->deleted;
    for_each_run(rows, [&](std::string_view file, std::span<const int64_t> positions) {
      count += shared_->changes.remove(file, positions);
    });
  }
  if (clause.action == Action::Insert) shared_->inserted += static_cast<int64_t>(rows.size());
  if (clause.action == Action::Insert || clause.action == Action::Update) {
    builder_.append(values_.at(clause.values[0]).of(rows));
    if (builder_.is_full()) flush();
  }
}

void RowRouter::for_each_run(DataChunk& rows, const VisitRun& visit) {
  DataChunk& places = values_.at(RowPlan::kFile).of(rows);
  UnifiedVectorFormat file_column;
  UnifiedVectorFormat position_column;
  places.data[RowPlan::kFile].ToUnifiedFormat(rows.size(), file_column);
  places.data[RowPlan::kPosition].ToUnifiedFormat(rows.size(), position_column);
  const auto* files = UnifiedVectorFormat::GetData<duckdb::string_t>(file_column);
  const auto* positions = UnifiedVectorFormat::GetData<int64_t>(position_column);
  std::string_view file;
  const auto end_run = [&] {
    if (!positions_.empty()) visit(file, positions_);
    positions_.clear();
  };
  positions_.clear();
  for (idx_t row = 0; row < rows.size(); ++row) {
    const duckdb::string_t& text = files[file_column.sel->get_index(row)];
    const std::string_view own(text.GetData(), text.GetSize());
    // Rows that come straight from a scan share one string.
    const bool is_same = own.size() == file.size() && (own.data() == file.data() || own == file);
    if (!is_same) end_run();
    file = own;
    positions_.push_back(positions[position_column.sel->get_index(row)]);
  }
  end_run();
}

void RowRouter::flush() {
  if (builder_.rows() > 0) shared_->changes.write(builder_.take());
}

}  // namespace serac::sql
