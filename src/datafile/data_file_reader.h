#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "datafile/compact_arrays.h"
#include "expr/expression.h"
#include "spec/data_file.h"
#include "spec/name_mapping.h"
#include "storage/context.h"

// Reading one data or delete file, whatever its format. A reader skips what its statistics rule
// out and decodes what it is asked for; testing rows is the caller's job. Errors do not name the
// file: see decoding().

namespace serac {

struct TableMetadata;

/// The fields from the top, through structs, down to one that is read. It is NULL where any is.
using FieldPath = std::vector<const Field*>;

/// What happened since the last report.
struct ReadProgress {
  struct Level {
    int64_t read = 0;
    int64_t skipped = 0;
  };
  Level row_groups;
  Level pages;
  Level bytes;
  /// Read or skipped.
  int64_t rows = 0;
};

/// What it points to must outlive the reader and its cursors.
struct FileRequest {
  /// Only a primitive may have a path of more than one field.
  std::vector<FieldPath> columns{};
  /// Holds the fields of filters and hints.
  std::span<const Field> schema{};
  /// Values for fields that the file lacks, by id.
  std::map<int32_t, Value> constants{};
  const NameMapping* name_mapping = nullptr;
  Expr filter{};
  /// Fields that are known to hold no NaN. Few files say so themselves.
  std::vector<int32_t> without_nan{};
  /// Called from any thread.
  std::function<void(const ReadProgress&)> report{};
  /// For the keys of encrypted columns.
  const TableMetadata* table = nullptr;
};

/// Consecutive rows, few enough to stay in the processor's cache.
struct RowWindow {
  /// Of the first, from the start of the file.
  int64_t position = 0;
  size_t rows = 0;
  /// What is left of the filter for these rows. It lives as long as the cursor.
  const Expr* filter = nullptr;
};

/// Walks one part of a file. It may outlive its reader. Not thread-safe.
class RowCursor {
 public:
  virtual ~RowCursor() = default;

  /// Nothing at the end.
  virtual std::optional<RowWindow> next() = 0;
  /// Decodes some rows, at least one, of the current window, at most once for each of the
  /// request's columns. The result is a compact array.
  virtual ArrayDataPtr read(size_t column, RowSelection rows) = 0;
};

/// Not thread-safe, but each cursor may go to a thread of its own.
class DataFileReader {
 public:
  virtual ~DataFileReader() = default;

  /// Has the start of what is wanted fetched from a remote store. Call it before next_part().
  virtual void start_fetching(const Expr& /*hint*/) {}
  /// Null at the end. Does no I/O. Rows that fail `hint` may be left out.
  virtual std::unique_ptr<RowCursor> next_part(const Expr& hint) = 0;
};

/// Checks the number of rows against the manifest's.
std::unique_ptr<DataFileReader> open_data_file(const Context& context, const DataFile& file,
                                               FileRequest request);

/// Calls `visit` with the request's columns for each window of the file.
void for_each_window(const Context& context, const DataFile& file, FileRequest request,
                     const std::function<void(std::span<const ArrayDataPtr>)>& visit);

}  // namespace serac
