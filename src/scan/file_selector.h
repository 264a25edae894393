#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "manifest/manifest_index.h"
#include "manifest/manifest_list.h"
#include "scan/delete_index.h"
#include "scan/scan_plan.h"
#include "scan/spec_filter.h"

namespace serac {

/// Steps through the data files that a scan cannot rule out, oldest manifest first.
class FileSelector {
 public:
  /// range() and metrics() will answer for the filter's fields and for `more_field_ids`.
  FileSelector(ScanSource source, std::span<const int32_t> more_field_ids);
  FileSelector(const FileSelector&) = delete;

  /// Gives tasks even those deletes that bear on no row that passes the filter, as is needed for
  /// reading their other rows. Call before next().
  void keep_all_deletes() { keeps_all_deletes_ = true; }

  std::optional<ScanTask> next();

  /// Of the file that next() last gave.
  ColumnMetrics metrics(int32_t field_id) const;
  ColumnRange range(int32_t field_id, const Type& type) const;

 private:
  /// The files of one manifest that may match.
  struct Selection {
    const SpecFilter* filter = nullptr;
    std::shared_ptr<const ManifestIndex> index{};
    std::vector<uint32_t> rows{};
  };

  const SpecFilter& filter_for(const ManifestFile& manifest);
  bool should_read(const ManifestFile& manifest);
  void select_from_next_manifests();
  void select_rows(const ManifestFile& manifest, Selection& selection) const;
  ColumnRange range_in(const Selection& selection, uint32_t row, int32_t field_id,
                       const Type& type) const;
  Expr residual_of(const Selection& selection, uint32_t row) const;
  std::vector<DeleteFile> read_delete_files();
  std::vector<DeleteFile> read_delete_manifest(const ManifestFile& manifest) const;

  const ScanSource source_;
  std::vector<int32_t> field_ids_;
  std::set<int32_t> never_null_;
  std::shared_ptr<const ManifestList> manifests_;
  std::map<int32_t, SpecFilter> filters_;
  std::optional<DeleteIndex> deletes_;
  bool keeps_all_deletes_ = false;

  size_t unread_manifests_ = 0;
  size_t manifests_at_once_ = 1;
  std::deque<Selection> selections_;
  /// How many of the first selection's rows were given.
  size_t given_ = 0;
};

}  // namespace serac
