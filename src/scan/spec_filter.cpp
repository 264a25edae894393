#include "scan/spec_filter.h"

#include <algorithm>

#include "expr/projection.h"

namespace serac {
namespace {

ColumnRange range_of(const FieldSummary& summary, const Type& type) {
  ColumnRange range = ColumnRange::of({.lower = summary.lower, .upper = summary.upper}, type);
  // Java orders each half of a UUID as a signed number.
  if (type.id == TypeId::Uuid && summary.lower != summary.upper)
    range.lower = range.upper = std::nullopt;
  range.may_have_null = summary.contains_null;
  range.may_have_nan = summary.contains_nan.value_or(true);
  // Bounds are optional, so their absence says "no values" only beside a NULL or a NaN.
  range.may_have_values =
      summary.lower || summary.upper || !(summary.contains_null || summary.contains_nan == true);
  return range;
}

}  // namespace

ColumnRange range_in_file(const ColumnMetrics& metrics, const Type& type, int64_t rows) {
  ColumnRange range = ColumnRange::of(metrics, type);
  // Some writers count no value, and no NULL either, where a struct above the column is NULL.
  if (metrics.values && metrics.values != rows) range.may_have_null = true;
  return range;
}

bool may_match_metrics(const Expr& filter, const DataFile& file) {
  if (file.content == FileContent::PositionDeletes) return true;
  return evaluate(filter, [&](const Expr& test) {
           const ColumnMetrics* metrics = file.find_metrics(test.field_id);
           // A deleted row's values, but for its key, need not be the data file's.
           const bool counts = file.content == FileContent::Data ||
                               std::ranges::contains(file.equality_ids, test.field_id);
           return counts && metrics != nullptr
                      ? range_in_file(*metrics, test.type, file.record_count)
                      : ColumnRange{};
         }) != Match::None;
}

SpecFilter::SpecFilter(const Expr& filter, const TableMetadata& metadata, int32_t spec_id)
    : spec_(metadata.spec(spec_id)), inclusive_(project_inclusive(filter, spec_)) {
  if (!spec_.fields.empty()) project_predicates(filter);
}

void SpecFilter::project_predicates(const Expr& expr) {
  for (const Expr& child : expr.children) project_predicates(child);
  if (expr.children.empty()) {
    by_predicate_[&expr] = {project_inclusive(expr, spec_), project_strict(expr, spec_)};
  }
}

size_t SpecFilter::position_of(int32_t partition_field_id) const {
  return std::ranges::find(spec_.fields, partition_field_id, &PartitionField::field_id) -
         spec_.fields.begin();
}

bool SpecFilter::holds(const Expr& projection, const Partition& partition) const {
  const auto child_holds = [&](const Expr& child) { return holds(child, partition); };
  switch (projection.op) {
    case Op::True: return true;
    case Op::False: return false;
    case Op::And: return std::ranges::all_of(projection.children, child_holds);
    case Op::Or: return std::ranges::any_of(projection.children, child_holds);
    default: return passes(projection, partition[position_of(projection.field_id)]);
  }
}

bool SpecFilter::may_match(const ManifestFile& manifest) const {
  if (manifest.files.live() == 0) return false;
  if (manifest.partitions.size() != spec_.fields.size()) return inclusive_.op != Op::False;
  return evaluate(inclusive_, [&](const Expr& test) {
           return range_of(manifest.partitions[position_of(test.field_id)], test.type);
         }) != Match::None;
}

bool SpecFilter::may_match(const Partition& partition) const {
  return holds(inclusive_, partition);
}

Match SpecFilter::match(const Expr& predicate, const Partition& partition) const {
  if (spec_.fields.empty()) return Match::Some;
  const Projections& projections = by_predicate_.at(&predicate);
  if (!holds(projections.inclusive, partition)) return Match::None;
  return holds(projections.strict, partition) ? Match::All : Match::Some;
}

}  // namespace serac
