#pragma once

#include <map>
#include <string>

#include "manifest/manifest.h"
#include "spec/table_metadata.h"

namespace serac {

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
