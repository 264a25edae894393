#include "net/digests.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>

#include <memory>

#include "base/error.h"

namespace serac::net {
namespace {

const unsigned char* unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

unsigned char* writable_bytes(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

std::string digest(const EVP_MD* kind, std::string_view bytes) {
  std::string result(EVP_MD_get_size(kind), '\0');
  if (EVP_Digest(unsigned_bytes(bytes), bytes.size(), writable_bytes(result), nullptr, kind,
                 nullptr) != 1) {
    fail(ErrorKind::Io, "OpenSSL does not offer {}", std::string_view(EVP_MD_get0_name(kind)));
  }
  return result;
}

}  // namespace

std::string sha256(std::string_view bytes) { return digest(EVP_sha256(), bytes); }

std::string md5(std::string_view bytes) { return digest(EVP_md5(), bytes); }

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  std::string result(32, '\0');
  if (HMAC(EVP_sha256(), unsigned_bytes(key), static_cast<int>(key.size()), unsigned_bytes(bytes),
           bytes.size(), writable_bytes(result), nullptr) == nullptr) {
    fail(ErrorKind::Io, "OpenSSL does not offer HMAC");
  }
  return result;
}

std::string rsa_sha256(std::string_view key, std::string_view bytes) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(
      BIO_new_mem_buf(unsigned_bytes(key), static_cast<int>(key.size())), BIO_free);
  std::string no_password;
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> parsed(
      PEM_read_bio_PrivateKey(text.get(), nullptr, nullptr, no_password.data()), EVP_PKEY_free);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> signing(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  size_t size = parsed ? EVP_PKEY_get_size(parsed.get()) : 0;
  std::string signature(size, '\0');
  if (!parsed ||
      EVP_DigestSignInit(signing.get(), nullptr, EVP_sha256(), nullptr, parsed.get()) != 1 ||
      EVP_DigestSign(signing.get(), writable_bytes(signature), &size, unsigned_bytes(bytes),
                     bytes.size()) != 1) {
    fail(ErrorKind::Invalid, "the private key is not an RSA key in PEM");
  }
  signature.resize(size);
  return signature;
}

bool secrets_equal(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(unsigned_bytes(a), unsigned_bytes(b), a.size()) == 0;
}

}  // namespace serac::net
