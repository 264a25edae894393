#include <algorithm>
#include <deque>
#include <mutex>
#include <ranges>

#include "base/error.h"
#include "storage/remote/remote_file.h"

namespace serac::remote {
namespace {

/// A request takes about as long as this many bytes do, so a smaller gap is read with the rest.
constexpr int64_t kBridgedGapBytes = 1 << 20;
/// Stores also charge and throttle by the request. To need no more than a few for one prefetch,
/// this much is fetched in vain.
constexpr size_t kFewRequests = 3;
constexpr int64_t kSpareBytes = 8 << 20;
constexpr int64_t kLeastReadBytes = 256 << 10;
/// One connection is slow, so more than this is fetched in pieces at the same time.
constexpr int64_t kPieceBytes = 16 << 20;
constexpr int64_t kMostReadAheadBytes = 4 << 20;
constexpr int64_t kMostTailBytes = 2 << 20;
constexpr size_t kRecentBlocks = 4;

/// Part of a file. The first to need it fetches it, and others wait.
struct Block {
  explicit Block(ByteRange of) : range(of) {}

  const ByteRange range;
  std::mutex mutex;
  std::optional<std::string> bytes;
  /// Its retries are used up, so those who waited do not try again.
  std::exception_ptr failure;
};
using BlockPtr = std::shared_ptr<Block>;

/// Closes the smallest gaps between ranges, which are in order, while they are many.
void join_scattered(std::vector<ByteRange>& ranges) {
  for (int64_t spare = kSpareBytes; ranges.size() > kFewRequests;) {
    const auto gap_after = [&](size_t i) { return ranges[i + 1].offset - ranges[i].end(); };
    const size_t at =
        std::ranges::min(std::views::iota(size_t{0}, ranges.size() - 1), {}, gap_after);
    spare -= gap_after(at);
    if (spare < 0) return;
    ranges[at].size = ranges[at + 1].end() - ranges[at].offset;
    ranges.erase(ranges.begin() + static_cast<ptrdiff_t>(at) + 1);
  }
}

std::vector<ByteRange> pieces_covering(std::vector<ByteRange> ranges) {
  std::ranges::sort(ranges, {}, &ByteRange::offset);
  std::vector<ByteRange> merged;
  for (const ByteRange range : ranges) {
    if (merged.empty() || range.offset > merged.back().end() + kBridgedGapBytes) {
      merged.push_back(range);
    } else {
      merged.back().size = std::max(merged.back().end(), range.end()) - merged.back().offset;
    }
  }
  join_scattered(merged);
  std::vector<ByteRange> pieces;
  for (const ByteRange range : merged) {
    const int64_t count = (range.size + kPieceBytes - 1) / kPieceBytes;
    const int64_t size = (range.size + count - 1) / count;
    for (int64_t offset = range.offset; offset < range.end(); offset += size) {
      pieces.push_back({offset, std::min(size, range.end() - offset)});
    }
  }
  return pieces;
}

class RemoteInput final : public InputFile {
 public:
  RemoteInput(std::shared_ptr<Runtime> runtime, RemoteFile file, std::optional<int64_t> size)
      : runtime_(std::move(runtime)), file_(std::move(file)), size_(size.value_or(0)) {
    if (size) return;
    std::string start(kLeastReadBytes, '\0');
    size_ = request(0, start, std::nullopt);
    start.resize(std::min(size_, kLeastReadBytes));
    recent_.push_back(std::make_shared<Block>(ByteRange{0, std::ssize(start)}));
    recent_.back()->bytes = std::move(start);
    blocks_.emplace_back(recent_.back());
  }

  int64_t size() const override { return size_; }
  bool is_remote() const override { return true; }

  void read(int64_t offset, std::span<char> out) const override {
    if (!ByteRange{0, size_}.holds({offset, std::ssize(out)})) {
      fail(ErrorKind::Corrupt, "'{}' ends before offset {}", file_.location, offset + out.size());
    }
    while (!out.empty()) {
      ByteRange wanted{offset, std::ssize(out)};
      if (const BlockPtr block = block_for(wanted)) {
        wanted.size = static_cast<int64_t>(
            bytes_of(*block).copy(out.data(), out.size(), offset - block->range.offset));
      } else {
        fetch(offset, out.first(wanted.size));
      }
      offset += wanted.size;
      out = out.subspan(wanted.size);
    }
  }

