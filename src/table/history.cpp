#include <vector>

#include "commit/cherry_pick.h"
#include "commit/ref_moves.h"
#include "scan/snapshot_files.h"
#include "table/internals.h"

namespace serac {

std::vector<SnapshotInfo> Table::ancestors(std::optional<int64_t> snapshot_id) const {
  const MetadataPtr metadata = Internals::state(*this).metadata;
  const TableVersion last =
      snapshot_id ? version_by_id(*metadata, *snapshot_id) : current_version(*metadata);
  std::vector<SnapshotInfo> infos;
  for (const SnapshotPtr& snapshot : ancestors_of(*metadata, last.snapshot)) {
    infos.push_back(info_of(*snapshot));
  }
  return infos;
}

void Table::fast_forward(std::string_view branch, std::string_view to) {
  Internals::change(*this, [&](TableTransaction& transaction) {
    transaction.add(serac::fast_forward(transaction.table(), std::string(branch), to));
  });
}

void Table::roll_back_to(int64_t snapshot_id) {
  Internals::change(*this, [&](TableTransaction& transaction) {
    transaction.add(roll_back(transaction.table(), snapshot_id));
  });
}

void Table::roll_back_to_time(int64_t timestamp_ms) {
  Internals::change(*this, [&](TableTransaction& transaction) {
    transaction.add(serac::roll_back_to_time(transaction.table(), timestamp_ms));
  });
}

void Table::set_current_snapshot(int64_t snapshot_id) {
  Internals::change(*this, [&](TableTransaction& transaction) {
    transaction.add(serac::set_current_snapshot(transaction.table(), snapshot_id));
  });
}

void Table::cherry_pick(int64_t snapshot_id) {
  Internals::change(*this, [&](TableTransaction& transaction) {
    transaction.add(serac::cherry_pick(transaction.table(), snapshot_id));
  });
}

void Table::publish(std::string_view wap_id) {
  Internals::change(*this, [&](TableTransaction& transaction) {
    const TableState& table = transaction.table();
    transaction.add(serac::cherry_pick(table, staged_snapshot(table, wap_id)));
  });
}

}  // namespace serac
