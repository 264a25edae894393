// A Puffin file, or else a deletion vector.

#include "base/bytes.h"
#include "base/compression.h"
#include "manifest/deletion_vector.h"
#include "manifest/puffin.h"
#include "support/checks.h"
#include "support/memory_io.h"
#include "targets.h"

namespace serac::fuzz {
namespace {

void use_vector(std::string_view blob) {
  PositionSet positions = decode_deletion_vector(blob);
  require(PositionSet::deserialize(positions.serialize()).size() == positions.size(),
          "a vector can be read as it is written");
  int64_t visited = 0;
  positions.for_each(0, 200'000, [&](std::span<const int64_t> some) { visited += some.size(); });
  require(visited == positions.count_below(200'000), "a vector has as many positions as it counts");
  PositionSet other;
  other.add(std::array<int64_t, 3>{1, 70'000, int64_t{1} << 32});
  positions.add(other);
  positions.remove(other);
}

/// With the length and the checksum that its body needs.
std::string mended_vector(std::string_view blob) {
  if (blob.size() < 8) return std::string(blob);
  const std::string_view body = blob.substr(4, blob.size() - 8);
  std::string mended;
  append_little_endian(mended, std::byteswap(static_cast<uint32_t>(body.size())));
  append_little_endian(mended += body, std::byteswap(crc32(body)));
  return mended;
}

}  // namespace

void puffin_file(std::string_view input) {
  if (!input.starts_with("PFA")) return use_vector(mended_vector(input));
  const auto file = file_of(input);
  for (const PuffinBlob& blob : read_puffin_footer(*file).blobs)
    attempt([&] { use_vector(read_puffin_blob(*file, blob)); });
}

}  // namespace serac::fuzz
