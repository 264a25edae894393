#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <stop_token>
#include <vector>

#include "follow/backlog.h"
#include "follow/sink.h"
#include "scan/scan_plan.h"

namespace serac::following {

/// Turns snapshots into messages, with the columns that one version of their table has.
class RowFeed {
 public:
  /// Throws if the options do not suit those columns.
  RowFeed(const TableState& table, const FollowOptions& options, const std::stop_token& stop);

  /// Returns the number of rows.
  int64_t send(const Step& step, Sink& sink) const;

 private:
  class Batch;

  std::shared_ptr<arrow::RecordBatchReader> read(const Step& step) const;

  ScanSource source_;
  bool sends_changes_;
  Type row_type_;
  /// Empty if messages have no key.
  std::vector<int32_t> key_ids_;
};

}  // namespace serac::following
