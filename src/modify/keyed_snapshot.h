#pragma once

#include <memory>
#include <optional>

#include "commit/change.h"
#include "modify/keyed_changes.h"
#include "write/file_layout.h"

namespace serac {

/// A snapshot of main that makes changes whose effect was worked out on `start`, and writes their
/// rows. Where another writer commits first it looks the keys up again, and writes its deletes
/// anew. So a compaction does not get in its way, and no key ends with two rows. It conflicts only
/// if the schema, or what is stale, has changed.
///
/// With a layout it writes equality deletes. The changes and the index must outlive it.
std::unique_ptr<Change> keyed_snapshot(ScanSource start, const KeyedChanges& changes,
                                       KeyedChanges::Effect effect, KeyIndex& index,
                                       std::optional<FileLayout> equality_deletes);

}  // namespace serac