  std::shared_ptr<void> prefetch(std::span<const ByteRange> ranges) const override {
    const auto held = std::make_shared<Held>(*runtime_);
    const std::lock_guard lock(mutex_);
    std::vector<ByteRange> missing;
    for (ByteRange range : ranges) {
      if (!ByteRange{0, size_}.holds(range)) continue;
      while (range.size > 0) {
        ByteRange part = range;
        if (BlockPtr block = find_block(part)) {
          part.size = std::min(range.end(), block->range.end()) - part.offset;
          held->blocks.push_back(std::move(block));
        } else {
          missing.push_back(part);
        }
        range = {part.end(), range.size - part.size};
      }
    }
    const std::vector<ByteRange> pieces = pieces_covering(std::move(missing));
    int64_t bytes = 0;
    for (const ByteRange piece : pieces) bytes += piece.size;
    if (runtime_->memory.used() + bytes > runtime_->memory.limit() / 2) return nullptr;
    held->memory.resize(bytes);
    for (const ByteRange piece : pieces) {
      const BlockPtr block = held->blocks.emplace_back(std::make_shared<Block>(piece));
      blocks_.emplace_back(block);
      // A failure is left for whoever reads the block to meet.
      held->fetches.run([this, block] { bytes_of(*block); });
    }
    return held;
  }

 private:
  struct Held {
    explicit Held(Runtime& runtime) : memory(runtime.memory), fetches(runtime.io_pool) {}

    Reservation memory;
    std::vector<BlockPtr> blocks;
    TaskGroup fetches;
  };

  /// The block that holds the start of a range. Without one, the range is cut at the next block.
  BlockPtr find_block(ByteRange& range) const {
    std::erase_if(blocks_, [](const auto& block) { return block.expired(); });
    int64_t end = range.end();
    for (const auto& known : blocks_) {
      BlockPtr block = known.lock();
      if (!block || block->range.end() <= range.offset) continue;
      if (block->range.offset <= range.offset) return block;
      end = std::min(end, block->range.offset);
    }
    range.size = end - range.offset;
    return nullptr;
  }

  /// The same, but a small range gets a new block, since its neighbours tend to be read next.
  /// Blocks grow while a reader goes straight on.
  BlockPtr block_for(ByteRange& range) const {
    const std::lock_guard lock(mutex_);
    if (BlockPtr block = find_block(range)) return block;
    int64_t size = kLeastReadBytes;
    for (const BlockPtr& block : recent_) {
      if (block->range.end() == range.offset)
        size = std::min(block->range.size * 2, kMostReadAheadBytes);
    }
    if (range.size >= size) return nullptr;
    const int64_t end = std::min(size_, range.offset + size);
    // Before a footer lie page indexes, which grow with the file.
    const int64_t least = range.end() == size_
                              ? std::clamp(size_ / 256, kLeastReadBytes, kMostTailBytes)
                              : kLeastReadBytes;
    const int64_t start = std::clamp<int64_t>(end - least, 0, range.offset);
    if (recent_.size() == kRecentBlocks) recent_.pop_front();
    recent_.push_back(std::make_shared<Block>(ByteRange{start, end - start}));
    blocks_.emplace_back(recent_.back());
    return recent_.back();
  }

  const std::string& bytes_of(Block& block) const {
    const std::lock_guard lock(block.mutex);
    if (block.failure) std::rethrow_exception(block.failure);
    if (!block.bytes) {
      std::string bytes;
      bytes.resize_and_overwrite(block.range.size, [](char*, size_t size) { return size; });
      try {
        fetch(block.range.offset, bytes);
      } catch (...) {
        block.failure = std::current_exception();
        throw;
      }
      block.bytes = std::move(bytes);
    }
    return *block.bytes;
  }

  void fetch(int64_t offset, std::span<char> out) const {
    if (const int64_t size = request(offset, out, size_); size != size_) {
      fail(ErrorKind::Corrupt, "'{}' has {} bytes, where {} were expected", file_.location, size,
           size_);
    }
  }

  int64_t request(int64_t offset, std::span<char> out, std::optional<int64_t> size) const {
    try {
      return file_.store->read(file_.key, offset, out, size);
    } catch (...) {
      rethrow_in("cannot read", file_.location, ErrorKind::Io);
    }
  }

  const std::shared_ptr<Runtime> runtime_;
  const RemoteFile file_;
  int64_t size_;
  mutable std::mutex mutex_;
  mutable std::vector<std::weak_ptr<Block>> blocks_;
  mutable std::deque<BlockPtr> recent_;
};

}  // namespace

std::shared_ptr<InputFile> open_remote_input(std::shared_ptr<Runtime> runtime, RemoteFile file,
                                             std::optional<int64_t> size) {
  return std::make_shared<RemoteInput>(std::move(runtime), std::move(file), size);
}

}  // namespace serac::remote
