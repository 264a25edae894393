#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "expr/evaluator.h"
#include "modify/file_losses.h"

namespace serac {

class FileSelector;

/// The partitions that get rows in a dynamic overwrite.
class ReplacedPartitions {
 public:
  /// There is at least one file, and all have the same spec. `metadata` must outlive this.
  ReplacedPartitions(const TableMetadata& metadata, std::span<const DataFile* const> new_files);

  RowsRead rows() const;
  /// The live rows that belong in them, even those in files of another spec.
  std::vector<FileLoss> find_losses(ScanSource source) const;

 private:
  /// A field of the spec that is not always NULL.
  struct FieldValues {
    size_t place = 0;
    const Field* source = nullptr;
    /// Holds for its values in the partitions. It names the source column, but the result's type.
    Expr test;
  };

  Match match_other_spec(const DataFile& file, const FileSelector& selector) const;
  void search(const ScanSource& source, const std::vector<ScanTask>& tasks,
              std::vector<FileLoss>& losses) const;

  const TableMetadata& metadata_;
  const PartitionSpec& spec_;
  /// By partition_key().
  std::set<std::string> keys_;
  std::vector<FieldValues> fields_;
};

}  // namespace serac
