#pragma once

#include <unordered_map>

#include "expr/evaluator.h"
#include "manifest/manifest.h"
#include "spec/table_metadata.h"

namespace serac {

/// A column's range in a file of so many rows.
ColumnRange range_in_file(const ColumnMetrics& metrics, const Type& type, int64_t rows);

/// Whether, by its metrics, a file may hold or delete a row that passes the filter.
bool may_match_metrics(const Expr& filter, const DataFile& file);

/// A filter on rows, as it bears on the manifests and partitions of one spec.
class SpecFilter {
 public:
  /// `filter` must outlive this.
  SpecFilter(const Expr& filter, const TableMetadata& metadata, int32_t spec_id);

  const PartitionSpec& spec() const { return spec_; }

  bool may_match(const ManifestFile& manifest) const;
  bool may_match(const Partition& partition) const;
  /// For one of the filter's own predicates, which are known by their address.
  Match match(const Expr& predicate, const Partition& partition) const;

 private:
  struct Projections {
    Expr inclusive;
    Expr strict;
  };

  void project_predicates(const Expr& expr);
  size_t position_of(int32_t partition_field_id) const;
  bool holds(const Expr& projection, const Partition& partition) const;

  const PartitionSpec& spec_;
  Expr inclusive_;
  std::unordered_map<const Expr*, Projections> by_predicate_;
};

}  // namespace serac
