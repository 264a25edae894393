#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "manifest/manifest_list.h"
#include "scan/scan_plan.h"

// How two snapshots differ in their files. Only manifests that one of them lacks are read, and the
// status of entries is not relied on.

namespace serac {

/// What only the earlier of two snapshots has, and what only the later.
template <typename Item>
struct Difference {
  std::vector<Item> removed{};
  std::vector<Item> added{};
};

/// Oldest first. The results point into the lists.
Difference<const ManifestFile*> diff_manifests(const ManifestList& before,
                                               const ManifestList& after, bool of_deletes);

/// The tasks have no deletes yet.
Difference<ScanTask> diff_data_files(const ScanSource& source,
                                     const Difference<const ManifestFile*>& manifests);
Difference<DeleteFile> diff_delete_files(Difference<DeleteFile> files);

/// Tells one delete file or vector from all others.
std::string identity_of(const DeleteFile& deletes);

/// Some partitions, of any specs.
class PartitionSet {
 public:
  explicit PartitionSet(const TableMetadata& metadata) : metadata_(metadata) {}

  void add(const DataFile& file);
  bool contains(int32_t spec_id, const Partition& partition) const;
  /// By the manifest's ranges.
  bool may_be_in(const ManifestFile& manifest) const;

 private:
  const TableMetadata& metadata_;
  std::map<int32_t, std::map<std::string, Partition>> by_spec_;
};

}  // namespace serac
