#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "expr/expression.h"
#include "spec/data_file.h"
#include "spec/table_metadata.h"

// Appends, overwrites, row deltas and rewrites as data: files added, files removed, what was read.

namespace serac {

/// Where a new snapshot goes.
struct WriteTarget {
  std::string branch{kMainBranch};
  /// Lets a missing branch start from the current snapshot.
  bool may_create_branch = false;
  /// If given, the snapshot is staged under this name, and the branch does not move.
  std::string wap_id{};
  Properties summary{};
};

/// What a write to `target` builds on, with the current schema. Throws where it cannot be written.
TableVersion version_to_change(const TableMetadata& metadata, const WriteTarget& target);

/// A spec's id, and partition_key() of a partition.
using PartitionId = std::pair<int32_t, std::string>;
inline PartitionId partition_id(const DataFile& file) {
  return {file.spec_id, partition_key(file.partition)};
}

/// Rows that an edit depends on. It conflicts with a commit that may have added such a row.
struct RowsRead {
  Expr filter{};
  /// If given, only rows in these partitions, or in files of another spec than theirs.
  std::optional<std::set<PartitionId>> partitions{};
  /// Whether it also conflicts with a commit that may have deleted one, in a file that the edit
  /// leaves alone. A MERGE does, since it would insert in place of that row.
  bool minds_deletes = false;
};

/// It always conflicts with a commit that removed, or deleted rows of, a data file in `removed` or
/// `thinned`. That is snapshot isolation, and `read` makes it serializable.
struct SnapshotEdit {
  WriteTarget target{};
  /// New data and delete files. They are synced before the commit, and removed if there is none.
  std::vector<DataFile> added{};
  /// The data sequence numbers, by path, of added files that are as old as what they replace.
  std::map<std::string, int64_t> kept_sequence_numbers{};
  /// Also added, but durable already, and never removed.
  std::vector<DataFile> adopted{};
  /// Data and delete files, as a scan's tasks have them. The commit also removes the delete files
  /// that then apply to nothing.
  std::vector<DataFile> removed{};
  /// The data files that added position deletes name, as a scan's tasks have them.
  std::vector<DataFile> thinned{};
  std::optional<RowsRead> read{};
  /// Whether new data files hold row ids that were read from the files in `removed` or `thinned`.
  bool copies_lineage = false;
  /// By default "append", "delete" or "overwrite", as the files show.
  std::string operation{};

  bool is_empty() const { return added.empty() && adopted.empty() && removed.empty(); }
};

}  // namespace serac
