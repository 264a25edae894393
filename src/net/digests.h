#pragma once

#include <string>
#include <string_view>

// Each gives bytes, not hexadecimal digits.

namespace serac::net {

std::string sha256(std::string_view bytes);
std::string md5(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);
/// RSASSA-PKCS1-v1_5 over SHA-256, with a private key in PEM.
std::string rsa_sha256(std::string_view key, std::string_view bytes);

/// Takes as long wherever two texts of one length differ.
bool secrets_equal(std::string_view a, std::string_view b);

}  // namespace serac::net
