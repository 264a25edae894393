#include "changelog/row_spool.h"

#include <algorithm>
#include <utility>

#include "base/cancellation.h"
#include "base/error.h"

namespace serac {
namespace {

constexpr size_t kMaxRowBytes = 512 << 20;

constexpr int kBucketBits = 7;
constexpr int kMaxDepth = 4;
/// Larger hash tables miss the processor's cache.
constexpr int64_t kFewBytes = 4 << 20;
constexpr int64_t kMinBucketBytes = 64 << 10;
/// Spools may fill half the budget, and the digests of buckets most of the rest: one takes up to
/// about four times its bucket's size.
constexpr int64_t kBudgetPerBucketByte = 12;

}  // namespace

void RowSpool::add(const ChangedRow& row) {
  if (row.bytes.size() > kMaxRowBytes) {
    fail(ErrorKind::Unsupported, "a changelog cannot compare rows of more than 512 MiB");
  }
  append_little_endian(open_piece_, Header{static_cast<uint32_t>(row.bytes.size()), row.key_size,
                                           row.ordinal * 2 + (row.is_insert ? 1 : 0)});
  open_piece_ += row.bytes;
  ++rows_;
  bytes_ += static_cast<int64_t>(sizeof(Header) + row.bytes.size());
}

void RowSpool::end_piece(bool is_forced) {
  const MemoryBudget& budget = space_->runtime.memory;
  // The unfinished pieces of all buckets take at most an eighth of the budget.
  const size_t piece_bytes =
      std::clamp<int64_t>(budget.limit() >> (kBucketBits + 4), 4 << 10, 64 << 10);
  if (open_piece_.size() < (is_forced ? 1 : piece_bytes)) return;
  if (budget.used() + std::ssize(open_piece_) > budget.limit() / 2) {
    pieces_.emplace_back(space_->file.put(open_piece_));
  } else {
    // A copy has no room to spare.
    pieces_.emplace_back(open_piece_);
    memory_->resize(memory_->bytes() + std::ssize(open_piece_));
  }
  open_piece_.clear();
  if (is_forced || open_piece_.capacity() > 4 * piece_bytes) open_piece_.shrink_to_fit();
}

std::string RowSpool::next_piece() {
  throw_if_stopped(space_->stop);
  if (pieces_.empty()) return std::exchange(open_piece_, {});
  auto piece = std::move(pieces_.front());
  pieces_.pop_front();
  if (const auto* extent = std::get_if<SpillFile::Extent>(&piece))
    return space_->file.take(*extent);
  memory_->resize(memory_->bytes() - std::ssize(std::get<std::string>(piece)));
  return std::get<std::string>(std::move(piece));
}

RowBuckets::RowBuckets(SpoolSpace& space, Alike alike, int depth)
    : space_(space),
      alike_(alike),
      depth_(depth),
      max_bytes_(std::max(kMinBucketBytes, space.runtime.memory.limit() / kBudgetPerBucketByte /
                                               space.runtime.pool.size())) {
  buckets_.emplace_back(space);
}

size_t RowBuckets::bucket_of(const ChangedRow& row) const {
  if (buckets_.size() == 1) return 0;
  const uint64_t hash = hash_of(alike_ == Alike::InKey ? row.key() : row.bytes);
  return hash << (depth_ * kBucketBits) >> (64 - kBucketBits);
}

void RowBuckets::add(const ChangedRow& row) {
  RowSpool& bucket = buckets_[bucket_of(row)];
  bucket.add(row);
  bucket.end_piece();
  if (buckets_.size() > 1 || bucket.bytes() <= std::min(kFewBytes, max_bytes_)) return;
  RowSpool all = std::move(bucket);
  buckets_.clear();
  for (int i = 0; i < 1 << kBucketBits; ++i) buckets_.emplace_back(space_);
  all.take_all([&](const ChangedRow& earlier) { add(earlier); });
}

void RowBuckets::drain(const Digest& digest) {
  int64_t all_rows = 0;
  for (const RowSpool& bucket : buckets_) all_rows += bucket.rows();
  std::vector<RowSpool*> fitting;
  for (RowSpool& bucket : buckets_) {
    const bool would_split = depth_ < kMaxDepth && bucket.rows() < all_rows;
    if (bucket.bytes() > max_bytes_ && would_split) {
      RowBuckets finer(space_, alike_, depth_ + 1);
      bucket.take_all([&](const ChangedRow& row) { finer.add(row); });
      finer.drain(digest);
    } else if (bucket.rows() > 0) {
      fitting.push_back(&bucket);
    }
  }
  ThreadPool& pool = space_.runtime.pool;
  for (size_t first = 0; first < fitting.size(); first += pool.size()) {
    std::vector<std::move_only_function<void()>> digests(
        std::min<size_t>(pool.size(), fitting.size() - first));
    pool.for_each(digests.size(), [&](size_t i) { digests[i] = digest(*fitting[first + i]); });
    for (auto& finish : digests) finish();
  }
}

}  // namespace serac
