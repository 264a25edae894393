#include "crypto/gcm_stream.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "crypto/aes.h"

namespace serac::crypto {
namespace {

constexpr std::string_view kStreamMagic = "AGS1";
constexpr int64_t kStreamHeaderBytes = 8;
/// Java takes no other size, and nothing signs the one that the header states.
constexpr int64_t kBlockBytes = kMiB;
constexpr auto kBlockOverhead = static_cast<int64_t>(kSealBytes);

std::string block_aad(const FileKey& key, int64_t block) {
  std::string aad = key.aad_prefix;
  append_little_endian(aad, static_cast<int32_t>(block));
  return aad;
}

class EncryptingFile final : public OutputFile {
 public:
  EncryptingFile(std::unique_ptr<OutputFile> file, FileKey key)
      : file_(std::move(file)), key_(std::move(key)), unwritten_(kStreamMagic) {
    append_little_endian(unwritten_, static_cast<int32_t>(kBlockBytes));
    start_block();
  }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      // A full block waits for more, since the last may be empty only if it is the first.
      if (held() == kBlockBytes) {
        write_block();
        start_block();
      }
      const std::string_view piece = bytes.substr(0, kBlockBytes - held());
      unwritten_ += piece;
      bytes.remove_prefix(piece.size());
    }
  }

  void close() override {
    write_block();
    file_->close();
  }

 private:
  size_t held() const { return unwritten_.size() - block_start_ - kNonceBytes; }

  void start_block() {
    block_start_ = unwritten_.size();
    unwritten_.append(kNonceBytes, '\0');
  }

  void write_block() {
    unwritten_.append(kTagBytes, '\0');
    seal_in_place(key_.key, block_aad(key_, blocks_++),
                  std::span(unwritten_).subspan(block_start_));
    file_->write(unwritten_);
    unwritten_.clear();
  }

  const std::unique_ptr<OutputFile> file_;
  const FileKey key_;
  std::string unwritten_;
  size_t block_start_ = 0;
  int64_t blocks_ = 0;
};

/// Where the blocks of a stream lie.
class BlockLayout {
 public:
  /// Only a size from the metadata shows that whole blocks are missing from the end.
  BlockLayout(std::string_view header, int64_t actual, std::optional<int64_t> trusted)
      : stored_(actual) {
    if (!trusted) fail(ErrorKind::Corrupt, "it is encrypted, and its key does not tell its size");
    if (actual != *trusted) {
      fail(ErrorKind::Corrupt, "it has {} bytes, and was encrypted with {}", actual, *trusted);
    }
    if (actual < kStreamHeaderBytes + kBlockOverhead || !header.starts_with(kStreamMagic)) {
      fail(ErrorKind::Corrupt, "it has a key, but is not an encrypted file");
    }
    if (load_little_endian<int32_t>(&header[kStreamMagic.size()]) != kBlockBytes) {
      fail(ErrorKind::Corrupt, "it is encrypted in blocks of another size than 1 MiB");
    }
    const int64_t body = actual - kStreamHeaderBytes;
    blocks = (body - 1) / (kBlockBytes + kBlockOverhead) + 1;
    plain_bytes = body - blocks * kBlockOverhead;
    if (range_of(blocks - 1).size < kBlockOverhead) fail_changed();
  }

  [[noreturn]] static void fail_changed() {
    fail(ErrorKind::Corrupt, "it fails to decrypt: it was changed, or swapped for another file");
  }

  ByteRange range_of(int64_t block) const {
    const int64_t offset = kStreamHeaderBytes + block * (kBlockBytes + kBlockOverhead);
    return {offset, std::min(kBlockBytes + kBlockOverhead, stored_ - offset)};
  }

  int64_t blocks = 0;
  int64_t plain_bytes = 0;

 private:
  int64_t stored_;
};

void open_block(const FileKey& key, int64_t block, std::string_view sealed, char* out) {
  if (!unseal_into(key.key, block_aad(key, block), sealed, out)) BlockLayout::fail_changed();
}

class DecryptingFile final : public InputFile {
 public:
  DecryptingFile(std::shared_ptr<InputFile> file, FileKey key, int64_t size)
      : file_(std::move(file)),
        key_(std::move(key)),
        layout_(file_->read(0, std::min(file_->size(), kStreamHeaderBytes)), file_->size(),
                key_.file_bytes.value_or(size)) {}

