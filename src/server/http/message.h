#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "serac/error.h"
#include "serac/properties.h"

namespace serac::server {

struct Request {
  std::string method;
  /// These two are as they were sent, escapes included, and are ASCII.
  std::string path;
  std::string query;
  /// By name in lower case.
  Properties headers;
  std::string peer;
  /// Gives the body, at most once. A large one is only received if it is asked for.
  std::function<std::string()> read_body;

  /// Empty if it is absent.
  std::string_view header(std::string_view name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }
};

using SharedText = std::shared_ptr<const std::string>;

inline SharedText shared_text(std::string text) {
  return std::make_shared<const std::string>(std::move(text));
}

struct Reply {
  int status = 204;
  SharedText body{};
  std::string_view content_type = "application/json";
  /// Never a client's text.
  Properties headers{};
};

/// An error that knows its place in the REST protocol.
class Refusal : public Error {
 public:
  Refusal(int status, std::string_view type, const std::string& message, Properties headers = {})
      : Error(ErrorKind::Invalid, message),
        status_(status),
        type_(type),
        headers_(std::move(headers)) {}

  int status() const { return status_; }
  /// Such as NoSuchTableException.
  std::string_view type() const { return type_; }
  /// The protocol's error body.
  Reply reply() const;

 private:
  int status_;
  std::string_view type_;
  Properties headers_;
};

[[noreturn]] void refuse_as_bad(const std::string& message);
[[noreturn]] void refuse_as_forbidden(const std::string& message);

/// For a catch block: what a client is told of the exception in flight.
Refusal current_refusal();

/// With a question mark for each byte beyond ASCII, unless all of it is UTF-8.
std::string as_utf8(std::string_view text);

}  // namespace serac::server
