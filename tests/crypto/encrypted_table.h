#pragma once

#include <atomic>

#include "base/properties.h"
#include "crypto/keyring.h"
#include "support/changing_table.h"

namespace serac::test {

inline Properties whole_table() { return {{"encryption.key-id", "old"}}; }
inline Properties one_column() {
  return {{"serac.encryption.key-id", "old"}, {"serac.encryption.columns", "s"}};
}

class CountingKeyService final : public crypto::KeyService {
 public:
  CountingKeyService(std::string path, std::atomic<int>& calls)
      : file_(crypto::open_key_file(std::move(path))), calls_(calls) {}

  std::string wrap(std::string_view master, std::string_view key) override {
    ++calls_;
    return file_->wrap(master, key);
  }
  std::string unwrap(std::string_view master, std::string_view wrapped) override {
    ++calls_;
    return file_->unwrap(master, wrapped);
  }
  void create(std::string_view master) override { file_->create(master); }

 private:
  std::unique_ptr<crypto::KeyService> file_;
  std::atomic<int>& calls_;
};

/// The table db.t, and a key file with the master keys "old" and "new".
class EncryptedTable : public ChangingTable {
 protected:
  EncryptedTable() {
    use_keys(catalog_);
    for (const char* name : {"old", "new"}) catalog_.create_master_key(name);
  }

  void use_keys(const Catalog& catalog) {
    Internals::backend(catalog)->context().runtime->keyring =
        std::make_shared<crypto::Keyring>(std::make_unique<CountingKeyService>(key_file_, calls_));
  }

  /// As a new job would find it, with nothing cached.
  Table anew(bool has_keys = true) {
    const Catalog catalog = Catalog::open(warehouse_.folder.path());
    if (has_keys) use_keys(catalog);
    return catalog.load_table("db.t");
  }

  TempFolder keys_;
  std::string key_file_ = keys_ / "keys";
  std::atomic<int> calls_ = 0;
};

}  // namespace serac::test
