#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "migrate/text/text_format.h"
#include "serac/schema.h"

namespace serac::hive {

/// Turns lines into columns. As in Hive, fields that a line lacks are NULL. What Hive would turn
/// into NULL or drop, a malformed value or a field too many, is an error.
class RowParser {
 public:
  /// A null column is passed over. The others must outlive this.
  RowParser(TextFormat format, std::span<const Field* const> columns);
  ~RowParser();

  /// After an error, the parser is of no use.
  void add(std::string_view line, int64_t number);
  int64_t rows() const { return rows_; }
  /// An array or null for each column. Starts anew.
  arrow::ArrayVector take();

  /// Whether there were lines, and all lay in the first of several columns.
  bool lacks_delimiter() const { return has_seen_text_ && !has_seen_delimiter_; }
  std::string delimiter_advice() const;

 private:
  struct Slot;

  Slot slot_for(const Field& field, const std::string& name, size_t level,
                arrow::ArrayBuilder& builder) const;
  size_t find(std::string_view text, char delimiter) const;
  template <typename Visit>
  void split(std::string_view text, size_t level, Visit visit) const;
  void add_fields(std::span<const Slot> slots, std::string_view text, size_t level);
  void add_value(const Slot& slot, std::string_view text);
  void add_map(const Slot& slot, std::string_view text);
  void add_primitive(const Slot& slot, std::string_view text);
  std::string_view plain(std::string_view text, bool is_string);

  const TextFormat format_;
  std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders_;
  std::vector<Slot> columns_;
  int64_t rows_ = 0;
  bool has_seen_text_ = false;
  bool has_seen_delimiter_ = false;
  std::string scratch_;
};

}  // namespace serac::hive
