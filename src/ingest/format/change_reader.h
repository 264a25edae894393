#pragma once

#include <span>
#include <string>
#include <vector>

#include "ingest/format/payload_reader.h"

namespace serac::ingestion {

struct RowChange {
  /// An object.
  const text::JsonNode* row = nullptr;
  /// A delete needs only its key.
  bool is_delete = false;
  /// A member of Debezium's "source" that orders the change, for the column that keeps it.
  const text::JsonNode* order = nullptr;
  /// Whether it is a delete whose row may hold made-up values beside its key.
  bool has_only_key = false;
};

/// The column that keeps --order-by source.NAME of Debezium's events, or else --order-by itself.
std::string order_column_of(const IngestOptions& options);

/// Tells what a record does to a table. Not thread-safe.
class ChangeReader {
 public:
  /// The arguments must outlive this. `key` is empty for a table that only gets appends.
  ChangeReader(const Encodings& encodings, const IngestOptions& options,
               std::span<const std::string> key);

  /// Valid until the next call. Throws ErrorKind::Invalid at a bad record.
  std::span<const RowChange> read(const Record& record);
  /// The struct that the last record declared its row to be. Null if it did not.
  const Type* declared_type() const;
  /// Keeps that alive.
  const ShapePtr& shape() const { return values_.shape(); }

  /// The members of a message's key. Empty if that is no object.
  std::vector<std::string> key_names(const Record& record);

 private:
  const text::JsonNode& with_whole_record(const text::JsonNode& record);
  void read_tombstone(const Record& record);
  void read_event(const text::JsonNode& event);
  RowChange delete_of(const text::JsonNode& event, const text::JsonNode& before) const;
  const text::JsonNode* order_of(const text::JsonNode& event) const;
  bool changes_key(const text::JsonNode& before, const text::JsonNode& after) const;
  const text::JsonNode* with_withheld_values(const text::JsonNode* after,
                                             const text::JsonNode* before);

  const IngestOptions& options_;
  std::span<const Field> other_columns_;
  const std::span<const std::string> key_;
  const bool is_debezium_;
  PayloadReader values_;
  PayloadReader keys_;
  std::vector<RowChange> changes_;
  std::vector<text::JsonNode> made_row_;
  std::vector<text::JsonNode> whole_row_;
};

}  // namespace serac::ingestion
