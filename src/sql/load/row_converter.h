#pragma once

#include <duckdb/common/types.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "text/row_stream.h"
#include "text/text_plan.h"

namespace duckdb {
class DataChunk;
}

namespace serac::sql {

/// A value that the plan cannot read.
struct Misfit {
  text::RowOrigin origin{};
  std::string column{};
  std::string problem{};
  /// Whether a plan made from all the rows might read it, or say better what is wrong.
  bool plan_may_change = false;
};

/// Turns the cells of a RowStream into values of the table's types.
class RowConverter {
 public:
  /// All three must outlive this.
  RowConverter(std::span<const text::TextFile> files, const text::TextPlan& plan,
               const text::Expectations& expected);
  ~RowConverter();

  /// A struct whose members are the table's columns, named c0, c1 and so on.
  const duckdb::LogicalType& row_type() const { return row_type_; }
  /// Throws at a misfit. Thread-safe.
  void convert(duckdb::DataChunk& cells, duckdb::DataChunk& columns);

  /// The earliest that convert() met.
  const std::optional<Misfit>& misfit() const { return misfit_; }
  /// The columns with a zone in which text without one was read as UTC.
  std::vector<std::string> read_as_utc() const;

 private:
  struct Column;
  class Filler;

  std::span<const text::TextFile> files_;
  const text::TextPlan& plan_;
  const text::Expectations& expected_;
  std::unique_ptr<Column> row_;
  duckdb::LogicalType row_type_;
  std::mutex misfit_mutex_;
  std::optional<Misfit> misfit_;
};

}  // namespace serac::sql
