#pragma once

#include <cstdint>
#include <string_view>

#include "text/text_input.h"

namespace serac::text {

/// Finds the records in JSON lines, in objects that spread over lines, or in one array of objects.
/// It does not parse them.
class JsonReader {
 public:
  /// The input must outlive this.
  explicit JsonReader(TextInput& input) : input_(input) {}

  /// False at the end.
  bool next();
  /// Valid until next().
  std::string_view record() const { return record_; }
  int64_t line() const { return line_; }

 private:
  enum class Form : uint8_t { Unknown, Lines, Objects, OpenArray, ClosedArray };

  /// Consumes white space, and gives the byte after it, if any.
  std::optional<char> peek_token();
  bool find_next_object();
  size_t line_length();
  size_t object_length();

  TextInput& input_;
  Form form_ = Form::Unknown;
  std::string_view record_;
  int64_t line_ = 0;
};

/// Whether text that starts so is JSON records, and not CSV.
bool starts_like_json(std::string_view text);

}  // namespace serac::text
