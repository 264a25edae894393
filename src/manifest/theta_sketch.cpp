#include "manifest/theta_sketch.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/bytes.h"

namespace serac {
namespace {

constexpr size_t kKept = 4096;
constexpr size_t kSlots = 4 * kKept;
constexpr uint64_t kSeed = 9001;

uint64_t avalanche(uint64_t hash) {
  hash = (hash ^ (hash >> 33)) * 0xff51afd7ed558ccdU;
  hash = (hash ^ (hash >> 33)) * 0xc4ceb9fe1a85ec53U;
  return hash ^ (hash >> 33);
}

/// The first half of Murmur3's x64 variant of 128 bits.
uint64_t murmur3(std::string_view bytes, uint64_t seed) {
  constexpr uint64_t kFirst = 0x87c37b91114253d5U;
  constexpr uint64_t kSecond = 0x4cf5ad432745937fU;
  uint64_t low = seed;
  uint64_t high = seed;
  const uint64_t length = bytes.size();
  const auto mix_low = [&](uint64_t word) { low ^= std::rotl(word * kFirst, 31) * kSecond; };
  const auto mix_high = [&](uint64_t word) { high ^= std::rotl(word * kSecond, 33) * kFirst; };
  for (; bytes.size() >= 16; bytes.remove_prefix(16)) {
    mix_low(load_little_endian<uint64_t>(&bytes[0]));
    low = (std::rotl(low, 27) + high) * 5 + 0x52dce729;
    mix_high(load_little_endian<uint64_t>(&bytes[8]));
    high = (std::rotl(high, 31) + low) * 5 + 0x38495ab5;
  }
  std::array<uint64_t, 2> tail{};
  std::ranges::copy(bytes, reinterpret_cast<char*>(tail.data()));
  mix_low(tail[0]);
  mix_high(tail[1]);
  low = (low ^ length) + (high ^ length);
  high = (high ^ length) + low;
  return avalanche(low) + avalanche(high);
}

}  // namespace

ThetaSketch::ThetaSketch() : table_(kSlots) {}

void ThetaSketch::add(std::string_view bytes) {
  if (!bytes.empty()) insert(murmur3(bytes, kSeed) >> 1);
}

void ThetaSketch::insert(uint64_t hash) {
  if (hash >= theta_ || hash == 0) return;
  size_t slot = hash % kSlots;
  for (; table_[slot] != 0; slot = (slot + 1) % kSlots) {
    if (table_[slot] == hash) return;
  }
  table_[slot] = hash;
  if (++count_ == 2 * kKept) trim();
}

void ThetaSketch::merge(const ThetaSketch& other) {
  theta_ = std::min(theta_, other.theta_);
  trim();
  for (const uint64_t hash : other.table_) insert(hash);
}

std::vector<uint64_t> ThetaSketch::trim() {
  std::vector<uint64_t> hashes = table_;
  std::erase_if(hashes, [&](uint64_t hash) { return hash == 0 || hash >= theta_; });
  std::ranges::sort(hashes);
  if (hashes.size() > kKept) {
    theta_ = hashes[kKept];
    hashes.resize(kKept);
  }
  std::ranges::fill(table_, 0);
  count_ = 0;
  for (const uint64_t hash : hashes) insert(hash);
  return hashes;
}

int64_t ThetaSketch::estimate() {
  const auto count = static_cast<double>(trim().size());
  return static_cast<int64_t>(count *
                              (static_cast<double>(INT64_MAX) / static_cast<double>(theta_)));
}

std::string ThetaSketch::serialize() {
  constexpr char kSerialVersion = 3;
  constexpr char kCompactFamily = 3;
  constexpr char kReadOnlyCompactOrdered = 2 | 8 | 16;
  constexpr char kEmpty = 4;
  const std::vector<uint64_t> hashes = trim();
  const char header_words = hashes.empty() ? char{1} : theta_ == INT64_MAX ? char{2} : char{3};
  const auto flags = static_cast<char>(kReadOnlyCompactOrdered | (hashes.empty() ? kEmpty : 0));
  std::string bytes{header_words, kSerialVersion, kCompactFamily, 0, 0, flags};
  std::string seed;
  append_little_endian(seed, kSeed);
  append_little_endian(bytes, static_cast<uint16_t>(murmur3(seed, 0)));
  if (hashes.empty()) return bytes;
  append_little_endian(bytes, static_cast<uint32_t>(hashes.size()));
  append_little_endian(bytes, std::bit_cast<uint32_t>(1.0F));
  if (header_words == 3) append_little_endian(bytes, theta_);
  for (const uint64_t hash : hashes) append_little_endian(bytes, hash);
  return bytes;
}

}  // namespace serac
