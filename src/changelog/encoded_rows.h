#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "changelog/row_matching.h"
#include "scan/scan_plan.h"

namespace serac {

/// What is compared of a row.
struct RowLayout {
  /// The schema's, and then _row_id if that is the key.
  std::vector<Field> columns;
  size_t value_columns = 0;
  /// Paths into `columns`.
  std::vector<std::vector<const Field*>> key{};
};

/// The deleted, or the inserted, rows of one snapshot, as a queue that reads as far as it is asked.
class EncodedRows {
 public:
  /// The layout must outlive this.
  EncodedRows(ScanSource source, std::vector<ScanTask> tasks, const RowLayout& layout,
              int32_t ordinal, bool are_inserts);

  /// Whether there is a row this far from the front. It ends the life of rows given before.
  bool has(size_t ahead) { return front_ + ahead < places_.size() || read_up_to(ahead); }
  ChangedRow operator[](size_t ahead) const {
    const Place& place = places_[front_ + ahead];
    return {{bytes_.data() + place.offset, place.size}, place.key_size, ordinal_, are_inserts_};
  }
  /// Those that are read and not popped.
  size_t size() const { return places_.size() - front_; }
  size_t popped() const { return popped_; }
  void pop() {
    ++front_;
    ++popped_;
  }

 private:
  struct Place {
    size_t offset = 0;
    size_t size = 0;
    uint32_t key_size = 0;
  };

  bool read_up_to(size_t ahead);
  void forget_popped();
  void encode(const arrow::RecordBatch& batch);

  const RowLayout& layout_;
  const int32_t ordinal_;
  const bool are_inserts_;
  std::shared_ptr<arrow::RecordBatchReader> reader_;
  std::string bytes_;
  std::vector<Place> places_;
  size_t front_ = 0;
  size_t popped_ = 0;
};

/// Passes on all rows but equal ones that come at about the same place on both sides. A rewrite
/// mostly keeps the order of its rows, so this leaves few to be matched by hash.
void drop_rows_in_step(EncodedRows& deleted, EncodedRows& inserted, const TakeRow& take);

}  // namespace serac
