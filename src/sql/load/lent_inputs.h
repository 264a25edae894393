#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "sql/engine.h"
#include "text/source_file.h"

namespace serac::text {
class RowStream;
}

namespace serac::sql {

class RowConverter;

/// What a load shows to DuckDB. It must outlive the loan.
struct LoadInputs {
  std::span<const text::SourceFile> files{};
  text::RowStream* rows = nullptr;
  /// What RowStream::bytes_read() counts up to.
  int64_t rows_bytes = 0;
  RowConverter* converter = nullptr;
};

/// While it lives, the engine's SQL can read the inputs. They go by made-up paths, so that no
/// character of a file's name can be taken for a pattern, a URL or a partition.
class LentInputs {
 public:
  /// A table function from the cells of LoadInputs::rows to what LoadInputs::converter makes of
  /// them.
  static constexpr std::string_view kConvertFunction = "__serac_convert";

  LentInputs(Engine& engine, const LoadInputs& inputs);
  LentInputs(const LentInputs&) = delete;
  ~LentInputs();

  std::string file_path(size_t index) const;
  std::string rows_path() const;

 private:
  Engine& engine_;
  std::string folder_;
};

}  // namespace serac::sql
