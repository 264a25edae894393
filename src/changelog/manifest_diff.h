#pragma once

#include <memory>
#include <string>
#include <vector>

#include "manifest/manifest_list.h"
#include "scan/scan_plan.h"

// How two snapshots differ in their files. Only manifests that one of them lacks are read.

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

/// For an append, which removes nothing: leaves out the manifests that it merged and those that
/// they became, if the counts show that these hold all the old files and no new one.
void drop_merged(Difference<const ManifestFile*>& manifests);

/// The tasks have no deletes yet.
Difference<ScanTask> diff_data_files(const ScanSource& source,
                                     const Difference<const ManifestFile*>& manifests);
Difference<DeleteFile> diff_delete_files(Difference<DeleteFile> files);

/// Tells one delete file or vector from all others.
std::string identity_of(const DeleteFile& deletes);

}  // namespace serac
