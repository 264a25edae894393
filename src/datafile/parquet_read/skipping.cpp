#include "datafile/parquet_read/skipping.h"

#include <algorithm>

#include "datafile/parquet_read/bare_footer.h"
#include "datafile/parquet_read/bloom_filter.h"

namespace serac::parquet_read {
namespace {

/// One field's range in the page that a sweep over the rows has reached.
struct Sweep {
  const TestedField* field = nullptr;
  std::shared_ptr<const PageStatistics> index;
  ColumnRange range;
  int64_t end_row = 0;
};

}  // namespace

bool bounds_are_sound(const Footer& footer, const StoredField& field,
                      const Statistics& statistics) {
  if (field.physical == Physical::Int96) return false;
  if (field.physical < Physical::Bytes && field.logical != Logical::Unsigned) return true;
  // Before it took Arrow's name, this writer compared the bytes of decimals wrongly.
  if (field.logical == Logical::Decimal && footer.created_by.starts_with("parquet-cpp version")) {
    return false;
  }
  return !statistics.is_legacy && footer.is_ordered[field.column];
}

ColumnRange RowGroupStatistics::range_of(const TestedField& field, const Statistics& statistics,
                                         int64_t rows) const {
  ColumnRange range{.may_have_null = field.range.may_have_null && statistics.nulls != 0,
                    .may_have_nan = field.range.may_have_nan && statistics.nans != 0};
  if (range.may_have_null && statistics.nulls == rows) {
    range.may_have_nan = range.may_have_values = false;
  } else if (bounds_are_sound(file_.footer(), *field.leaf.field, statistics)) {
    if (statistics.min) range.lower = value_of_plain(*field.leaf.conversion, *statistics.min);
    if (statistics.max) range.upper = value_of_plain(*field.leaf.conversion, *statistics.max);
    // A writer that let NaN into one bound cannot be trusted with the other.
    if ((range.lower && is_nan(*range.lower)) || (range.upper && is_nan(*range.upper)) ||
        (range.lower && range.upper && compare(*range.lower, *range.upper) > 0)) {
      range.lower = range.upper = std::nullopt;
    }
  }
  return range;
}

ColumnRange RowGroupStatistics::whole_range(int32_t field_id) const {
  const TestedField& field = fields_.at(field_id);
  if (field.leaf.field == nullptr) return field.range;
  return range_of(field, group_.columns[field.leaf.field->column].statistics, group_.rows);
}

Expr RowGroupStatistics::apply_footer(const Expr& expr) const {
  return residual(expr, [&](const Expr& predicate) {
    return evaluate_predicate(predicate, whole_range(predicate.field_id));
  });
}

Expr RowGroupStatistics::apply_bloom_filters(const Expr& expr, int64_t& fetched) const {
  return residual(expr, [&](const Expr& predicate) {
    const Leaf& leaf = fields_.at(predicate.field_id).leaf;
    if (predicate.op != Op::In || leaf.field == nullptr) return Match::Some;
    const ColumnChunk& chunk = group_.columns[leaf.field->column];
    return chunk.bloom_filter.size == 0 ||
                   bloom_filter_admits(file_, chunk, *leaf.conversion, predicate.values, fetched)
               ? Match::Some
               : Match::None;
  });
}

std::vector<RowRange> RowGroupStatistics::find_rows(const Expr& filter, const Expr& hint,
                                                    int64_t& fetched) const {
  std::map<int32_t, Sweep> sweeps;
  for (const Expr* expr : {&filter, &hint}) {
    for (const int32_t id : referenced_fields(*expr)) {
      if (sweeps.contains(id)) continue;
      Sweep& sweep = sweeps[id];
      sweep.field = &fields_.at(id);
      const StoredField* stored = sweep.field->leaf.field;
      if (stored != nullptr)
        sweep.index = load_page_statistics(file_, group_, stored->column, fetched);
      if (!sweep.index || sweep.index->pages.empty()) {
        sweep.range = whole_range(id);
        sweep.end_row = group_.rows;
      }
    }
  }

  const RangeOf current = [&](const Expr& predicate) {
    return sweeps.at(predicate.field_id).range;
  };
  std::vector<RowRange> ranges;
  for (int64_t row = 0, end = 0; row < group_.rows; row = end) {
    end = group_.rows;
    for (auto& [id, sweep] : sweeps) {
      if (sweep.end_row <= row) {
        const size_t page = page_of(sweep.index->locations, row);
        sweep.end_row = end_row(sweep.index->locations, page, group_.rows);
        sweep.range = range_of(*sweep.field, sweep.index->pages[page], sweep.end_row - row);
      }
      end = std::min(end, sweep.end_row);
    }
    const Match match = evaluate(filter, current);
    if (match == Match::None || evaluate(hint, current) == Match::None) continue;
    const bool all_pass = match == Match::All;
    if (!ranges.empty() && ranges.back().end == row && ranges.back().all_pass == all_pass) {
      ranges.back().end = end;
    } else {
      ranges.push_back({row, end, all_pass});
    }
  }
  return ranges;
}

}  // namespace serac::parquet_read
