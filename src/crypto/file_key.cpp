#include "crypto/file_key.h"

#include "avro/decoder.h"
#include "avro/encoder.h"
#include "base/error.h"
#include "base/properties.h"
#include "crypto/aes.h"

namespace serac::crypto {
namespace {

constexpr char kKeyMetadataVersion = 1;
constexpr size_t kAadPrefixBytes = 16;

}  // namespace

size_t data_key_length(const Properties& table) {
  const int64_t bytes = integer_property(table, kDataKeyLength, 16);
  if (is_key_size(bytes)) return bytes;
  fail(ErrorKind::Invalid, "{} must be 16, 24 or 32, not {}", kDataKeyLength, bytes);
}

std::optional<FileKey> FileKey::for_new_file(const Properties& table) {
  if (!is_encrypted_whole(table)) return std::nullopt;
  FileKey file{random_bytes(data_key_length(table))};
  file.aad_prefix = random_bytes(kAadPrefixBytes);
  return file;
}

std::optional<FileKey> FileKey::of(const std::optional<std::string>& key_metadata) {
  if (!key_metadata || key_metadata->empty()) return std::nullopt;
  if (key_metadata->front() != kKeyMetadataVersion) {
    fail(ErrorKind::Unsupported, "it is encrypted by another scheme than Iceberg's standard one");
  }
  avro::Decoder in(std::string_view(*key_metadata).substr(1));
  FileKey file{std::string(in.read_bytes())};
  if (in.read_long() != 0) file.aad_prefix = in.read_bytes();
  // Older writers stop here.
  if (in.remaining() > 0 && in.read_long() != 0) file.file_bytes = in.read_long();
  return file;
}

std::string FileKey::metadata(int64_t bytes) const {
  std::string encoded(1, kKeyMetadataVersion);
  avro::Encoder out(encoded);
  out.write_bytes(key);
  out.write_optional(std::optional(aad_prefix));
  out.write_optional(std::optional(bytes));
  return encoded;
}

}  // namespace serac::crypto
