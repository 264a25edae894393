#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "commit/change.h"
#include "ingest/ledger.h"
#include "ingest/source/source.h"
#include "serac/error.h"

namespace serac::ingestion {

/// Another copy of the job has taken over.
struct Fenced : Error {
  explicit Fenced(const std::string& message) : Error(ErrorKind::Conflict, message) {}
};

/// The table's offsets are not where the job left them, as after a rollback.
struct OffsetsMoved : Error {
  explicit OffsetsMoved(const std::string& message) : Error(ErrorKind::Conflict, message) {}
};

/// One job's part of a table's ledger, and its claim to that.
///
/// Records take effect once because a commit only moves offsets on from where the job last saw
/// them. The claim, a property of the table, just makes all copies of a job but one give up.
class Progress {
 public:
  /// The first two must outlive this.
  Progress(const IngestOptions& options, const SourceName& source, std::string token);

  /// A pipe has no offsets, so only its watermark can have rivals.
  bool needs_claim() const { return source_.can_rewind() || !options_.watermark.empty(); }
  /// Takes the job's partitions from whoever has them.
  std::unique_ptr<Change> claim();
  std::unique_ptr<Change> release() const;
  void note_claimed() { has_claimed_ = true; }

  /// Goes on from the table's offsets.
  Resumption resume(const TableState& table);
  void note_committed(const Batch& batch);
  const Offsets& offsets() const { return offsets_; }
  /// Throws Fenced or OffsetsMoved.
  void check(const TableState& table) const;

  struct Step {
    const Batch& batch;
    const std::map<int32_t, int64_t>& event_times;
    Properties spellings{};
  };
  bool would_change(const TableState& table, const Step& step) const;
  /// A snapshot, with the step recorded in it. The step's parts must outlive the result.
  std::unique_ptr<Change> record(std::unique_ptr<Change> snapshot, const Step& step) const;

 private:
  class Recording;
  Resumption own_part(const Ledger& ledger) const;
  std::vector<std::string> rival_claims(const TableMetadata& metadata) const;
  Ledger after(Ledger ledger, const Step& step) const;

  const IngestOptions& options_;
  const SourceName& source_;
  const std::string token_;
  std::string claim_key_;
  bool has_claimed_ = false;
  Offsets offsets_;
};

}  // namespace serac::ingestion
