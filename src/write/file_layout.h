#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "spec/data_file.h"
#include "spec/table_metadata.h"

namespace serac {

/// What the files of one write hold, and how their rows are arranged.
struct FileLayout {
  FileContent content = FileContent::Data;
  std::vector<Field> fields{};
  int32_t spec_id = 0;
  /// If given, all rows are known to belong to it.
  std::optional<Partition> partition{};
  std::optional<int32_t> sort_order_id{};
  /// Whether the rows come in that order already.
  bool is_sorted = false;
  /// For an order that the table does not have: its fields, or else the ids of columns to z-order.
  std::vector<SortField> sort_fields{};
  std::vector<int32_t> z_order{};
  /// These take the place of the table's.
  Properties properties{};
};

/// Data files of the table's current schema, spec and sort order.
FileLayout data_layout(const TableMetadata& metadata);

}  // namespace serac
