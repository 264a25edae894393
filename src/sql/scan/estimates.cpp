#include "sql/scan/estimates.h"

#include <algorithm>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/storage/statistics/base_statistics.hpp>
#include <map>

#include "scan/distinct_counts.h"
#include "sql/errors.h"
#include "sql/scan/filters.h"
#include "sql/scan/scan_function.h"
#include "sql/types.h"

namespace serac::sql {
namespace {

/// The share of rows that DuckDB assumes a filter to pass.
constexpr double kUsualShare = 0.2;
/// Statistics cost a pass over the manifests, which must be small beside reading the rows.
constexpr int64_t kMinRowsForStatistics = 100'000;
constexpr int64_t kMaxFilesForStatistics = 2'000;

const ScanSummary* summary_of(const ScanData& scan) {
  if (!scan.summarized_fields) return nullptr;
  if (!scan.summary) scan.summary = summarize_scan(scan.source(), *scan.summarized_fields);
  return &*scan.summary;
}

/// Null unless it has both bounds.
const ColumnRange* known_range(const ScanData& scan, int32_t field_id) {
  if (!scan.summarized_fields) return nullptr;
  const auto found = std::ranges::find(*scan.summarized_fields, field_id);
  if (found == scan.summarized_fields->end()) return nullptr;
  const ColumnRange& range =
      summary_of(scan)->columns[found - scan.summarized_fields->begin()].range;
  return range.lower && range.upper && compare(*range.lower, *range.upper) <= 0 ? &range : nullptr;
}

std::optional<int64_t> measured_distinct(const ScanData& scan, int32_t field_id) {
  if (!scan.distinct_counts) {
    const StatisticsFile* file =
        nearest_statistics(*scan.relation.table.metadata, scan.relation.version.snapshot);
    scan.distinct_counts = file != nullptr ? distinct_counts(*file) : std::map<int32_t, int64_t>();
  }
  const auto found = scan.distinct_counts->find(field_id);
  return found != scan.distinct_counts->end() ? std::optional(found->second) : std::nullopt;
}

/// Where none was measured, the most that the column's range and rows allow.
std::optional<int64_t> distinct_values(const ScanData& scan, int32_t field_id) {
  if (const std::optional<int64_t> measured = measured_distinct(scan, field_id)) return measured;
  const std::optional<uint64_t> range = integer_range(scan, field_id);
  if (!range) return {};
  return std::min<uint64_t>(*range, std::max<int64_t>(summary_of(scan)->rows - 1, 0)) + 1;
}

double as_number(const Value& value) { return static_cast<double>(integer_of(value)); }

/// The share of values below a comparison's operand, if they are spread evenly.
std::optional<double> share_below(const ScanData& scan, const Expr& test) {
  const ColumnRange* range = known_range(scan, test.field_id);
  if (range == nullptr) return {};
  const double lower = as_number(*range->lower);
  const double edge =
      as_number(test.values[0]) + (test.op == Op::LessEqual || test.op == Op::Greater);
  return std::clamp((edge - lower) / (as_number(*range->upper) - lower + 1), 0.0, 1.0);
}

bool is_upper_limit(Op op) { return op == Op::Less || op == Op::LessEqual; }
bool is_lower_limit(Op op) { return op == Op::Greater || op == Op::GreaterEqual; }

double share_passing(const ScanData& scan, const Expr& filter);

/// Columns are taken to be independent. Limits on one column cut one interval.
double share_passing_all(const ScanData& scan, std::span<const Expr> tests) {
  double share = 1;
  std::map<int32_t, std::pair<double, double>> intervals;
  for (const Expr& test : tests) {
    const bool is_limit = is_upper_limit(test.op) || is_lower_limit(test.op);
    const std::optional<double> below = is_limit ? share_below(scan, test) : std::nullopt;
    if (!below) {
      share *= is_limit ? 2 * kUsualShare : share_passing(scan, test);
      continue;
    }
    auto& [from, to] = intervals.try_emplace(test.field_id, 0, 1).first->second;
    is_upper_limit(test.op) ? to = std::min(to, *below) : from = std::max(from, *below);
  }
  for (const auto& [field, interval] : intervals) {
    share *= std::max(interval.second - interval.first, 0.0);
  }
  return share;
}

double share_passing(const ScanData& scan, const Expr& filter) {
  if (is_upper_limit(filter.op) || is_lower_limit(filter.op)) {
    return share_passing_all(scan, {&filter, 1});
  }
  switch (filter.op) {
    case Op::True:
    case Op::NotNull: return 1;
    case Op::False: return 0;
    case Op::And: return share_passing_all(scan, filter.children);
    case Op::Or: {
      double failing = 1;
      for (const Expr& child : filter.children) failing *= 1 - share_passing(scan, child);
      return 1 - failing;
    }
    case Op::In: {
      const std::optional<int64_t> distinct = distinct_values(scan, filter.field_id);
      if (!distinct) return kUsualShare;
      return std::min(1.0, static_cast<double>(filter.values.size()) /
                               static_cast<double>(std::max<int64_t>(*distinct, 1)));
    }
    case Op::NotIn:
    case Op::NotStartsWith: return 1 - kUsualShare;
    default: return kUsualShare;
  }
}

duckdb::unique_ptr<duckdb::NodeStatistics> cardinality(duckdb::ClientContext&,
                                                       const duckdb::FunctionData* data) {
  const auto& scan = data->Cast<ScanData>();
  if (scan.relation.is_metadata()) return nullptr;
  return called_by_duckdb([&]() -> duckdb::unique_ptr<duckdb::NodeStatistics> {
    const std::optional<int64_t> rows = rows_before_filter(scan);
    if (!rows) return nullptr;
    const bool takes_all = scan.summary && scan.summary->is_exact;
    const double share = takes_all ? 1 : share_passing(scan, scan.filter);
    return duckdb::make_uniq<duckdb::NodeStatistics>(
        static_cast<duckdb::idx_t>(std::max(static_cast<double>(*rows) * share, 1.0)));
  });
}

duckdb::unique_ptr<duckdb::BaseStatistics> column_statistics(duckdb::ClientContext& context,
                                                             const ScanData& scan,
                                                             const Field& field) {
  // DuckDB carries a range through a cast from DATE to TIMESTAMPTZ as if the zone were UTC.
  const bool has_date = field.type.id == TypeId::Date || is_timestamp(field.type.id);
  const ColumnRange* range =
      has_date && zone_margin(context) != 0 ? nullptr : known_range(scan, field.id);
  std::optional<int64_t> distinct = distinct_values(scan, field.id);
  if (range == nullptr && !distinct) return nullptr;
  duckdb::BaseStatistics known = duckdb::BaseStatistics::CreateUnknown(to_duckdb(field.type));
  if (range != nullptr) {
    duckdb::NumericStats::SetMin(known, to_duckdb(field.type, *range->lower));
    duckdb::NumericStats::SetMax(known, to_duckdb(field.type, *range->upper));
    if (!range->may_have_null) known.Set(duckdb::StatsInfo::CANNOT_HAVE_NULL_VALUES);
  }
  // A guess would otherwise outweigh the smaller table's, and its keys are most likely the same.
  if (distinct && scan.rows_of_partner && !measured_distinct(scan, field.id)) {
    distinct = std::min(*distinct, *scan.rows_of_partner);
  }
  if (distinct) known.SetDistinctCount(*distinct);
  return known.ToUnique();
}

duckdb::unique_ptr<duckdb::BaseStatistics> statistics(duckdb::ClientContext& context,
                                                      const duckdb::FunctionData* data,
                                                      duckdb::column_t column) {
  const auto& scan = data->Cast<ScanData>();
  const std::vector<Field>& fields = scan.relation.schema().fields;
  if (scan.relation.is_metadata() || column >= fields.size()) return nullptr;
  return called_by_duckdb([&] { return column_statistics(context, scan, fields[column]); });
}

/// Types whose ranges let DuckDB choose narrower keys and plainer arithmetic.
bool has_useful_range(TypeId id) {
  return id == TypeId::Int || id == TypeId::Long || id == TypeId::Decimal || id == TypeId::Date ||
         id == TypeId::Timestamp || id == TypeId::TimestampTz;
}

struct ConsumedScan {
  ScanData* scan;
  const duckdb::LogicalGet* get;
  int64_t rows;
};

/// Only scans whose rows are all consumed, so that LIMIT still stops planning early.
void find_consumed_scans(duckdb::LogicalOperator& op, bool is_consumed,
                         std::vector<ConsumedScan>& found) {
  using enum duckdb::LogicalOperatorType;
  if (ScanData* scan = plain_scan(op); scan && is_consumed) {
    const SnapshotSize size = snapshot_size(scan->relation.table, scan->relation.version.snapshot);
    if (size.rows && size.files && *size.files <= kMaxFilesForStatistics) {
      found.push_back({scan, &op.Cast<duckdb::LogicalGet>(), *size.rows});
    }
  }
  if (op.type == LOGICAL_LIMIT) is_consumed = false;
  const bool consumes = op.type == LOGICAL_AGGREGATE_AND_GROUP_BY ||
                        op.type == LOGICAL_COMPARISON_JOIN || op.type == LOGICAL_CROSS_PRODUCT ||
                        op.type == LOGICAL_ORDER_BY || op.type == LOGICAL_DISTINCT;
  for (const auto& child : op.children) find_consumed_scans(*child, is_consumed || consumes, found);
}

}  // namespace

void add_scan_estimates(duckdb::TableFunction& function) {
  function.cardinality = cardinality;
  function.statistics = statistics;
}

void choose_scans_for_statistics(duckdb::LogicalOperator& plan) {
  std::vector<ConsumedScan> scans;
  find_consumed_scans(plan, false, scans);
  std::ranges::sort(scans, std::greater(), &ConsumedScan::rows);
  // Small tables need them too, where they decide the order in which a large one is joined.
  if (scans.empty() || scans.front().rows < kMinRowsForStatistics) return;
  const auto partner = std::ranges::find_if(
      scans, [&](const ConsumedScan& other) { return other.rows < scans.front().rows; });
  for (const auto& [scan, get, rows] : scans) {
    if (partner != scans.end()) scan->rows_of_partner = std::max<int64_t>(partner->rows, 1);
    scan->summarized_fields.emplace();
    for (const duckdb::ColumnIndex& column : get->GetColumnIds()) {
      if (column.IsVirtualColumn()) continue;
      const Field& field = scan->relation.schema().fields[column.GetPrimaryIndex()];
      if (has_useful_range(field.type.id)) scan->summarized_fields->push_back(field.id);
    }
  }
}

std::optional<int64_t> rows_before_filter(const ScanData& scan) {
  const ScanSummary* summary = summary_of(scan);
  return summary ? summary->rows
                 : snapshot_size(scan.relation.table, scan.relation.version.snapshot).rows;
}

std::optional<uint64_t> integer_range(const ScanData& scan, int32_t field_id) {
  const ColumnRange* range = known_range(scan, field_id);
  if (range == nullptr || !std::holds_alternative<int64_t>(*range->lower)) return {};
  return static_cast<uint64_t>(std::get<int64_t>(*range->upper)) -
         static_cast<uint64_t>(std::get<int64_t>(*range->lower));
}

}  // namespace serac::sql
