#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "scan/scan_plan.h"

// The one read path: rows that pass the filter exactly, with deletes applied.

namespace serac {

class KeyBitmap;

/// Rows whose key is not among these are of no use to the reader, and may be left out.
struct WantedKeys {
  /// An int, long or date among the columns that are read.
  int32_t field_id = 0;
  std::shared_ptr<const KeyBitmap> keys;
};

struct ReadOptions {
  /// The fields to read, by id, from the version's schema. A struct may list only some of its own.
  /// Those of metadata_columns() may be among them. With none, batches have only a length.
  std::vector<Field> columns{};
  /// Lets a column of a batch come in the form that is cheapest to decode, whatever its
  /// other batches do: see datafile/compact_arrays.h. Otherwise each column has the type that
  /// to_arrow() gives.
  bool keep_encodings = false;
  std::vector<WantedKeys> wanted_keys{};
};

/// Consecutive rows of one file. One thread at a time reads it.
class Split {
 public:
  virtual ~Split() = default;

  /// Splits are numbered in the table's order, from 0.
  virtual int64_t index() const = 0;
  /// Null at the end. Never empty. A batch owns its buffers.
  virtual std::shared_ptr<arrow::RecordBatch> next() = 0;
};

struct ScanReading;

/// Hands a scan's splits to any number of threads.
class TableReader {
 public:
  TableReader(ScanSource source, ReadOptions options);
  /// Reads some tasks of a scan whose deletes other readers share. Both must outlive it.
  TableReader(ScanReading& scan, std::span<const ScanTask> tasks);
  ~TableReader();

  /// Null at the end. Thread-safe. The reader must outlive its splits.
  std::unique_ptr<Split> next_split();

  /// Allows later splits to leave out rows that fail `hint`, where statistics make that cheap. For
  /// conditions that are optional, or known only while the scan runs. Replaces the previous hint.
  /// Thread-safe.
  void set_hint(Expr hint);

  /// The rows, before filters, of the files' parts that were read or skipped so far. Thread-safe.
  int64_t rows_covered() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The same rows as one stream in the table's order, decoded ahead on the runtime's pool.
std::shared_ptr<arrow::RecordBatchReader> read_in_order(ScanSource source,
                                                        std::vector<Field> columns,
                                                        std::optional<int64_t> limit = {});

}  // namespace serac
