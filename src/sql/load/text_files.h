#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sql/engine.h"
#include "text/text_plan.h"

namespace serac::sql {

/// The CSV and JSON files of a load. Their plan comes from their first rows, so that regular files
/// are read once. Every value is checked against it, and one that does not fit has all rows looked
/// at.
class TextFiles {
 public:
  TextFiles(Engine& engine, std::span<const text::SourceFile> sources, text::Expectations expected);

  /// The expected columns, then those that the files bring.
  const std::vector<Field>& fields() const { return plan_.row.field.type.fields; }

  bool empty() const { return files_.empty(); }

  /// Takes a SELECT that gives these columns, writes its rows and returns their number.
  using Sink = std::function<int64_t(const std::string& select, std::span<const Field> columns)>;
  /// Returns the number of rows. Or, at most once, it fails the sink and returns nothing, having
  /// changed the plan and perhaps fields(): what was written must go, and the load start again.
  std::optional<int64_t> write(const Sink& sink);

  /// What write() took for granted.
  const std::vector<std::string>& notices() const { return notices_; }

 private:
  text::TextPlan plan_from_rows(int64_t rows_per_file);
  std::string select(const std::string& path, size_t width) const;

  Engine& engine_;
  text::Expectations expected_;
  std::vector<text::TextFile> files_;
  int64_t bytes_ = 0;
  text::TextPlan plan_;
  bool saw_all_rows_ = false;
  std::vector<std::string> notices_;
};

}  // namespace serac::sql
