#include "commit/ref_changes.h"
#include "table/internals.h"

namespace serac {

std::vector<Ref> Table::refs() const {
  const MetadataPtr metadata = Internals::state(*this).metadata;
  std::vector<Ref> refs;
  for (const auto& [name, ref] : metadata->refs) {
    refs.push_back({name, ref.snapshot_id, ref.is_tag, ref.max_ref_age_ms,
                    ref.min_snapshots_to_keep, ref.max_snapshot_age_ms});
  }
  return refs;
}

void Table::create_ref(const Ref& ref) {
  Internals::change(*this, [&](TableTransaction& table) { serac::create_ref(table, ref); });
}

void Table::replace_ref(const Ref& ref) {
  Internals::change(*this, [&](TableTransaction& table) { serac::replace_ref(table, ref); });
}

void Table::drop_ref(std::string_view name) {
  Internals::change(*this, [&](TableTransaction& table) { serac::drop_ref(table, name); });
}

}  // namespace serac
