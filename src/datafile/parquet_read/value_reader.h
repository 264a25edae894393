#pragma once

#include <span>
#include <vector>

#include "datafile/parquet_read/bit_packing.h"
#include "datafile/parquet_read/conversion.h"
#include "datafile/parquet_read/page_reader.h"

namespace serac::parquet_read {

/// Collects values from one page after another into compact arrays. It knows nothing of NULLs
/// until an array is finished.
class ValueReader {
 public:
  ValueReader(const StoredField& field, const Conversion& conversion);

  ArrayDataPtr decode_dictionary(const Page& page) const;

  void start_plain(const Page& page);
  void start_indices(const Page& page, ArrayDataPtr dictionary);

  /// The next array will have about this many slots.
  void expect(size_t slots) { expected_ = slots; }
  void skip(size_t count);
  /// Passes `count` values, and keeps those that are picked.
  void read(size_t count, RowSelection picks);
  /// The values kept since the last array.
  size_t size() const { return size_; }

  /// Spreads the values over the slots whose flag is set. Without flags, there are no NULLs.
  ArrayDataPtr finish(std::span<const uint8_t> is_valid);

 private:
  size_t width() const { return keeps_indices_ ? sizeof(uint32_t) : conversion_.to; }
  void reserve(size_t slots);
  char* append(size_t count);
  void resolve_indices();
  void read_indices(size_t count, RowSelection picks);
  void read_fixed(size_t count, RowSelection picks);
  void read_views(size_t count, RowSelection picks);
  void read_sized(size_t count, RowSelection picks);

  const StoredField& field_;
  const Conversion& conversion_;
  std::shared_ptr<arrow::DataType> type_;
  std::shared_ptr<arrow::DataType> dictionary_type_;

  ArrayDataPtr dictionary_;
  bool page_has_indices_ = false;
  RunDecoder indices_;
  BufferPtr page_;
  ByteReader plain_;

  BufferPtr slots_;
  size_t size_ = 0;
  size_t expected_ = 0;
  /// Whether the slots hold indices into the dictionary.
  bool keeps_indices_ = false;
  /// What the views point into. The first place is the dictionary's.
  std::vector<BufferPtr> heap_;
  std::vector<uint32_t> index_scratch_;
  std::vector<char> plain_scratch_;
};

}  // namespace serac::parquet_read
