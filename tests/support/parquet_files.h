#pragma once

#include <arrow/type_fwd.h>
#include <arrow/util/type_fwd.h>

#include <memory>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "spec/data_file.h"

// Parquet files from a writer that is not Serac's, and rows to put in them.

namespace serac::test {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

struct ParquetLayout {
  /// What each type gets, as far as it can, where there is no dictionary or that is full.
  enum class Encoding : uint8_t { Plain, Delta, DeltaLengths, Split };

  arrow::Compression::type codec = arrow::Compression::UNCOMPRESSED;
  Encoding encoding = Encoding::Plain;
  /// 0 means no dictionary.
  int64_t dictionary_bytes = 1 << 20;
  int64_t page_rows = 20'000;
  int64_t group_rows = 1 << 20;
  bool version_2_pages = false;
  bool page_index = true;
  bool statistics = true;
  bool bloom_filters = false;
  bool checksums = false;
  bool decimals_as_integers = false;
  bool int96 = false;

  static ParquetLayout random(std::mt19937& chance);
};

/// Writes with Arrow's writer. The result has no metrics.
DataFile write_with_arrow(const std::string& path, const arrow::RecordBatch& rows,
                          const ParquetLayout& layout = {});

/// From a JSON array with an array for each row.
BatchPtr batch_of_json(const std::shared_ptr<arrow::Schema>& schema, const std::string& rows);
BatchPtr batch_of_json(std::span<const Field> fields, const std::string& rows);

/// Never NULL. Values repeat often, and include each type's extremes, NaN and -0.0.
Value random_value(const Type& type, std::mt19937& chance);
/// Each column has its own share of NULLs, and top-level ones are sometimes sorted.
BatchPtr random_batch(std::span<const Field> fields, int64_t rows, std::mt19937& chance);

/// A line for each row, such as `1 "a" null {2 [3 4]}`. Takes compact columns too.
std::vector<std::string> lines_of(const arrow::RecordBatch& rows, std::span<const Field> fields);

/// Parses the columns and numbers them as a new table would.
std::vector<Field> numbered_fields(const std::string& columns);

inline constexpr const char* kPrimitiveColumns =
    "b boolean, i int, l long, f float, d double, d9 decimal(9,2), d18 decimal(18,3), "
    "d20 decimal(20,0), d38 decimal(38,10), day date, t time, ts timestamp, tz timestamptz, "
    "ns timestamp_ns, s string, u uuid, x fixed(3), y binary";
inline constexpr const char* kNestedColumns =
    "st struct<a: int, deep: struct<s: string, d: double>>, tags list<string>, "
    "grid list<list<decimal(9,2)>>, m map<string, struct<v: long, w: list<boolean>>>, "
    "firm list<struct<n: int not null>> not null";

}  // namespace serac::test
