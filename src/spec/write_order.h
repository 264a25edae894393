#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spec/table_update.h"

// The order in which rows are written: a sort order, or a z-order, which Iceberg's metadata has no
// place for and a property holds.

namespace serac {

/// The columns' ids, with commas between them.
inline constexpr const char* kZOrderProperty = "serac.write.z-order-ids";
inline constexpr size_t kMostZOrderColumns = 16;

/// At least one of the two is empty.
struct WriteOrder {
  std::vector<SortField> fields{};
  std::vector<int32_t> z_order{};

  bool operator==(const WriteOrder&) const = default;
};

/// "zorder(x, y)", or as parse_sort_order().
WriteOrder parse_write_order(std::string_view text, const Schema& schema);
WriteOrder write_order_of(const TableMetadata& metadata);
std::string format_write_order(const TableMetadata& metadata);

/// Empty if another engine has since set a sort order, and without columns that it has dropped.
std::vector<int32_t> z_order_of(const TableMetadata& metadata);
/// Nothing if the properties say so already.
std::optional<TableUpdate> z_order_update(const Properties& properties,
                                          const std::vector<int32_t>& z_order);

}  // namespace serac
