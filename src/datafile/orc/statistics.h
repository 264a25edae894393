#pragma once

#include <orc/Reader.hh>

#include "expr/evaluator.h"

namespace serac {

/// What can be trusted of the statistics of a stripe or a file.
class OrcStatistics {
 public:
  struct Column {
    ColumnRange range{};
    std::optional<int64_t> nulls{};
  };

  /// `statistics` cover the stripes from `first_stripe` to before `end_stripe`, which hold `rows`.
  OrcStatistics(const orc::Reader& reader, std::unique_ptr<orc::Statistics> statistics,
                uint64_t first_stripe, uint64_t end_stripe, int64_t rows);

  /// Of a primitive outside lists and maps, which has that type.
  Column of(size_t column, const Type& type);
  /// Whether that is the zone that each stripe was written in.
  bool is_in_utc();

 private:
  bool bounds_are_sound(const orc::Type& stored);

  const orc::Reader& reader_;
  const std::unique_ptr<orc::Statistics> statistics_;
  const uint64_t first_stripe_;
  const uint64_t end_stripe_;
  const int64_t rows_;
  std::optional<bool> is_in_utc_;
};

/// The bytes of all values of a string or binary column. 0 where that is not known.
uint64_t total_length(const orc::ColumnStatistics& statistics);

}  // namespace serac
