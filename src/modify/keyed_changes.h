#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "commit/snapshot_edit.h"
#include "keys/key_index.h"
#include "modify/file_losses.h"

namespace serac {

using Batches = std::vector<std::shared_ptr<arrow::RecordBatch>>;

/// Upserts and deletes, boiled down to one change for each key: the last or, by an ordering column,
/// the last of the highest. A delete whose order is NULL beats whatever came before it.
class KeyedChanges {
 public:
  /// The rows are numbered from 0 across their batches. `is_delete` has a flag for each, or is
  /// empty. Throws if a key holds a NULL.
  KeyedChanges(TableKey key, Batches batches, std::vector<uint8_t> is_delete, ThreadPool& pool);

  const TableKey& key() const { return key_; }
  /// Every row with one of the keys passes.
  const Expr& filter() const { return filter_; }
  /// "(id = 7)", if any key has several changes.
  std::optional<std::string> repeated_key() const;

  /// What the changes do to one snapshot.
  struct Effect {
    /// For each key: whether its change is not stale, and the id of the row that it replaces.
    struct Verdict {
      bool applies = true;
      bool may_have_row = false;
      int64_t row_id = kNoRowId;
    };
    std::vector<Verdict> verdicts{};
    /// Incomplete if the index only has filters.
    std::vector<FileLoss> losses{};
    int64_t inserted = 0;
    int64_t updated = 0;
    int64_t deleted = 0;

    /// Whether new_rows() is the same for both.
    bool writes_the_same(const Effect& other) const;
  };
  Effect effect_on(const ScanSource& source, KeyIndex& index) const;

  /// Makes stale the changes that a row of another table outranks. Its key is of the same types.
  void defer_to(const ScanSource& source, const TableKey& key, KeyIndex& index);

  /// Writes the rows that go in. An updated row keeps its id. They are the caller's to remove.
  std::vector<DataFile> write_new_rows(const ScanSource& source, const Effect& effect) const;
  /// The key's columns, of the changes that may take a row away.
  Batches replaced_keys(const Effect& effect) const;
  /// The key's columns, of the deletes that have an order and apply.
  Batches ordered_deletes(const Effect& effect) const;

 private:
  struct Winner {
    int64_t row = 0;
    int64_t order = kNoOrder;
    /// Whether it applies whatever the table holds, or not at all.
    bool always = false;
    bool never = false;
  };
  bool is_delete(int64_t row) const { return !is_delete_.empty() && is_delete_[row] != 0; }
  void choose_winners(const KeyEntries& changes);
  /// A flag for each row: whether it is a winner for which `chooses` holds.
  std::vector<uint8_t> flag_rows(const std::function<bool(size_t winner)>& chooses) const;
  Batches key_columns_of(const std::vector<uint8_t>& flags) const;

  TableKey key_;
  Batches batches_;
  std::vector<uint8_t> is_delete_;
  ThreadPool& pool_;
  int64_t rows_ = 0;
  Expr filter_;
  std::vector<Winner> winners_;
  /// Each entry's place is among the winners.
  std::optional<KeyRun> wanted_;
  std::optional<int64_t> first_repeated_row_;
};

}  // namespace serac
