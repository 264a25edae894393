#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "datafile/parquet_write/shredded_column.h"

namespace serac {

/// A temporary file with no name, so that not even a crash leaves it behind. It is made on first
/// use, and encrypted with a key that only this object has, since rows of an encrypted table may
/// pass through any job. What is put in is taken out once, which frees its space. Thread-safe.
class SpillFile {
 public:
  struct Extent {
    int64_t offset = 0;
    int64_t bytes = 0;
  };

  explicit SpillFile(std::string folder) : folder_(std::move(folder)) {}
  SpillFile(const SpillFile&) = delete;
  ~SpillFile();

  Extent put(std::string_view bytes);
  std::string take(Extent extent);
  /// Reads any part of what was put in, and leaves it there until it is discarded.
  void read(Extent extent, char* out) const;
  void discard(Extent extent) const;

  Extent put_rows(std::span<const ShreddedRows> pieces);
  std::vector<ShreddedRows> take_rows(Extent extent);

 private:
  void open();
  void write_at(int64_t offset, std::string_view bytes) const;
  void take(Extent extent, char* out);
  [[noreturn]] void fail_with(int error) const;

  std::string folder_;
  std::string key_;
  std::once_flag opened_;
  int descriptor_ = -1;
  std::atomic<int64_t> end_ = 0;
};

}  // namespace serac
