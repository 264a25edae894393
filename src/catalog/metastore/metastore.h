#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/pointer/pointer_store.h"

// What Hive Metastore and Glue have in common: flat, lower-case names, and Hive's own tables.

namespace serac {

struct HiveColumn {
  std::string name;
  /// As Hive spells it: "array<bigint>".
  std::string type;
  std::string comment{};
};

/// Where and how a Hive table or partition keeps its rows.
struct HiveStorage {
  std::string location;
  std::string input_format;
  std::string serde_library;
  Properties serde;
};

/// A table of a metastore that is not Iceberg's.
struct MetastoreTable {
  struct Partition {
    std::vector<std::string> values;
    HiveStorage storage;
  };

  bool is_view = false;
  std::vector<HiveColumn> columns{};
  std::vector<HiveColumn> partition_columns{};
  HiveStorage storage{};
  Properties parameters{};
  std::vector<Partition> partitions{};
};

/// Thread-safe.
class Metastore {
 public:
  virtual ~Metastore() = default;

  virtual std::optional<MetastoreTable> find_hive_table(const TableId& id) = 0;
  /// Renames it, and makes it external so that nothing moves or deletes its files. The result
  /// undoes both.
  virtual std::function<void()> set_aside(const TableId& id, const TableId& backup) = 0;
  /// Leaves its files.
  virtual void forget_hive_table(const TableId& id) = 0;
};

/// Whether a metastore can have this name. It has no nested namespaces, and no capital letters.
bool is_metastore_name(std::string_view name);
bool is_metastore_name(const Namespace& space);
bool is_metastore_name(const TableId& id);
/// These throw unless it can.
void check_metastore_name(const Namespace& space);
void check_metastore_name(const TableId& id);

/// Nothing unless a table with these parameters is Iceberg's.
std::optional<CatalogEntry> entry_in(const Properties& parameters);
/// Sets those that make a table Iceberg's, at the move's next file.
void point_parameters(Properties& parameters, const PointerMove& move);

std::string hive_type_of(const Type& type);
[[noreturn]] void fail_taken_by_hive(const TableId& id);

}  // namespace serac
