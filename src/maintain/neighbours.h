#pragma once

#include <span>
#include <string>
#include <vector>

#include "commit/reachable_files.h"
#include "maintain/job.h"
#include "serac/maintenance.h"

namespace serac {

/// Throws if another table or a view may have files in the folder, which is a comparable location.
/// It asks the catalog, and looks for the metadata of others among `listed`, which finds those of
/// other catalogs and those that were dropped without their files.
void check_has_folder_alone(const Job& job, const std::string& folder,
                            std::span<const FileStatus> listed, const ReachableFiles& own);

/// The second half of that.
void check_metadata_is_own(const Job& job, const std::string& folder,
                           std::span<const FileStatus> listed, const ReachableFiles& own);

/// Throws if another table of the catalog uses one of the files, as after it has left the folder
/// or another engine has added them to it. Unless all are metadata files, it reads every manifest.
void check_others_do_not_use(const Job& job, const std::string& folder,
                             std::span<const StoredFile> orphans);

/// The comparable locations of the table, and of its folders for data and metadata.
std::vector<std::string> folders_of(const TableMetadata& metadata);

}  // namespace serac
