#include "net/url.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace serac::net {
namespace {

std::string escape_except(std::string_view text, std::string_view kept) {
  std::string escaped;
  for (const char c : text) {
    if (is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || kept.contains(c)) {
      escaped += c;
    } else {
      escaped += std::format("%{:02X}", static_cast<uint8_t>(c));
    }
  }
  return escaped;
}

}  // namespace

std::string url_escape(std::string_view text) { return escape_except(text, "-._~"); }

std::string url_escape_path(std::string_view path) { return escape_except(path, "-._~/"); }

std::string url_unescape(std::string_view text, bool is_form) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte =
        text[at] == '%' && at + 2 < text.size() ? from_hex(text.substr(at + 1, 2)) : std::nullopt;
    plain += byte ? (*byte)[0] : is_form && text[at] == '+' ? ' ' : text[at];
    if (byte) at += 2;
  }
  return plain;
}

std::string form_text(const Properties& values) {
  std::string text;
  for (const auto& [key, value] : values) {
    text += std::format("{}{}={}", text.empty() ? "" : "&", url_escape(key), url_escape(value));
  }
  return text;
}

Properties parse_form(std::string_view text) {
  Properties values;
  for (const std::string_view pair : split(text, '&')) {
    if (pair.empty()) continue;
    const size_t equals = pair.find('=');
    values[url_unescape(pair.substr(0, equals), true)] =
        equals == pair.npos ? "" : url_unescape(pair.substr(equals + 1), true);
  }
  return values;
}

Url split_url(std::string_view url) {
  Url parts;
  if (const size_t mark = url.find('?'); mark != url.npos) {
    parts.query = url.substr(mark + 1);
    url = url.substr(0, mark);
  }
  if (const size_t end = url.find("://"); end != url.npos && end < url.find('/')) {
    parts.scheme = url.substr(0, end);
    url.remove_prefix(end + 3);
    parts.host = url.substr(0, url.find('/'));
  }
  parts.path = url.substr(parts.host.size());
  return parts;
}

std::string endpoint_url(std::string_view setting, std::string_view url) {
  const Url parts = split_url(url = trim(url));
  if ((parts.scheme != "http" && parts.scheme != "https") || parts.host.empty() ||
      parts.host.contains('@') || url.find_first_of("?# ") != url.npos) {
    // The value may hold a password.
    fail(ErrorKind::Invalid, "{} must be a URL such as https://host:port/path, with no more parts",
         setting);
  }
  return std::string(without_trailing_slashes(url));
}

}  // namespace serac::net
