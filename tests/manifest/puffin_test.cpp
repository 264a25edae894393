#include "manifest/puffin.h"

#include "base/bytes.h"
#include "base/compression.h"
#include "manifest/deletion_vector.h"
#include "support/errors.h"
#include "support/folders.h"

namespace serac {
namespace {

TEST(Puffin, ReadsJavasFiles) {
  const auto corpus = test::corpus_folder();
  if (!corpus) GTEST_SKIP() << "no corpus beside the checkout";
  const auto open = [&](const std::string& name) {
    return local_file_io()->open((*corpus / "java/puffin" / name).string());
  };
  EXPECT_TRUE(read_puffin_footer(*open("empty-puffin-uncompressed.bin")).blobs.empty());
  for (const std::string form : {"uncompressed", "compressed-zstd"}) {
    const auto file = open("sample-metric-data-" + form + ".bin");
    const PuffinFooter footer = read_puffin_footer(*file);
    EXPECT_EQ(footer.properties.at("created-by"), "Test 1234");
    ASSERT_EQ(footer.blobs.size(), 2);
    EXPECT_EQ(footer.blobs[1].fields, std::vector{2});
    EXPECT_EQ(read_puffin_blob(*file, footer.blobs[0]), "abcdefghi");
    EXPECT_EQ(read_puffin_blob(*file, footer.blobs[1]).size(), 83);
  }
}

TEST(Puffin, ItsFooterFindsAVectorWhoseEntryHasNoOffset) {
  const std::string body = "\xD1\xD3\x39\x64" + std::string(8, '\0');
  std::string bytes = "PFA1";
  append_little_endian(bytes, std::byteswap(uint32_t{12}));
  bytes += body;
  append_little_endian(bytes, std::byteswap(crc32(body)));
  const std::string payload = R"({"blobs": [{"type": "deletion-vector-v1", "fields": [],
      "snapshot-id": -1, "sequence-number": -1, "offset": 4, "length": 20,
      "properties": {"referenced-data-file": "a"}}]})";
  bytes += "PFA1" + payload;
  append_little_endian(bytes, uint64_t{payload.size()});
  bytes += "PFA1";

  const test::TempFolder folder;
  const auto io = local_file_io();
  DataFile vector{.path = folder / "v.puffin", .referenced_data_file = "a"};
  for (size_t size = 0; size < bytes.size(); ++size) {
    test::overwrite_file(vector.path, bytes.substr(0, size));
    EXPECT_FAILS(read_deletion_vector(*io, vector), Corrupt, vector.path) << size;
  }
  test::overwrite_file(vector.path, bytes);
  EXPECT_EQ(read_deletion_vector(*io, vector).size(), 0);
  vector.referenced_data_file = "b";
  EXPECT_FAILS(read_deletion_vector(*io, vector), Corrupt, "no vector for 'b'");
}

}  // namespace
}  // namespace serac