  int64_t size() const override { return layout_.plain_bytes; }
  bool is_remote() const override { return file_->is_remote(); }

  void read(int64_t offset, std::span<char> out) const override {
    if (!ByteRange{0, size()}.holds({offset, std::ssize(out)})) {
      fail(ErrorKind::Corrupt, "{} bytes at offset {} lie outside it", out.size(), offset);
    }
    while (!out.empty()) {
      const auto block = plain_block(offset / kBlockBytes);
      const size_t copied = block->copy(out.data(), out.size(), offset % kBlockBytes);
      out = out.subspan(copied);
      offset += static_cast<int64_t>(copied);
    }
  }

  std::shared_ptr<void> prefetch(std::span<const ByteRange> ranges) const override {
    std::vector<ByteRange> stored;
    for (const ByteRange range : ranges) {
      if (range.size <= 0 || !ByteRange{0, size()}.holds(range)) continue;
      const int64_t start = layout_.range_of(range.offset / kBlockBytes).offset;
      stored.push_back({start, layout_.range_of((range.end() - 1) / kBlockBytes).end() - start});
    }
    return file_->prefetch(stored);
  }

 private:
  using Block = std::shared_ptr<const std::string>;

  Block plain_block(int64_t number) const {
    std::pair<int64_t, Block>& slot = recent_[number % recent_.size()];
    if (const std::lock_guard lock(mutex_); slot.second && slot.first == number) return slot.second;
    const ByteRange range = layout_.range_of(number);
    auto plain = std::make_shared<std::string>(range.size - kBlockOverhead, '\0');
    open_block(key_, number, file_->read(range.offset, range.size), plain->data());
    const std::lock_guard lock(mutex_);
    slot = {number, plain};
    return plain;
  }

  const std::shared_ptr<InputFile> file_;
  const FileKey key_;
  const BlockLayout layout_;
  mutable std::mutex mutex_;
  mutable std::array<std::pair<int64_t, Block>, 4> recent_;
};

}  // namespace

int64_t stream_bytes(int64_t plain_bytes) {
  const int64_t blocks = std::max<int64_t>(plain_bytes - 1, 0) / kBlockBytes + 1;
  return kStreamHeaderBytes + plain_bytes + blocks * kBlockOverhead;
}

std::unique_ptr<OutputFile> encrypting(std::unique_ptr<OutputFile> file,
                                       const std::optional<FileKey>& key) {
  if (!key) return file;
  return std::make_unique<EncryptingFile>(std::move(file), *key);
}

WrittenStream write_stream(FileIO& io, std::string_view location, std::string_view plain,
                           const std::optional<FileKey>& key) {
  if (!key) {
    io.write_file(location, plain);
    return {std::ssize(plain)};
  }
  EncryptingFile file(io.create(location), *key);
  file.write(plain);
  file.close();
  const int64_t bytes = stream_bytes(std::ssize(plain));
  return {bytes, key->metadata(bytes)};
}

std::shared_ptr<InputFile> open_stream(FileIO& io, std::string_view location, int64_t size,
                                       const std::optional<FileKey>& key) {
  std::shared_ptr<InputFile> file = io.open_sized(location, size);
  if (!key) return file;
  return std::make_shared<DecryptingFile>(std::move(file), *key, size);
}

std::string decrypted(std::string stored, std::optional<int64_t> size,
                      const std::optional<FileKey>& key) {
  if (!key) {
    if (!stored.starts_with(kStreamMagic)) return stored;
    fail(ErrorKind::Corrupt, "it is encrypted, and the metadata has no key for it");
  }
  const BlockLayout layout(stored, std::ssize(stored), key->file_bytes ? key->file_bytes : size);
  std::string plain(layout.plain_bytes, '\0');
  for (int64_t block = 0; block < layout.blocks; ++block) {
    const ByteRange range = layout.range_of(block);
    open_block(*key, block, std::string_view(stored).substr(range.offset, range.size),
               plain.data() + block * kBlockBytes);
  }
  return plain;
}

}  // namespace serac::crypto
