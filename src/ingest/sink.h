#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "commit/table_transaction.h"
#include "ingest/key_keeper.h"
#include "ingest/progress.h"
#include "ingest/rows/batch_decoder.h"

namespace serac::ingestion {

struct Committed {
  /// False if the batch changed nothing.
  bool has_snapshot = false;
  int64_t records = 0;
  int64_t dead_letters = 0;
  std::optional<KeyCounts> keys{};
  std::optional<int64_t> watermark{};
  /// Those that got files.
  std::vector<TableId> tables{};
  /// At a record that stops the job. Those before it were committed.
  std::optional<Error> refusal{};
  /// The records that were too many for one commit, and must be given next.
  std::optional<Batch> rest{};
};

/// Commits batches to a job's table, each with its offsets. It has no threads or clocks of its own.
class Sink {
 public:
  /// The last two must outlive this.
  Sink(std::shared_ptr<CatalogBackend> catalog, const IngestOptions& options,
       const SourceName& source);

  /// The first call checks the table against the options, and fences other copies of the job off.
  Resumption resume();
  /// The table's, as of resume().
  const std::vector<std::string>& columns() const { return columns_; }
  const Offsets& offsets() const { return progress_.offsets(); }
  const KeyIndex& key_index() const { return keys_.index(); }

  /// The batch follows the last one, or resume(). It is made again after a conflict with another
  /// writer. After OffsetsMoved, resume() tells where to go on. After ErrorKind::Io, and unless it
  /// is from a pipe after CommitUnknown, the same batch may be given again.
  Committed commit(Batch& batch);
  /// Gives up the claim.
  void finish();

 private:
  /// Those that it will have, if it does not exist.
  const Properties& properties_of(const TableState& table) const;
  void log(const std::vector<std::string>& lines) const;
  TableState load();
  /// Keeps the batch for the next commit, if it may wait.
  bool hold(Batch& batch, std::string_view reason);
  Committed try_commit(Batch& batch);
  DecodedBatch decode_up_to_refusal(Batch& batch, const TableState& table);
  void shape_table(TableTransaction& transaction, const DecodedBatch& decoded,
                   std::vector<std::string>& notices) const;
  void commit_shape(const TableState& table, const DecodedBatch& decoded);
  void commit_rows(const TableState& table, const Batch& batch, DecodedBatch& decoded,
                   Committed& result);

  const std::shared_ptr<CatalogBackend> catalog_;
  const IngestOptions& options_;
  const SourceName& source_;
  const TableId id_;
  /// Empty until the table is there.
  std::string uuid_;
  bool has_resumed_ = false;
  bool has_noted_times_ = false;
  /// Why the batch was cut short.
  std::optional<Error> refusal_;
  std::optional<Batch> rest_;
  /// Records that do not suffice to create the table.
  std::optional<Batch> held_;
  /// The place of the last of the batch's dead letters that is in. A pipe's have no offsets to
  /// tell.
  int64_t last_dead_letter_ = -1;
  std::vector<std::string> columns_;
  Progress progress_;
  BatchDecoder decoder_;
  KeyKeeper keys_;
};

}  // namespace serac::ingestion
