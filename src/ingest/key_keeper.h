#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "commit/table_transaction.h"
#include "ingest/deleted_keys.h"
#include "ingest/rows/batch_decoder.h"

namespace serac::ingestion {

/// With equality deletes, a few of the updates may be inserts.
struct KeyCounts {
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;
  int64_t stale = 0;
};

/// Makes the snapshots of a job whose table keeps one row for each key.
class KeyKeeper {
 public:
  KeyKeeper(std::shared_ptr<CatalogBackend> catalog, const IngestOptions& options,
            const TableId& table);

  const KeyIndex& index() const { return index_; }

  /// Must outlive the transaction.
  struct Work {
    std::optional<KeyedChanges> changes;
    KeyCounts counts;
    /// That of deleted keys, if it got any.
    std::optional<TableId> side_table;
  };
  /// To be added to the transaction, whose table has the batch's columns.
  std::unique_ptr<Change> snapshot(TableTransaction& transaction, const DecodedBatch& decoded,
                                   Work& work);

 private:
  const bool writes_equality_deletes_;
  KeyIndex index_;
  DeletedKeys deleted_keys_;
};

}  // namespace serac::ingestion
