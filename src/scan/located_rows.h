#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "scan/scan_plan.h"

// Reading rows together with their places.

namespace serac {

/// The files that may hold a row that passes, each with all of its deletes.
std::vector<ScanTask> plan_whole_files(ScanSource source, const Expr& filter);
/// The same tasks, one at a time.
void for_each_whole_file(ScanSource source, const Expr& filter,
                         const std::function<void(ScanTask)>& visit);

/// Some rows of one file.
struct LocatedRows {
  std::string_view file;
  std::span<const int64_t> positions;
  /// Compact arrays of the columns that were asked for.
  std::shared_ptr<arrow::RecordBatch> batch;
};

/// Visits the rows of the tasks from all of the pool's threads, in no order.
void scan_in_parallel(ScanSource source, std::vector<ScanTask> tasks, std::vector<Field> columns,
                      const std::function<void(const LocatedRows&)>& visit);

}  // namespace serac
