#include "manifest/deletion_vector.h"

#include <roaring/roaring64.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/compression.h"
#include "base/error.h"
#include "base/properties.h"
#include "crypto/gcm_stream.h"
#include "spec/schema.h"

namespace serac {
namespace {

constexpr std::string_view kVectorMagic = "\xd1\xd3\x39\x64";
constexpr std::string_view kBlobType = "deletion-vector-v1";
constexpr std::string_view kDataFileProperty = "referenced-data-file";

/// The manifest's offset spares reading the footer.
std::string read_blob(const InputFile& file, const DataFile& vector) {
  if (vector.content_offset && vector.content_size) {
    return file.read(*vector.content_offset, *vector.content_size);
  }
  for (const PuffinBlob& blob : read_puffin_footer(file).blobs) {
    if (blob.type == kBlobType &&
        find_property(blob.properties, kDataFileProperty) == vector.referenced_data_file) {
      return read_puffin_blob(file, blob);
    }
  }
  fail(ErrorKind::Corrupt, "it holds no vector for '{}'", *vector.referenced_data_file);
}

}  // namespace

using namespace roaring::api;

void PositionSet::Free::operator()(roaring64_bitmap_t* bitmap) const {
  roaring64_bitmap_free(bitmap);
}

PositionSet::PositionSet() : bitmap_(roaring64_bitmap_create()) {}

PositionSet PositionSet::deserialize(std::string_view bytes) {
  PositionSet set;
  set.bitmap_.reset(roaring64_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()));
  const roaring64_bitmap_t* bitmap = set.bitmap_.get();
  const char* reason = nullptr;
  if (bitmap == nullptr || !roaring64_bitmap_internal_validate(bitmap, &reason) ||
      roaring64_bitmap_portable_deserialize_size(bytes.data(), bytes.size()) != bytes.size() ||
      !std::in_range<int64_t>(roaring64_bitmap_maximum(bitmap))) {
    fail(ErrorKind::Corrupt, "its bitmap is malformed");
  }
  return set;
}

std::string PositionSet::serialize() const {
  const std::unique_ptr<roaring64_bitmap_t, Free> packed(roaring64_bitmap_copy(bitmap_.get()));
  roaring64_bitmap_run_optimize(packed.get());
  std::string bytes(roaring64_bitmap_portable_size_in_bytes(packed.get()), '\0');
  roaring64_bitmap_portable_serialize(packed.get(), bytes.data());
  return bytes;
}

void PositionSet::add(std::span<const int64_t> positions) {
  roaring64_bitmap_add_many(bitmap_.get(), positions.size(),
                            reinterpret_cast<const uint64_t*>(positions.data()));
}

void PositionSet::add(const PositionSet& other) {
  roaring64_bitmap_or_inplace(bitmap_.get(), other.bitmap_.get());
}

bool PositionSet::contains(int64_t position) const {
  return roaring64_bitmap_contains(bitmap_.get(), position);
}

void PositionSet::remove(const PositionSet& other) {
  roaring64_bitmap_andnot_inplace(bitmap_.get(), other.bitmap_.get());
}

int64_t PositionSet::size() const { return roaring64_bitmap_get_cardinality(bitmap_.get()); }

int64_t PositionSet::count_below(int64_t end) const {
  return roaring64_bitmap_range_cardinality(bitmap_.get(), 0, end);
}

size_t PositionSet::memory_bytes() const {
  return roaring64_bitmap_portable_size_in_bytes(bitmap_.get());
}

void PositionSet::for_each(int64_t begin, int64_t end,
                           const std::function<void(std::span<const int64_t>)>& visit) const {
  const std::unique_ptr<roaring64_iterator_t, decltype(&roaring64_iterator_free)> iterator(
      roaring64_iterator_create(bitmap_.get()), roaring64_iterator_free);
  if (!roaring64_iterator_move_equalorlarger(iterator.get(), begin)) return;
  // Reading a little too far costs less than counting the range first.
  constexpr size_t kStep = 128;
  std::array<int64_t, 4096> piece;
  for (bool has_more = true; has_more;) {
    auto filled = piece.begin();
    while (has_more && filled != piece.end()) {
      const auto first = filled;
      filled +=
          roaring64_iterator_read(iterator.get(), reinterpret_cast<uint64_t*>(&*first), kStep);
      has_more =
          filled - first == kStep && static_cast<uint64_t>(filled[-1]) < static_cast<uint64_t>(end);
    }
    filled = std::partition_point(
        piece.begin(), filled, [&](int64_t position) { return position >= 0 && position < end; });
    if (filled != piece.begin()) visit({piece.begin(), filled});
  }
}

PositionSet decode_deletion_vector(std::string_view blob) {
  if (blob.size() < 12 || load_big_endian<uint32_t>(blob.data()) != blob.size() - 8) {
    fail(ErrorKind::Corrupt, "it is not as long as it says");
  }
  const std::string_view body = blob.substr(4, blob.size() - 8);
  if (!body.starts_with(kVectorMagic)) fail(ErrorKind::Corrupt, "it lacks the magic bytes");
  if (crc32(body) != load_big_endian<uint32_t>(blob.data() + blob.size() - 4)) {
    fail(ErrorKind::Corrupt, "it fails its checksum");
  }
  return PositionSet::deserialize(body.substr(kVectorMagic.size()));
}

DataFile add_deletion_vector(PuffinWriter& puffin, const DataFile& data_file,
                             const PositionSet& positions) {
  const std::string body = std::string(kVectorMagic) + positions.serialize();
  std::string bytes;
  append_little_endian(bytes, std::byteswap(static_cast<uint32_t>(body.size())));
  bytes += body;
  append_little_endian(bytes, std::byteswap(crc32(body)));

  PuffinBlob blob{.type = std::string(kBlobType), .snapshot_id = -1, .sequence_number = -1};
  blob.fields = {kPositionColumnId};
  blob.properties.emplace(kDataFileProperty, data_file.path);
  blob.properties.emplace("cardinality", std::to_string(positions.size()));
  return {.content = FileContent::PositionDeletes,
          .format = FileFormat::Puffin,
          .spec_id = data_file.spec_id,
          .partition = data_file.partition,
          .record_count = positions.size(),
          .referenced_data_file = data_file.path,
          .content_offset = puffin.add(std::move(blob), bytes),
          .content_size = std::ssize(bytes)};
}

PositionSet read_deletion_vector(FileIO& io, const DataFile& vector) {
  return decoding("deletion vector", vector.path, [&] {
    if (!vector.referenced_data_file) fail(ErrorKind::Corrupt, "its manifest lacks its data file");
    const auto file = crypto::open_stream(io, vector.path, vector.file_size,
                                          crypto::FileKey::of(vector.key_metadata));
    PositionSet positions = decode_deletion_vector(read_blob(*file, vector));
    if (const int64_t size = positions.size(); size != vector.record_count) {
      fail(ErrorKind::Corrupt, "it deletes {} rows, but its manifest says {}", size,
           vector.record_count);
    }
    return positions;
  });
}

}  // namespace serac
