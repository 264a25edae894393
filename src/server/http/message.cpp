#include "server/http/message.h"

#include <algorithm>

#include "base/json.h"
#include "base/utf8.h"

namespace serac::server {

Reply Refusal::reply() const {
  JsonWriter out;
  out.begin_object().key("error").begin_object().key("message").string(as_utf8(what()));
  out.key("type").string(type_).key("code").number(status_).end_object().end_object();
  return {.status = status_, .body = shared_text(out.take()), .headers = headers_};
}

void refuse_as_bad(const std::string& message) {
  throw Refusal(400, "BadRequestException", message);
}

void refuse_as_forbidden(const std::string& message) {
  throw Refusal(403, "ForbiddenException", message);
}

Refusal current_refusal() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const Error& error) {
    switch (error.kind()) {
      case ErrorKind::Invalid: return {400, "BadRequestException", error.what()};
      case ErrorKind::NotFound: return {404, "NotFoundException", error.what()};
      case ErrorKind::AlreadyExists: return {409, "AlreadyExistsException", error.what()};
      case ErrorKind::Conflict: return {409, "CommitFailedException", error.what()};
      case ErrorKind::CommitUnknown: return {500, "CommitStateUnknownException", error.what()};
      case ErrorKind::NoKey:
      case ErrorKind::Unsupported: return {406, "UnsupportedOperationException", error.what()};
      case ErrorKind::Cancelled: return {503, "SlowDownException", "the server is stopping"};
      case ErrorKind::Corrupt:
      case ErrorKind::Io: break;
    }
    return {500, "InternalServerError", error.what()};
  } catch (const std::exception& error) {
    return {500, "InternalServerError", error.what()};
  }
}

std::string as_utf8(std::string_view text) {
  std::string result(text);
  if (!is_valid_utf8(result)) {
    std::ranges::replace_if(result, [](char c) { return static_cast<uint8_t>(c) > 0x7F; }, '?');
  }
  return result;
}

}  // namespace serac::server
