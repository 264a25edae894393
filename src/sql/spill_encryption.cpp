#include "sql/spill_encryption.h"

#include <duckdb/common/encryption_functions.hpp>
#include <duckdb/common/encryption_state.hpp>
#include <duckdb/main/config.hpp>
#include <optional>
#include <utility>

#include "crypto/aes.h"

namespace serac::sql {
namespace {

using duckdb::const_data_ptr_t;
using duckdb::data_ptr_t;
using duckdb::idx_t;

std::string_view chars_of(const_data_ptr_t bytes, idx_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

class OpenSslState final : public duckdb::EncryptionState {
 public:
  using EncryptionState::EncryptionState;

  void InitializeEncryption(duckdb::EncryptionNonce& nonce, const_data_ptr_t key,
                            const_data_ptr_t aad, idx_t aad_bytes) override {
    start(crypto::GcmPass::Way::Encrypt, nonce, key, chars_of(aad, aad_bytes));
  }

  void InitializeDecryption(duckdb::EncryptionNonce& nonce, const_data_ptr_t key,
                            const_data_ptr_t aad, idx_t aad_bytes) override {
    start(crypto::GcmPass::Way::Decrypt, nonce, key, chars_of(aad, aad_bytes));
  }

  size_t Process(const_data_ptr_t in, idx_t bytes, data_ptr_t out, idx_t /*room*/) override {
    pass_.value().process(chars_of(in, bytes), reinterpret_cast<char*>(out));
    return bytes;
  }

  size_t Finalize(data_ptr_t /*out*/, idx_t bytes, data_ptr_t tag, idx_t tag_bytes) override {
    if (tag_bytes != crypto::kTagBytes) throw duckdb::NotImplementedException("a shortened tag");
    if (way_ == crypto::GcmPass::Way::Encrypt) {
      pass_.value().write_tag(reinterpret_cast<char*>(tag));
    } else if (!pass_.value().matches_tag(reinterpret_cast<char*>(tag))) {
      throw duckdb::IOException("an encrypted file has changed, or its key is wrong");
    }
    return bytes;
  }

  void GenerateRandomData(data_ptr_t out, idx_t bytes) override {
    crypto::random_bytes(bytes).copy(reinterpret_cast<char*>(out), bytes);
  }

 private:
  void start(crypto::GcmPass::Way way, duckdb::EncryptionNonce& nonce, const_data_ptr_t key,
             std::string_view aad) {
    if (GetCipher() != duckdb::EncryptionTypes::GCM) {
      throw duckdb::NotImplementedException("a cipher other than GCM");
    }
    way_ = way;
    pass_.emplace(way, chars_of(key, metadata->GetKeyLen()),
                  chars_of(nonce.data(), crypto::kNonceBytes), aad);
  }

  crypto::GcmPass::Way way_ = crypto::GcmPass::Way::Encrypt;
  std::optional<crypto::GcmPass> pass_;
};

class OpenSslUtil final : public duckdb::EncryptionUtil {
 public:
  duckdb::shared_ptr<duckdb::EncryptionState> CreateEncryptionState(
      duckdb::unique_ptr<duckdb::EncryptionStateMetadata> metadata) const override {
    return duckdb::make_shared_ptr<OpenSslState>(std::move(metadata));
  }
};

}  // namespace

void encrypt_spills(duckdb::DatabaseInstance& database) {
  duckdb::DBConfig& config = duckdb::DBConfig::GetConfig(database);
  config.encryption_util = duckdb::make_shared_ptr<OpenSslUtil>();
  config.SetOptionByName("temp_file_encryption", true);
  // DuckDB would make it at the first spill, where threads race to.
  duckdb::EncryptionEngine::AddTempKeyToCache(database);
}

}  // namespace serac::sql
