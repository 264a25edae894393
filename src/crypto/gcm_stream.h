#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "crypto/file_key.h"
#include "storage/file_io.h"

// Iceberg's AES GCM Stream, in which manifests, their lists, Avro and Puffin files are encrypted.
// Without a key, each function is the plain operation. `size` is what the metadata says is stored.

namespace serac::crypto {

/// What is stored for so many bytes of plaintext.
int64_t stream_bytes(int64_t plain_bytes);

std::unique_ptr<OutputFile> encrypting(std::unique_ptr<OutputFile> file,
                                       const std::optional<FileKey>& key);

struct WrittenStream {
  int64_t bytes = 0;
  std::optional<std::string> key_metadata{};
};

WrittenStream write_stream(FileIO& io, std::string_view location, std::string_view plain,
                           const std::optional<FileKey>& key);

/// Reading throws ErrorKind::Corrupt where the file is not the one that was written.
std::shared_ptr<InputFile> open_stream(FileIO& io, std::string_view location, int64_t size,
                                       const std::optional<FileKey>& key);
/// All of what was read from storage, in plaintext.
std::string decrypted(std::string stored, std::optional<int64_t> size,
                      const std::optional<FileKey>& key);

}  // namespace serac::crypto
