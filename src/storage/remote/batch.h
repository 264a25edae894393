#pragma once

#include <span>
#include <string>

#include "net/http.h"

// Several requests without bodies in one, as Google's and Azure's stores take them.

namespace serac::remote {

inline constexpr const char* kBatchContentType = "multipart/mixed; boundary=batch_serac";

std::string batch_body(std::span<const net::Request> requests);
/// Whether the reply shows for so many deletions that their files are gone.
bool batch_has_deleted(const net::Response& response, size_t count);

}  // namespace serac::remote
