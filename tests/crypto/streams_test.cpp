#include <gmock/gmock.h>

#include <filesystem>

#include "base/bytes.h"
#include "base/text.h"
#include "crypto/aes.h"
#include "crypto/gcm_stream.h"
#include "support/errors.h"
#include "support/folders.h"
#include "support/seeded.h"
#include "write/spill_file.h"

namespace serac::test {
namespace {

using crypto::FileKey;

std::string patterned_text(int64_t bytes) {
  std::string text(bytes, '\0');
  for (int64_t i = 0; i < bytes; ++i) text[i] = static_cast<char>(i % 251);
  return text;
}

class GcmStream : public testing::Test {
 protected:
  /// Returns the key as a manifest would hold it.
  FileKey write(std::string_view text) {
    io_->remove(path_);
    const auto key = FileKey::for_new_file({{crypto::kTableKeyId, "k"}});
    const crypto::WrittenStream written = crypto::write_stream(*io_, path_, text, key);
    EXPECT_EQ(written.bytes, io_->open(path_)->size());
    return FileKey::of(written.key_metadata).value();
  }

  TempFolder folder_;
  std::string path_ = folder_ / "stream";
  std::shared_ptr<FileIO> io_ = local_file_io();
};

// Test case 4 of McGrew and Viega's specification of GCM.
TEST(Aes, OpensThePublishedVector) {
  const auto bytes = [](std::string_view hex) { return from_hex(hex).value(); };
  const std::string key = bytes("feffe9928665731c6d6a8f9467308308");
  const std::string aad = bytes("feedfacedeadbeeffeedfacedeadbeefabaddad2");
  const std::string sealed = bytes(
      "cafebabefacedbaddecaf888"
      "42831ec2217774244b7221b784d0d49ce3aa212f2c02a4e035c17e2329aca12e"
      "21d514b25466931c7d8f6a5aac84aa051ba30b396a0aac973d58e091"
      "5bc94fbc3221a5db94fae95ae7121a47");
  EXPECT_EQ(crypto::unseal(key, aad, sealed),
            bytes("d9313225f88406e5a55909c5aff5269a86a7a9531534f7da2e4c303d8a318a72"
                  "1c3c0c95956809532fcf0e2449a6b525b16aedf5aa0de657ba637b39"));
  EXPECT_EQ(crypto::unseal(key, "", sealed), std::nullopt);
}

TEST(Aes, NeverSealsAlike) {
  const std::string key = crypto::random_bytes(32);
  EXPECT_NE(crypto::seal(key, "", "text"), crypto::seal(key, "", "text"));
}

TEST_F(GcmStream, ReadsAnyRangeOfAnySize) {
  Dice dice(1);
  for (const int64_t size : {int64_t{0}, int64_t{1}, kMiB - 1, kMiB, kMiB + 1, 5 * kMiB}) {
    const std::string text = patterned_text(size);
    const FileKey key = write(text);
    EXPECT_TRUE(crypto::decrypted(read_file(path_), std::nullopt, key) == text) << size;
    const auto file = crypto::open_stream(*io_, path_, *key.file_bytes, key);
    ASSERT_EQ(file->size(), size);
    for (int i = 0; i < 10; ++i) {
      const int64_t offset = dice.between(0, size);
      const int64_t length = dice.between(0, size - offset);
      EXPECT_TRUE(file->read(offset, length) == text.substr(offset, length)) << size;
    }
  }
}

TEST_F(GcmStream, NoticesMissingAndMovedBlocks) {
  const FileKey key = write(patterned_text(3 * kMiB));
  const std::string stored = read_file(path_);
  const size_t block = kMiB + crypto::kSealBytes;
  EXPECT_FAILS(crypto::decrypted(stored.substr(0, stored.size() - block), std::nullopt, key),
               Corrupt, "was encrypted with");
  std::string moved = stored;
  std::swap_ranges(&moved[8], &moved[8 + block], &moved[8 + block]);
  EXPECT_FAILS(crypto::decrypted(moved, std::nullopt, key), Corrupt, "fails to decrypt");
  EXPECT_FAILS(crypto::decrypted(stored, std::nullopt, write(patterned_text(3 * kMiB))), Corrupt,
               "fails to decrypt");
  EXPECT_FAILS(crypto::decrypted(std::string(stored.size(), 'x'), std::nullopt, key), Corrupt,
               "not an encrypted file");
  EXPECT_FAILS(crypto::decrypted(stored, std::nullopt, std::nullopt), Corrupt, "no key");
}

TEST(Spills, AreEncryptedOnDisk) {
  const TempFolder folder;
  SpillFile spill(folder.path());
  spill.put("odd");
  const std::string text = "a secret" + patterned_text(kMiB);
  const SpillFile::Extent extent = spill.put(text);
  std::string stored;
  for (const auto& open : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    if (read_symlink(open, closed).string().starts_with(folder.path())) stored = read_file(open);
  }
  ASSERT_EQ(stored.size(), text.size() + 3);
  EXPECT_FALSE(stored.contains("a secret"));
  EXPECT_FALSE(stored.contains(text.substr(text.size() - 16)));
  std::string part(100, '\0');
  spill.read({extent.offset + 300'001, 100}, part.data());
  EXPECT_EQ(part, text.substr(300'001, 100));
  EXPECT_TRUE(spill.take(extent) == text);
}

}  // namespace
}  // namespace serac::test
