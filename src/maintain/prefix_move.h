#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "maintain/job.h"

// Copies of a table's files with another prefix in the locations that they hold.

namespace serac {

class PrefixMove {
 public:
  PrefixMove(std::string_view source, std::string_view target);

  /// Throws for a location that is not under the source prefix, however either is spelled.
  std::string operator()(std::string_view location) const;
  /// Nothing unless the bound holds all of the prefix, and only the prefix would change.
  std::optional<std::string> move_bound(std::string_view bound) const;

 private:
  std::string source_;
  std::string target_;
};

std::string moved_metadata(TableMetadata metadata, const PrefixMove& move);

/// Writes a position delete file, or the whole Puffin file of a vector, into the folder. Only the
/// result's path and size are set.
DataFile write_moved_deletes(const Job& job, const DataFile& file, const PrefixMove& move,
                             const std::string& folder);

}  // namespace serac
