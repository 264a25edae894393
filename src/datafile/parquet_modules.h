#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "crypto/aes.h"
#include "storage/locations.h"

// Parquet's modular encryption, AES_GCM_V1. A module is its length, and then a sealed text.

namespace serac {

inline constexpr size_t kModuleLengthBytes = 4;
inline constexpr size_t kModuleOverhead = kModuleLengthBytes + crypto::kSealBytes;

/// Ends the name of a file with encrypted columns, so that a plain one cannot take its place.
inline constexpr std::string_view kEncryptedColumnsSuffix = "-encrypted-columns.parquet";

/// The place of a module, which its tag signs.
struct ModuleId {
  /// By Parquet's numbers.
  enum class Kind : uint8_t {
    Footer,
    ColumnMetadata,
    DataPage,
    DictionaryPage,
    DataPageHeader,
    DictionaryPageHeader,
    ColumnIndex,
    OffsetIndex,
    BloomFilterHeader,
    BloomFilterBits,
  };
  Kind kind = Kind::Footer;
  size_t row_group = 0;
  size_t column = 0;
  /// Among the chunk's data pages.
  size_t page = 0;
};

/// Appends a module that is not yet encrypted, but has its final size.
void append_open_module(std::string& out, std::string_view plain);
/// The bytes of the module that starts `bytes`, of which only the length need be there.
int64_t module_size(std::string_view bytes);

/// For the modules of one file. Thread-safe.
class ModuleCipher {
 public:
  /// `file_aad` is the AAD prefix, followed by the file's unique bytes.
  ModuleCipher(std::string key, std::string file_aad)
      : key_(std::move(key)), file_aad_(std::move(file_aad)) {}

  /// Encrypts what append_open_module() made.
  void seal_in_place(ModuleId id, std::span<char> module) const;
  std::string sealed(ModuleId id, std::string_view plain) const;

  /// These take exactly one module, and throw ErrorKind::Corrupt unless it is the one written
  /// there. `out` is kModuleOverhead shorter.
  void open_into(ModuleId id, std::string_view module, char* out) const;
  std::string opened(ModuleId id, std::string_view module) const;

  /// The nonce and tag that follow a footer in plaintext.
  std::string sign(std::string_view footer) const;
  void check_signature(std::string_view footer, std::string_view signature) const;

 private:
  std::string aad_of(ModuleId id) const;
  std::string signature_with(std::string_view nonce, std::string_view footer) const;

  std::string key_;
  std::string file_aad_;
};

/// The AAD prefix of a file with encrypted columns: its name, which a move of the table keeps.
inline std::string_view columns_aad_prefix(std::string_view location) {
  return file_name_of(location);
}

}  // namespace serac
