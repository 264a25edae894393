#include "text/json_reader.h"

#include <algorithm>

namespace serac::text {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

std::string_view skip_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kSpaces), text.size()));
}

}  // namespace

bool JsonReader::next() {
  if (!find_next_object()) return false;
  const size_t length = form_ == Form::Lines ? line_length() : object_length();
  record_ = input_.pending().substr(0, length);
  line_ = input_.line();
  const int64_t lines = form_ == Form::Lines ? 0 : count_line_ends(record_);
  input_.consume(length, lines);
  if (form_ == Form::Unknown) {
    const std::string_view rest = input_.pending();
    const bool fills_line = lines == 0 && (rest.starts_with('\n') || rest.starts_with("\r\n"));
    form_ = fills_line ? Form::Lines : Form::Objects;
  }
  return true;
}

std::optional<char> JsonReader::peek_token() {
  while (true) {
    std::string_view text = input_.pending();
    if (text.starts_with("\n{")) {
      input_.consume(1, 1);
      return '{';
    }
    // A CR waits for the LF that may follow it.
    if (!input_.ended() && text.ends_with('\r')) text.remove_suffix(1);
    const std::string_view spaces = text.substr(0, text.find_first_not_of(kSpaces));
    input_.consume(spaces.size(), count_line_ends(spaces));
    if (spaces.size() < text.size()) return text[spaces.size()];
    if (input_.ended()) return std::nullopt;
    input_.extend();
  }
}

bool JsonReader::find_next_object() {
  for (std::optional<char> token = peek_token(); token; token = peek_token()) {
    if (token == '{' && form_ != Form::ClosedArray) return true;
    if (token == '[' && form_ == Form::Unknown) {
      form_ = Form::OpenArray;
    } else if (token == ']' && form_ == Form::OpenArray) {
      form_ = Form::ClosedArray;
    } else if (token != ',' || (form_ != Form::OpenArray && form_ != Form::Objects)) {
      const std::string_view rest = input_.pending();
      input_.fail_at(0, (form_ == Form::ClosedArray ? "text follows the JSON array: "
                                                    : "expected a JSON object, but found ") +
                            excerpt(rest.substr(0, rest.find_first_of("\r\n"))));
    }
    input_.consume(1, 0);
  }
  if (form_ == Form::OpenArray) input_.fail_at(0, "the file ends before its JSON array does");
  return false;
}

size_t JsonReader::line_length() {
  while (true) {
    const size_t end = input_.pending().find('\n');
    if (end != std::string_view::npos || input_.ended()) {
      return strip_spaces(input_.pending().substr(0, end)).size();
    }
    input_.extend();
  }
}

/// Of a broken object, as much as lets the parser say what is wrong.
size_t JsonReader::object_length() {
  int64_t depth = 0;
  bool in_string = false;
  for (size_t at = 0;; input_.extend()) {
    const std::string_view text = input_.pending();
    for (; at < text.size(); ++at) {
      const char byte = text[at];
      if (byte == '"') {
        in_string = !in_string;
      } else if (in_string) {
        if (byte == '\n') return at;
        if (byte == '\\') ++at;
      } else if (byte == '{' || byte == '[') {
        ++depth;
      } else if ((byte == '}' || byte == ']') && --depth == 0) {
        return at + 1;
      }
    }
    if (input_.ended()) return text.size();
  }
}

bool starts_like_json(std::string_view text) {
  text = skip_spaces(text);
  if (text.starts_with('[')) text = skip_spaces(text.substr(1));
  if (!text.starts_with('{')) return false;
  text = skip_spaces(text.substr(1));
  return text.starts_with('"') || text.starts_with('}');
}

}  // namespace serac::text
