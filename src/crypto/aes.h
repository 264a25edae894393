#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

struct evp_cipher_ctx_st;

// OpenSSL's AES. Keys have 16, 24 or 32 bytes.

namespace serac::crypto {

inline constexpr size_t kNonceBytes = 12;
inline constexpr size_t kTagBytes = 16;
/// A sealed text is a nonce, the ciphertext and a tag.
inline constexpr size_t kSealBytes = kNonceBytes + kTagBytes;

inline bool is_key_size(size_t bytes) { return bytes == 16 || bytes == 24 || bytes == 32; }

/// Never from the Runtime, whose chance a test may seed.
std::string random_bytes(size_t count);

/// One pass of GCM over a text that comes in pieces.
class GcmPass {
 public:
  enum class Way : uint8_t { Decrypt, Encrypt };

  GcmPass(Way way, std::string_view key, std::string_view nonce, std::string_view aad);

  /// `out` takes as many bytes as `in` has, and may be the same memory.
  void process(std::string_view in, char* out);
  /// One of these two ends the pass. Unless the tag matches, what was decrypted must not be used.
  void write_tag(char* tag);
  [[nodiscard]] bool matches_tag(const char* tag);

 private:
  std::unique_ptr<evp_cipher_ctx_st, void (*)(evp_cipher_ctx_st*)> context_;
};

/// `room` holds the plaintext between space for a nonce and space for a tag.
void seal_in_place(std::string_view key, std::string_view aad, std::span<char> room);
std::string seal(std::string_view key, std::string_view aad, std::string_view plain);

/// These fail if the key or the AAD is another, or a byte has changed. `out` is kSealBytes shorter
/// than `sealed`.
[[nodiscard]] bool unseal_into(std::string_view key, std::string_view aad, std::string_view sealed,
                               char* out);
std::optional<std::string> unseal(std::string_view key, std::string_view aad,
                                  std::string_view sealed);

/// Encrypts or decrypts, by CTR, the bytes at `offset` of the one stream that this key is for. It
/// authenticates nothing.
void apply_key_stream(std::string_view key, int64_t offset, std::string_view in, char* out);

}  // namespace serac::crypto
