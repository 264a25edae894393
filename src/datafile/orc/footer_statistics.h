#pragma once

#include <orc/Statistics.hh>
#include <string>

#include "datafile/parquet_write/value_summary.h"

namespace serac {

/// The statistics of one ORC column, added up over the row groups of a file.
class FooterStatistics {
 public:
  void add(const orc::ColumnStatistics& group);

  /// A ColumnStatistics message. A nested type has an empty summary.
  std::string encode(const Type& type, const ValueSummary& summary) const;

 private:
  uint64_t values_ = 0;
  bool has_null_ = false;
  uint64_t trues_ = 0;
  uint64_t length_ = 0;
  double sum_ = 0;
};

}  // namespace serac
