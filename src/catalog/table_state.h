#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "spec/table_metadata.h"
#include "storage/context.h"

namespace serac {

using Namespace = std::vector<std::string>;

struct TableId {
  Namespace space;
  std::string name;

  /// From a dotted name, which must have a namespace.
  static TableId parse(std::string_view text);
  std::string to_string() const;

  auto operator<=>(const TableId&) const = default;
};

Namespace parse_namespace(std::string_view text);

/// A table at one version, with the means to reach its files. Cheap to copy.
struct TableState {
  /// Without a catalog, the namespace is empty and the name is the location that was opened.
  TableId id;
  /// Empty while a transaction stages the table's creation.
  std::string metadata_location;
  MetadataPtr metadata;
  Context context;

  /// For tasks that each read one of its files.
  ThreadPool& file_pool() const { return context.pool_for(metadata->location); }
};

/// A guess, for caches.
size_t bytes_in_memory(const TableMetadata& metadata);

}  // namespace serac
