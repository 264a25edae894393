#include "datafile/parquet_modules.h"

#include "base/bytes.h"
#include "base/error.h"
#include "net/digests.h"

namespace serac {
namespace {

[[noreturn]] void fail_module_changed() {
  fail(ErrorKind::Corrupt, "it fails to decrypt: it was changed, or swapped for another file");
}

void append_ordinal(std::string& aad, size_t ordinal, std::string_view what) {
  if (ordinal > INT16_MAX) {
    fail(ErrorKind::Invalid, "an encrypted Parquet file can have at most 32768 {}", what);
  }
  append_little_endian(aad, static_cast<int16_t>(ordinal));
}

}  // namespace

void append_open_module(std::string& out, std::string_view plain) {
  out.reserve(out.size() + plain.size() + kModuleOverhead);
  append_little_endian(out, static_cast<uint32_t>(plain.size() + crypto::kSealBytes));
  out.append(crypto::kNonceBytes, '\0').append(plain).append(crypto::kTagBytes, '\0');
}

int64_t module_size(std::string_view bytes) {
  if (bytes.size() < kModuleLengthBytes) fail_module_changed();
  const auto length = load_little_endian<uint32_t>(&bytes[0]);
  if (length < crypto::kSealBytes) fail_module_changed();
  return static_cast<int64_t>(kModuleLengthBytes + length);
}

std::string ModuleCipher::aad_of(ModuleId id) const {
  std::string aad = file_aad_ + static_cast<char>(id.kind);
  if (id.kind == ModuleId::Kind::Footer) return aad;
  append_ordinal(aad, id.row_group, "row groups");
  append_ordinal(aad, id.column, "columns");
  if (id.kind == ModuleId::Kind::DataPage || id.kind == ModuleId::Kind::DataPageHeader) {
    append_ordinal(aad, id.page, "pages in a column of a row group");
  }
  return aad;
}

void ModuleCipher::seal_in_place(ModuleId id, std::span<char> module) const {
  crypto::seal_in_place(key_, aad_of(id), module.subspan(kModuleLengthBytes));
}

std::string ModuleCipher::sealed(ModuleId id, std::string_view plain) const {
  std::string module;
  append_open_module(module, plain);
  seal_in_place(id, module);
  return module;
}

void ModuleCipher::open_into(ModuleId id, std::string_view module, char* out) const {
  if (module_size(module) != std::ssize(module) ||
      !crypto::unseal_into(key_, aad_of(id), module.substr(kModuleLengthBytes), out)) {
    fail_module_changed();
  }
}

std::string ModuleCipher::opened(ModuleId id, std::string_view module) const {
  if (module.size() < kModuleOverhead) fail_module_changed();
  std::string plain(module.size() - kModuleOverhead, '\0');
  open_into(id, module, plain.data());
  return plain;
}

std::string ModuleCipher::signature_with(std::string_view nonce, std::string_view footer) const {
  crypto::GcmPass pass(crypto::GcmPass::Way::Encrypt, key_, nonce, aad_of({}));
  std::string ciphertext(footer.size(), '\0');
  pass.process(footer, ciphertext.data());
  std::string signature(nonce);
  signature.resize(crypto::kSealBytes);
  pass.write_tag(signature.data() + crypto::kNonceBytes);
  return signature;
}

std::string ModuleCipher::sign(std::string_view footer) const {
  return signature_with(crypto::random_bytes(crypto::kNonceBytes), footer);
}

void ModuleCipher::check_signature(std::string_view footer, std::string_view signature) const {
  if (signature.size() != crypto::kSealBytes ||
      !net::secrets_equal(signature,
                          signature_with(signature.substr(0, crypto::kNonceBytes), footer))) {
    fail_module_changed();
  }
}

}  // namespace serac
