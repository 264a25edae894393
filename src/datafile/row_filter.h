#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "datafile/compact_arrays.h"
#include "expr/expression.h"

namespace serac {

/// Tests rows, a column at a time. It remembers what it found in dictionaries, so the expressions
/// that it is given must outlive it.
class RowFilter {
 public:
  /// The compact array of a field. It is asked for only while some row's fate is open.
  using ColumnOf = std::function<const arrow::ArrayData&(int32_t field_id)>;

  /// Clears the flags of the rows that fail. Flags are 0 or 1.
  void apply(const Expr& expr, const ColumnOf& column_of, std::span<uint8_t> flags);

 private:
  struct Verdicts {
    ArrayDataPtr dictionary;
    std::vector<uint8_t> passes;
  };

  void apply_predicate(const Expr& predicate, const arrow::ArrayData& column,
                       std::span<uint8_t> flags);

  std::unordered_map<const Expr*, Verdicts> verdicts_;
  std::vector<uint8_t> scratch_;
};

bool any_flag_set(std::span<const uint8_t> flags);
size_t count_flags(std::span<const uint8_t> flags);

/// The rows whose flag is set. The result may point into `offsets`.
RowSelection select_flagged(std::span<const uint8_t> flags, std::vector<uint32_t>& offsets);

}  // namespace serac
