#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "datafile/decoded/described_schema.h"
#include "expr/evaluator.h"

// What ORC and Avro have in common: all wanted columns of some rows are decoded at once, into plain
// vectors.

namespace serac {

inline constexpr int64_t kDecodedWindowRows = 4096;
/// Rows that are larger than average come in smaller windows.
inline constexpr int64_t kDecodedWindowBytes = 8 << 20;

/// The slots of one field. A struct's fields have one for each of its own, and are NULL where it
/// is. What a NULL's slot holds is arbitrary.
struct DecodedColumn {
  size_t size = 0;
  /// 0 for a NULL. May be null if there is none.
  const char* is_present = nullptr;
  /// Where each list or map starts among its children's slots, and then the end.
  const int64_t* offsets = nullptr;

  /// A primitive has one of the forms below. With `nanos`, the integers are seconds.
  const int64_t* integers = nullptr;
  const int64_t* nanos = nullptr;
  /// The high and then the low half of each.
  const int64_t* wide_integers = nullptr;
  const double* reals = nullptr;
  const char* const* starts = nullptr;
  const int64_t* lengths = nullptr;
};

/// Not thread-safe.
class PartDecoder {
 public:
  virtual ~PartDecoder() = default;

  /// Decodes the next rows, of which there must be some, and returns their number.
  virtual size_t decode_window() = 0;
  /// Valid until the next window.
  virtual DecodedColumn column(const StoredField& field) = 0;
};

/// Rows that can be decoded by themselves.
struct FilePart {
  int64_t rows = 0;
  int64_t offset = 0;
  int64_t bytes = 0;
};

/// Thread-safe.
class DecodedFile {
 public:
  virtual ~DecodedFile() = default;

  virtual const DescribedSchema& schema() const = 0;
  virtual const std::vector<FilePart>& parts() const = 0;
  /// What statistics say of primitives outside lists and maps, in the schema's types.
  virtual std::vector<ColumnRange> ranges(size_t part,
                                          std::span<const StoredField* const> fields) const = 0;
  /// `wanted` is by column, and holds the parents of all that it holds. Both it and this file must
  /// outlive the result.
  virtual std::unique_ptr<PartDecoder> decode(size_t part,
                                              const std::vector<bool>& wanted) const = 0;
};

/// The sum of their rows. Throws if it is beyond reason.
int64_t total_rows(std::span<const FilePart> parts);

}  // namespace serac
