#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/runtime.h"
#include "ingest/format/avro_schemas.h"
#include "ingest/rows/growth.h"
#include "ingest/rows/roles.h"
#include "ingest/rows/row_builder.h"
#include "ingest/source/source.h"
#include "modify/keyed_changes.h"

namespace serac::ingestion {

struct Rejection {
  const Record* record = nullptr;
  /// Among the batch's records.
  int64_t place = 0;
  std::string reason{};
  /// Whether it needs a change of schema that the job may not make.
  bool needs_growth = false;
};

struct DecodedBatch {
  /// The table's columns with those that the records need, under ids of their own.
  Schema schema{};
  Roles roles{};
  Batches rows{};
  /// For each row.
  std::vector<uint8_t> is_delete{};
  /// In the batch's order.
  std::vector<Rejection> rejections{};
  /// The latest of each partition, in microseconds.
  std::map<int32_t, int64_t> event_times{};
  bool has_times_far_ahead = false;
};

/// The rows would take too much memory, as with many columns that are mostly NULL.
struct TooManyRecords {
  int64_t most = 0;
};

/// Turns batches of records into rows, in parallel, and works out the schema that they need.
class BatchDecoder {
 public:
  /// The first two must outlive this.
  BatchDecoder(const IngestOptions& options, Runtime& runtime, const SourceName& source);

  /// `table` is null if it does not exist. The result points into the batch.
  DecodedBatch decode(const Batch& batch, const TableMetadata* table);

  /// What a file has shown of its numbers and dates holds for the rest of it, in later runs too.
  Properties spellings() const { return spellings_as_words(spellings_); }
  void resume(const Properties& spellings);

  /// Throws unless the table can serve the options.
  void check_suits(const TableMetadata& table) const;
  /// Those that --type and --read-as name, and the schema lacks.
  std::vector<std::string> columns_not_seen(const Schema& schema) const;

 private:
  struct Pass;
  Encodings encodings_of(const Batch& batch, const TableMetadata* table);
  std::vector<std::string> key_names(const Batch& batch, const Encodings& encodings,
                                     const TableMetadata* table);
  Pass run_pass(const Batch& batch, const Encodings& encodings, std::span<const std::string> key,
                const Schema& schema, const Roles& roles, bool gives_up) const;

  const IngestOptions& options_;
  Runtime& runtime_;
  const Readings readings_;
  const text::GivenTypes given_types_;
  GrowthRules growth_;
  AvroSchemas schemas_;
  Spellings spellings_;
  bool has_surveyed_ = false;
  std::vector<std::string> message_key_;
  bool has_compared_keys_ = false;
};

}  // namespace serac::ingestion
