#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "spec/transform.h"

namespace serac {

inline constexpr int32_t kFirstPartitionFieldId = 1000;

struct PartitionField {
  int32_t source_id = 0;
  int32_t field_id = 0;
  std::string name;
  Transform transform;
  /// Only for a transform of several columns, which is always Unknown. source_id is the first.
  std::vector<int32_t> source_ids{};

  bool operator==(const PartitionField&) const = default;
};

struct PartitionSpec {
  int32_t id = 0;
  std::vector<PartitionField> fields{};

  /// Whether it has no fields but void ones.
  bool is_unpartitioned() const;

  bool operator==(const PartitionSpec&) const = default;
};

/// One value for each field of a spec.
using Partition = std::vector<Value>;

/// Bytes that are equal exactly when the partitions are: all NaNs are one, -0.0 is not 0.0.
std::string partition_key(const Partition& partition);

/// "ts_day=2024-01-31/region=eu". `type` is the spec's partition type.
std::string partition_path(const PartitionSpec& spec, const Type& type, const Partition& partition);

struct SortField {
  int32_t source_id = 0;
  Transform transform{};
  bool descending = false;
  bool nulls_first = true;
  /// As in PartitionField.
  std::vector<int32_t> source_ids{};

  bool operator==(const SortField&) const = default;
};

struct SortOrder {
  /// 0 is reserved for no order.
  int32_t id = 0;
  std::vector<SortField> fields{};

  bool operator==(const SortOrder&) const = default;
};

}  // namespace serac
