#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "serac/error.h"
#include "text/cells.h"
#include "text/survey.h"

// From what the files show to types and spellings. Where they leave a choice open, these throw,
// naming the file, the line, the column and the flag that settles it.

namespace serac::text {

/// What these throw: more rows might settle it.
class OpenQuestion : public Error {
 public:
  explicit OpenQuestion(const std::string& message) : Error(ErrorKind::Invalid, message) {}
};

/// A column as one file has it.
struct Sighting {
  size_t file_index = 0;
  const TextFile* file = nullptr;
  const Profile* profile = nullptr;
};

/// Double stands for any number, whose type depends on the spellings.
TypeId infer_type(std::span<const Sighting> column, const Expectations& expected);

struct TypedProfile {
  const Profile* profile = nullptr;
  TypeId type = TypeId::String;
};

/// One for each column of the file. A column's own values count first, then the other columns'.
std::vector<Spelling> settle_spellings(const TextFile& file, std::span<const TypedProfile> columns,
                                       const Expectations& expected);

/// "--type zip=string", in quotes where a shell needs them.
std::string type_flag(std::string_view path, std::string_view type);

/// The type that loses no digit: long, double, decimal or string.
Type number_type(const NumberRange& range);

}  // namespace serac::text
