#include "scan/partition_set.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

namespace serac {
namespace {

/// Whether `value` is on the wrong side of a bound, which is the upper one if `is_upper`.
bool is_beyond(const Value& value, const std::optional<Value>& bound, bool is_upper) {
  if (!bound || bound->index() != value.index() || is_nan(value) || is_nan(*bound)) return false;
  return is_upper ? compare(value, *bound) > 0 : compare(value, *bound) < 0;
}

}  // namespace

void PartitionSet::add(const DataFile& file) {
  by_spec_[file.spec_id].try_emplace(partition_key(file.partition), file.partition);
}

bool PartitionSet::contains(int32_t spec_id, const Partition& partition) const {
  const auto partitions = by_spec_.find(spec_id);
  return partitions != by_spec_.end() && partitions->second.contains(partition_key(partition));
}

bool PartitionSet::may_be_in(const ManifestFile& manifest) const {
  const auto partitions = by_spec_.find(manifest.spec_id);
  if (partitions == by_spec_.end()) return false;
  const std::vector<Field> fields =
      metadata_.partition_type(metadata_.spec(manifest.spec_id)).fields;
  if (manifest.partitions.size() != fields.size()) return true;
  std::vector<std::pair<std::optional<Value>, std::optional<Value>>> ranges;
  for (size_t i = 0; i < fields.size(); ++i) {
    const Type& type = fields[i].type;
    const auto decode = [&](const std::optional<std::string>& bound) {
      // Writers disagree on the order of UUIDs.
      return bound && type.id != TypeId::Uuid ? from_bound(type, *bound) : std::nullopt;
    };
    ranges.emplace_back(decode(manifest.partitions[i].lower), decode(manifest.partitions[i].upper));
  }
  return std::ranges::any_of(partitions->second | std::views::values, [&](const Partition& values) {
    for (size_t i = 0; i < std::min(values.size(), ranges.size()); ++i) {
      if (is_beyond(values[i], ranges[i].first, false)) return false;
      if (is_beyond(values[i], ranges[i].second, true)) return false;
    }
    return true;
  });
}

}  // namespace serac
