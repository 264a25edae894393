#include "server/page/html.h"

#include "server/http/message.h"

namespace serac::server {

std::string Html::markup_of(std::string_view text) {
  std::string markup;
  for (const char c : as_utf8(text)) {
    if (std::string_view("<>&\"'").contains(c)) {
      markup += std::format("&#{};", static_cast<int>(c));
    } else {
      markup += c;
    }
  }
  return markup;
}

std::string Html::markup_of(double number) { return std::format("{:.1f}", number); }

}  // namespace serac::server
