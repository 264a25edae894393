#pragma once

#include <cstddef>
#include <duckdb/common/types/vector.hpp>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include "sql/engine.h"

namespace serac::sql {

/// Prints the rows as they arrive. Throws ErrorKind::Io when the stream fails.
void print(duckdb::ClientContext& context, Cursor& cursor, OutputFormat format, std::ostream& out);

// What the formats share.

void print_table(duckdb::ClientContext& context, Cursor& cursor, std::ostream& out);

/// Writes the text, and empties it.
void emit(std::string& text, std::ostream& out);

/// Values as a cast to VARCHAR gives them.
class Texts {
 public:
  Texts(duckdb::ClientContext& context, duckdb::Vector& values, size_t count);

  /// Nothing for NULL.
  std::optional<std::string_view> operator[](size_t row) const {
    if (duckdb::FlatVector::IsNull(texts_, row)) return std::nullopt;
    const auto& text = duckdb::FlatVector::GetDataUnsafe<duckdb::string_t>(texts_)[row];
    return std::string_view(text.GetData(), text.GetSize());
  }

 private:
  duckdb::Vector texts_;
};

}  // namespace serac::sql
