#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "changelog/changelog.h"
#include "changelog/encoded_rows.h"
#include "changelog/manifest_diff.h"
#include "changelog/row_spool.h"
#include "scan/scan_plan.h"

namespace serac {

/// In the order they come within a snapshot. The rows of an Update are by turns before and after.
enum class ChangeKind : uint8_t { Delete, Update, Insert };

struct ChangeBatch {
  std::shared_ptr<arrow::RecordBatch> rows;
  int32_t ordinal = 0;
  ChangeKind kind = ChangeKind::Insert;
};

/// Compares deleted rows with inserted ones, and keeps the real changes. Not thread-safe.
class MatchedChanges {
 public:
  /// Rows are alike if their values and these fields are. The changelog and the source must outlive
  /// this.
  MatchedChanges(const Changelog& changelog, const ScanSource& source,
                 std::span<const int32_t> key_ids);

  /// By rising ordinal, and before next().
  void add(Difference<ScanTask> tasks, int32_t ordinal);
  /// With all of the schema's columns. Nothing at the end.
  std::optional<ChangeBatch> next();

 private:
  void match();
  RowSpool& output(int32_t ordinal, ChangeKind kind, size_t bytes);
  [[noreturn]] void fail_ambiguous(const ChangedRow& row) const;

  const Changelog& changelog_;
  const ScanSource& source_;
  RowLayout layout_;
  SpoolSpace space_;
  std::optional<RowBuckets> unmatched_;
  std::map<std::pair<int32_t, ChangeKind>, RowSpool> matched_;
  size_t unspillable_bytes_ = 0;
};

}  // namespace serac
