#include "crypto/aes.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <array>
#include <bit>
#include <cstring>
#include <new>

#include "base/error.h"

namespace serac::crypto {
namespace {

using CipherContext = std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)>;
using CiphersByKeySize = std::array<const EVP_CIPHER*, 3>;

const unsigned char* unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

void check_openssl(int status) {
  if (status != 1) fail(ErrorKind::Io, "OpenSSL cannot encrypt or decrypt with AES");
}

/// Looking a cipher up takes longer than encrypting a small page, so callers keep these.
CiphersByKeySize fetch_ciphers(std::string_view mode) {
  const auto fetch = [&](int bits) {
    return EVP_CIPHER_fetch(nullptr, std::format("AES-{}-{}", bits, mode).c_str(), nullptr);
  };
  return {fetch(128), fetch(192), fetch(256)};
}

CipherContext start_cipher(const CiphersByKeySize& ciphers, std::string_view key, const char* start,
                           bool encrypts) {
  if (!is_key_size(key.size())) {
    fail(ErrorKind::Corrupt, "a key has {} bytes, and AES takes 16, 24 or 32", key.size());
  }
  CipherContext context(EVP_CIPHER_CTX_new(), &EVP_CIPHER_CTX_free);
  if (!context) throw std::bad_alloc();
  check_openssl(EVP_CipherInit_ex2(context.get(), ciphers[key.size() / 8 - 2], unsigned_bytes(key),
                                   reinterpret_cast<const unsigned char*>(start), encrypts ? 1 : 0,
                                   nullptr));
  return context;
}

/// Without `out`, the bytes are only authenticated.
void run_cipher(EVP_CIPHER_CTX* context, std::string_view in, char* out) {
  constexpr size_t kMostAtOnce = size_t{1} << 30;
  for (size_t done = 0; done < in.size(); done += kMostAtOnce) {
    const std::string_view piece = in.substr(done, kMostAtOnce);
    int written = 0;
    check_openssl(EVP_CipherUpdate(
        context, out == nullptr ? nullptr : reinterpret_cast<unsigned char*>(out + done), &written,
        unsigned_bytes(piece), static_cast<int>(piece.size())));
  }
}

bool finish_cipher(EVP_CIPHER_CTX* context) {
  std::array<unsigned char, EVP_MAX_BLOCK_LENGTH> nothing{};
  int written = 0;
  return EVP_CipherFinal_ex(context, nothing.data(), &written) == 1;
}

CipherContext start_gcm(GcmPass::Way way, std::string_view key, std::string_view nonce) {
  static const CiphersByKeySize ciphers = fetch_ciphers("GCM");
  if (nonce.size() != kNonceBytes) fail(ErrorKind::Corrupt, "a nonce has {} bytes", nonce.size());
  return start_cipher(ciphers, key, &nonce[0], way == GcmPass::Way::Encrypt);
}

void fill_at_random(std::span<char> out) {
  if (RAND_bytes(reinterpret_cast<unsigned char*>(out.data()), static_cast<int>(out.size())) != 1) {
    fail(ErrorKind::Io, "OpenSSL gives no random bytes");
  }
}

}  // namespace

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  fill_at_random(bytes);
  return bytes;
}

GcmPass::GcmPass(Way way, std::string_view key, std::string_view nonce, std::string_view aad)
    : context_(start_gcm(way, key, nonce)) {
  run_cipher(context_.get(), aad, nullptr);
}

void GcmPass::process(std::string_view in, char* out) { run_cipher(context_.get(), in, out); }

void GcmPass::write_tag(char* tag) {
  check_openssl(finish_cipher(context_.get())
                    ? EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_GET_TAG, kTagBytes, tag)
                    : 0);
}

bool GcmPass::matches_tag(const char* tag) {
  std::array<char, kTagBytes> expected{};
  std::memcpy(expected.data(), tag, kTagBytes);
  check_openssl(
      EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_SET_TAG, kTagBytes, expected.data()));
  return finish_cipher(context_.get());
}

void seal_in_place(std::string_view key, std::string_view aad, std::span<char> room) {
  fill_at_random(room.first(kNonceBytes));
  const std::span<char> text = room.subspan(kNonceBytes, room.size() - kSealBytes);
  GcmPass pass(GcmPass::Way::Encrypt, key, {room.data(), kNonceBytes}, aad);
  pass.process({text.data(), text.size()}, text.data());
  pass.write_tag(text.data() + text.size());
}

std::string seal(std::string_view key, std::string_view aad, std::string_view plain) {
  std::string sealed;
  sealed.reserve(plain.size() + kSealBytes);
  sealed.append(kNonceBytes, '\0').append(plain).append(kTagBytes, '\0');
  seal_in_place(key, aad, sealed);
  return sealed;
}

bool unseal_into(std::string_view key, std::string_view aad, std::string_view sealed, char* out) {
  if (sealed.size() < kSealBytes) return false;
  GcmPass pass(GcmPass::Way::Decrypt, key, sealed.substr(0, kNonceBytes), aad);
  pass.process(sealed.substr(kNonceBytes, sealed.size() - kSealBytes), out);
  return pass.matches_tag(&sealed[sealed.size() - kTagBytes]);
}

std::optional<std::string> unseal(std::string_view key, std::string_view aad,
                                  std::string_view sealed) {
  if (sealed.size() < kSealBytes) return std::nullopt;
  std::string plain(sealed.size() - kSealBytes, '\0');
  if (!unseal_into(key, aad, sealed, plain.data())) return std::nullopt;
  return plain;
}

void apply_key_stream(std::string_view key, int64_t offset, std::string_view in, char* out) {
  constexpr int64_t kBlock = 16;
  static const CiphersByKeySize ciphers = fetch_ciphers("CTR");
  const std::array<int64_t, 2> counter{0, std::byteswap(offset / kBlock)};
  const CipherContext context =
      start_cipher(ciphers, key, reinterpret_cast<const char*>(counter.data()), true);
  std::array<char, kBlock> passed{};
  run_cipher(context.get(), {passed.data(), static_cast<size_t>(offset % kBlock)}, passed.data());
  run_cipher(context.get(), in, out);
}

}  // namespace serac::crypto
