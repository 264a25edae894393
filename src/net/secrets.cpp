#include "net/secrets.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/utf8.h"
#include "net/url.h"

namespace serac::net {

namespace {

/// The value, and the part that matters of "id:secret", "Bearer token", a SAS token or a connection
/// string.
std::vector<std::string> spellings_of_secret(const std::string& value) {
  std::vector<std::string> parts{value, value.substr(value.find_last_of(": ") + 1)};
  for (const std::string_view name : {"sig=", "AccountKey="}) {
    if (!value.contains(name)) continue;
    const size_t start = value.find(name) + name.size();
    parts.push_back(value.substr(start, value.find_first_of("&;", start) - start));
    parts.push_back(url_unescape(parts.back()));
  }
  return parts;
}

}  // namespace

bool is_secret(std::string_view key) {
  const std::string name = to_lower(key);
  if (name.contains("expires") || name.ends_with("enabled") || name.ends_with("endpoint") ||
      name.ends_with("url")) {
    return false;
  }
  return std::ranges::any_of(std::array{"secret", "token", "password", "credential", "account-key",
                                        "account.key", "sse.key", "cryption-key", "customer-key",
                                        "connection-string", "authorization", "api-key"},
                             [&](const char* word) { return name.contains(word); });
}

std::string without_secrets(std::string_view text, const Properties& settings) {
  constexpr size_t kShortestSecret = 4;
  std::string rest(text);
  for (const auto& [key, value] : settings) {
    if (!is_secret(key)) continue;
    for (const std::string& secret : spellings_of_secret(value)) {
      if (secret.size() < kShortestSecret) continue;
      rest = replace_all(replace_all(rest, secret, "***"), url_escape(secret), "***");
    }
  }
  return rest;
}

std::string quotable(std::string_view text, const Properties& settings) {
  constexpr size_t kMostCharacters = 500;
  if (!is_valid_utf8(text)) return "(not text)";
  std::string line = without_secrets(text, settings);
  std::ranges::replace_if(line, [](char c) { return static_cast<uint8_t>(c) < 0x20; }, ' ');
  return std::string(first_code_points(trim(line), kMostCharacters));
}

}  // namespace serac::net
