// A stream, then its key metadata, then the size of that in one byte. No input can pass for
// authentic, so this reaches all that is read before a tag is checked.

#include "crypto/gcm_stream.h"
#include "support/checks.h"
#include "support/memory_io.h"
#include "targets.h"

namespace serac::fuzz {

void encrypted_stream(std::string_view input) {
  const size_t key_bytes = static_cast<uint8_t>(input.back());
  input.remove_suffix(1);
  if (key_bytes > input.size()) return;
  const std::string stream(input.substr(0, input.size() - key_bytes));
  const auto key = crypto::FileKey::of(std::string(input.substr(stream.size())));
  attempt([&] { crypto::decrypted(stream, std::nullopt, key); });

  const Context context = memory_context();
  context.io->write_file("stream", stream);
  const auto file = crypto::open_stream(*context.io, "stream", std::ssize(stream), key);
  require(file->size() <= std::ssize(stream), "the plaintext is no longer than what is stored");
  std::string plain(file->size(), '\0');
  file->read(0, plain);
}

}  // namespace serac::fuzz
