#include "modify/keyed_snapshot.h"

#include <arrow/record_batch.h>

#include <utility>

#include "base/error.h"
#include "commit/conflicts.h"
#include "commit/snapshot_change.h"
#include "datafile/arrow_status.h"
#include "keys/key_columns.h"
#include "storage/clean_up.h"
#include "write/table_writer.h"

namespace serac {
namespace {

class KeyedSnapshot final : public Change {
 public:
  KeyedSnapshot(ScanSource start, const KeyedChanges& changes, KeyedChanges::Effect effect,
                KeyIndex& index, std::optional<FileLayout> equality_deletes)
      : start_(std::move(start)),
        changes_(changes),
        index_(index),
        equality_deletes_(std::move(equality_deletes)),
        effect_(fitted(std::move(effect))),
        effect_is_of_(start_.version.snapshot) {
    rows_.added = changes.write_new_rows(start_, effect_);
  }

  std::vector<TableUpdate> build(const TableState& table) override {
    if (snapshot_) clean_up(*table.context.io, snapshot_->new_files());
    snapshot_ = nullptr;
    check_definition(table);
    const ScanSource now = source_to_change(table, {}, start_.stop);
    if (id_of(now.version.snapshot) != id_of(effect_is_of_)) {
      KeyedChanges::Effect again = fitted(changes_.effect_on(now, index_));
      if (!again.writes_the_same(effect_)) conflict(table, "changed rows with these keys in");
      effect_ = std::move(again);
      effect_is_of_ = now.version.snapshot;
    }
    // This change answers for the rows' files, since they outlast each attempt's snapshot.
    SnapshotEdit edit;
    edit.adopted = rows_.added;
    or_remove_added(table.context, edit, [&] {
      if (equality_deletes_) return write_equality_deletes(now, edit);
      apply_losses(now, effect_.losses, true, edit);
    });
    if (edit.is_empty()) edit.operation = "append";
    snapshot_ = snapshot_change(table, std::move(edit));
    return snapshot_->build(table);
  }

  std::vector<std::string> new_files() const override {
    std::vector<std::string> paths;
    if (snapshot_) paths = snapshot_->new_files();
    for (const DataFile& file : rows_.added) paths.push_back(file.path);
    return paths;
  }

  bool is_in(const TableMetadata& metadata) const override {
    return snapshot_ && snapshot_->is_in(metadata);
  }

 private:
  static std::optional<int64_t> id_of(const SnapshotPtr& snapshot) {
    return snapshot ? std::optional(snapshot->id) : std::nullopt;
  }

  [[noreturn]] static void conflict(const TableState& table, std::string_view what) {
    fail(ErrorKind::Conflict, "another writer {} {} meanwhile", what, table.id.to_string());
  }

  /// As the specification says, a row that replaces another by an equality delete is a new one.
  KeyedChanges::Effect fitted(KeyedChanges::Effect effect) const {
    if (!equality_deletes_) return effect;
    for (auto& verdict : effect.verdicts) verdict.row_id = kNoRowId;
    return effect;
  }

  void check_definition(const TableState& table) const {
    const TableMetadata& then = *start_.table.metadata;
    check_for_conflicts(rows_, then, table);
    if (table.metadata->schema() != then.schema() ||
        table.metadata->format_version != then.format_version ||
        (equality_deletes_ && table.metadata->specs != then.specs)) {
      conflict(table, "altered");
    }
  }

  void write_equality_deletes(const ScanSource& now, SnapshotEdit& edit) const {
    TableWriter writer(now.table, *equality_deletes_, now.stop);
    for (const auto& keys : changes_.replaced_keys(effect_)) {
      std::vector<int> places;
      for (const Field& column : equality_deletes_->fields) {
        places.push_back(place_of_column(*keys->schema(), column));
      }
      writer.write(unwrap(keys->SelectColumns(places)));
    }
    edit.added = writer.finish();
  }

  const ScanSource start_;
  const KeyedChanges& changes_;
  KeyIndex& index_;
  const std::optional<FileLayout> equality_deletes_;
  KeyedChanges::Effect effect_;
  SnapshotPtr effect_is_of_;
  SnapshotEdit rows_;
  /// Of the last attempt.
  std::unique_ptr<Change> snapshot_;
};

}  // namespace

std::unique_ptr<Change> keyed_snapshot(ScanSource start, const KeyedChanges& changes,
                                       KeyedChanges::Effect effect, KeyIndex& index,
                                       std::optional<FileLayout> equality_deletes) {
  return std::make_unique<KeyedSnapshot>(std::move(start), changes, std::move(effect), index,
                                         std::move(equality_deletes));
}

}  // namespace serac
