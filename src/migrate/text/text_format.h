#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "serac/properties.h"

namespace serac::hive {

/// How Hive's LazySimpleSerDe lays out a row.
struct TextFormat {
  /// One for each level of nesting, from the row's fields down. A map takes two.
  std::string delimiters =
      "\1\2\3\4\5\6\7\10\13\16\17\20\21\22\23\24\25\26\27\30\31\32\34\35\36\37";
  std::optional<char> escape{};
  std::string null = "\\N";
  int64_t header_lines = 0;
  bool is_latin1 = false;
};

/// From SERDEPROPERTIES. Throws for one that it would have to ignore.
TextFormat text_format_of(const Properties& serde);

}  // namespace serac::hive
