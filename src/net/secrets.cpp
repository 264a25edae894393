#include "net/secrets.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/utf8.h"
#include "net/url.h"

namespace serac::net {

bool is_secret(std::string_view key) {
  const std::string name = to_lower(key);
  if (name.contains("expires") || name.ends_with("enabled") || name.ends_with("endpoint") ||
      name.ends_with("url")) {
    return false;
  }
  return std::ranges::any_of(
      std::array{"secret", "token", "password", "credential", "account-key", "account.key",
                 "sse.key", "connection-string", "authorization", "api-key"},
      [&](const char* word) { return name.contains(word); });
}

std::string quotable(std::string_view text, const Properties& settings) {
  constexpr size_t kShortestSecret = 4;
  constexpr size_t kMostCharacters = 500;
  if (!is_valid_utf8(text)) return "(not text)";
  std::string line(text);
  for (const auto& [key, value] : settings) {
    if (!is_secret(key)) continue;
    // As in "id:secret", "Bearer token" and "sv=1&sig=secret".
    for (const std::string& secret : {value, value.substr(value.find_last_of(": ") + 1),
                                      value.substr(value.rfind("sig=") + 1)}) {
      if (secret.size() < kShortestSecret) continue;
      line = replace_all(replace_all(line, secret, "***"), url_escape(secret), "***");
    }
  }
  std::ranges::replace_if(line, [](char c) { return static_cast<uint8_t>(c) < 0x20; }, ' ');
  return std::string(first_code_points(trim(line), kMostCharacters));
}

}  // namespace serac::net
