#pragma once

#include <cstdint>
#include <format>
#include <initializer_list>
#include <string>
#include <string_view>

namespace serac::server {

/// Markup. The only way into it is a literal of the program, so all else stays text.
class Html {
 public:
  /// Puts the values in the pattern's braces. Text is escaped, for elements and quoted attributes.
  template <typename... Values>
  Html& add(std::format_string<std::conditional_t<true, std::string, Values>...> pattern,
            const Values&... values) {
    return append(pattern.get(), markup_of(values)...);
  }

  bool empty() const { return markup_.empty(); }
  const std::string& markup() const { return markup_; }

 private:
  static std::string markup_of(std::string_view text);
  static std::string markup_of(const Html& html) { return html.markup_; }
  static std::string markup_of(std::integral auto number) { return std::to_string(number); }
  static std::string markup_of(double number);

  Html& append(std::string_view pattern, const std::same_as<std::string> auto&... parts) {
    markup_ += std::vformat(pattern, std::make_format_args(parts...));
    return *this;
  }

  std::string markup_;
};

}  // namespace serac::server
