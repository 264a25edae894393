#include "spec/unified_partition.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include "spec/layout_text.h"

namespace serac {

std::set<int32_t> reused_partition_ids(const TableMetadata& metadata) {
  std::map<int32_t, const PartitionField*> first;
  std::set<int32_t> reused;
  for (const PartitionSpec& spec : metadata.specs) {
    for (const PartitionField& field : spec.fields) {
      if (field.transform.kind == Transform::Kind::Void) continue;
      const PartitionField& earlier = *first.try_emplace(field.field_id, &field).first->second;
      if (!has_same_values(field, earlier)) reused.insert(field.field_id);
    }
  }
  return reused;
}

Type unified_partition_type(const TableMetadata& metadata) {
  std::vector<PartitionSpec> specs = metadata.specs;
  std::ranges::sort(specs, {}, &PartitionSpec::id);
  std::map<int32_t, Field> by_id;
  const std::set<int32_t> ambiguous = reused_partition_ids(metadata);
  for (const PartitionSpec& spec : specs) {
    const Type type = metadata.partition_type(spec);
    for (size_t i = 0; i < spec.fields.size(); ++i) {
      const PartitionField& field = spec.fields[i];
      if (field.transform.kind == Transform::Kind::Unknown || ambiguous.contains(field.field_id) ||
          find_field(metadata.schema().fields, field.source_id) == nullptr) {
        continue;
      }
      // The newest name counts, and the type from before the field was made void.
      Field& unified = by_id.try_emplace(field.field_id, type.fields[i]).first->second;
      unified.name = field.name;
      if (field.transform.kind != Transform::Kind::Void) unified.type = type.fields[i].type;
    }
  }
  std::vector<Field> fields;
  std::set<std::string> names;
  for (auto& [id, field] : std::views::reverse(by_id)) {
    while (!names.insert(field.name).second) field.name += '_' + std::to_string(id);
    fields.insert(fields.begin(), std::move(field));
  }
  return struct_type(std::move(fields));
}

Partition unify_partition(const Type& unified_type, const PartitionSpec& spec,
                          const Partition& partition) {
  Partition unified;
  for (const Field& field : unified_type.fields) {
    const auto own = std::ranges::find(spec.fields, field.id, &PartitionField::field_id);
    unified.push_back(own == spec.fields.end() ? Value() : partition[own - spec.fields.begin()]);
  }
  return unified;
}

}  // namespace serac
