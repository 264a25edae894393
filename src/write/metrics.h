#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>

#include "datafile/data_file_writer.h"
#include "spec/data_file.h"
#include "spec/table_metadata.h"

namespace serac {

/// What a manifest records of a column.
struct MetricsMode {
  bool counts = true;
  /// Strings and binary are cut to this length. 0 means no bounds at all.
  size_t bound_length = 16;
};

/// The write.metadata.metrics.* properties of a table, which must outlive this.
class MetricsModes {
 public:
  explicit MetricsModes(const TableMetadata& metadata);

  MetricsMode of_column(int32_t field_id, std::string_view full_name) const;

 private:
  const Properties& properties_;
  std::optional<MetricsMode> configured_;
  /// The columns that get metrics where no default is configured.
  std::set<int32_t> inferred_;
  std::set<int32_t> sorted_;
};

void check_metrics_properties(const Properties& properties);

/// Nothing where the mode records nothing.
std::optional<ColumnMetrics> column_metrics(const StoredColumn& column, MetricsMode mode,
                                            const FileContents::Column& written);

}  // namespace serac
