#include "support/deletion_vectors.h"

#include <roaring/roaring64.h>

#include "base/bytes.h"
#include "base/compression.h"
#include "support/folders.h"

namespace serac::test {

DataFile write_deletion_vector(const std::string& path, const std::string& data_file,
                               const std::vector<int64_t>& positions) {
  using namespace roaring::api;
  roaring64_bitmap_t* bitmap = roaring64_bitmap_create();
  for (const int64_t position : positions) roaring64_bitmap_add(bitmap, position);
  const auto cardinality = static_cast<int64_t>(roaring64_bitmap_get_cardinality(bitmap));
  std::string body = "\xd1\xd3\x39\x64";
  body.resize(4 + roaring64_bitmap_portable_size_in_bytes(bitmap));
  roaring64_bitmap_portable_serialize(bitmap, body.data() + 4);
  roaring64_bitmap_free(bitmap);

  std::string bytes = "PFA1";
  append_little_endian(bytes, std::byteswap(static_cast<uint32_t>(body.size())));
  bytes += body;
  append_little_endian(bytes, std::byteswap(crc32(body)));
  overwrite_file(path, bytes);
  return {.content = FileContent::PositionDeletes,
          .format = FileFormat::Puffin,
          .path = path,
          .record_count = cardinality,
          .file_size = std::ssize(bytes),
          .referenced_data_file = data_file,
          .content_offset = 4,
          .content_size = std::ssize(bytes) - 4};
}

}  // namespace serac::test
