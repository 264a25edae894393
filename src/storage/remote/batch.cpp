#include "storage/remote/batch.h"

#include <format>

#include "base/text.h"
#include "net/url.h"

namespace serac::remote {

std::string batch_body(std::span<const net::Request> requests) {
  std::string body;
  for (size_t number = 0; const net::Request& request : requests) {
    const net::Url url = net::split_url(request.url);
    body += std::format(
        "--batch_serac\r\nContent-Type: application/http\r\nContent-Transfer-Encoding: binary\r\n"
        "Content-ID: {}\r\n\r\n{} {}{}{} HTTP/1.1\r\n",
        number++, request.method, url.path, url.query.empty() ? "" : "?", url.query);
    for (const auto& [name, value] : request.headers)
      body += std::format("{}: {}\r\n", name, value);
    // The last line break belongs to the boundary that follows.
    body += "Content-Length: 0\r\n\r\n\r\n";
  }
  return body + "--batch_serac--\r\n";
}

bool batch_has_deleted(const net::Response& response, size_t count) {
  size_t gone = 0;
  for (const std::string& line : split(response.body, '\n')) {
    if (line.starts_with("HTTP/1.1 2") || line.starts_with("HTTP/1.1 404")) ++gone;
  }
  return response.succeeded() && gone == count;
}

}  // namespace serac::remote
