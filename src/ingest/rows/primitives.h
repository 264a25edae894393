#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ingest/rows/column_buffer.h"
#include "ingest/rows/row_plan.h"

namespace serac::ingestion {

/// Why a row does not go into the table.
struct Misfit {
  enum class Kind : uint8_t {
    Bad,
    NewField,
    /// The field `field_id` would hold it if it had the type `wider`.
    TooNarrow,
    /// It may be a number or a date in another spelling.
    Misspelt,
  };

  Kind kind = Kind::Bad;
  std::string reason{};
  int32_t field_id = -1;
  Type wider{};
};

[[noreturn]] void refuse(const FieldPlan& plan, std::string_view problem,
                         Misfit::Kind kind = Misfit::Kind::Bad);

/// A short cut for the commonest JSON numbers. Returns false for all others.
bool put_plain_number(const Type& type, std::string_view number, ColumnBuffer& out);

/// Reads text as a field's primitive type, exactly, or throws a Misfit.
class PrimitiveReader {
 public:
  /// Of the record: whether its values are as Shape writes them, or as Debezium does unexplained.
  bool declares = false;
  bool is_bare_debezium = false;

  /// Valid until the next call.
  const Value& read(const FieldPlan& plan, std::string_view text, bool is_quoted) {
    parse(plan, text, is_quoted);
    check_is_exact(plan, text);
    return value_;
  }
  /// With advice, where there is any. The field may be of any type.
  [[noreturn]] void refuse_value(const FieldPlan& plan, std::string_view text) const;

 private:
  void parse(const FieldPlan& plan, std::string_view text, bool is_quoted);
  void check_is_exact(const FieldPlan& plan, std::string_view text) const;

  Value value_;
};

}  // namespace serac::ingestion
