#include "manifest/deletion_vector.h"

#include <gmock/gmock.h>

#include <limits>

#include "support/deletion_vectors.h"
#include "support/errors.h"
#include "support/folders.h"

namespace serac::test {
namespace {

using testing::ElementsAre;

std::vector<int64_t> listed(const PositionSet& set, int64_t begin = 0,
                            int64_t end = std::numeric_limits<int64_t>::max()) {
  std::vector<int64_t> all;
  set.for_each(begin, end, [&](auto piece) { all.insert(all.end(), piece.begin(), piece.end()); });
  return all;
}

TEST(DeletionVector, ReadsWhatJavaWrote) {
  const auto corpus = corpus_folder();
  if (!corpus) GTEST_SKIP();
  const auto bytes = [&](const std::string& name) {
    return read_file(*corpus / "java/deletes" / (name + ".bin"));
  };
  const auto vector = [&](const std::string& name) {
    return decode_deletion_vector(bytes(name + "-position-index"));
  };
  EXPECT_EQ(vector("empty").size(), 0);
  EXPECT_THAT(listed(vector("small-alternating-values")), ElementsAre(1, 3, 5, 7, 9));
  EXPECT_THAT(listed(vector("small-and-large-values")),
              ElementsAre(100, 101, 2147483747, 2147483748));
  const PositionSet mixed = vector("all-container-types");
  EXPECT_EQ(std::ssize(listed(mixed)), mixed.size());
  EXPECT_THAT(listed(mixed, 0, 1 << 16), ElementsAre(5, 7));
  EXPECT_EQ(PositionSet::deserialize(bytes("64mapempty")).size(), 0);
  EXPECT_THAT(listed(PositionSet::deserialize(bytes("64map32bitvals"))),
              ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
  EXPECT_EQ(PositionSet::deserialize(bytes("64mapspreadvals")).size(), 100);
  EXPECT_FAILS(PositionSet::deserialize(bytes("64maphighvals")), Corrupt, "malformed");
}

TEST(DeletionVector, ListsARange) {
  PositionSet set;
  set.add(std::vector<int64_t>{9, 1, 5, int64_t{1} << 40});
  EXPECT_THAT(listed(set, 1, 9), ElementsAre(1, 5));
  EXPECT_THAT(listed(set, 6), ElementsAre(9, int64_t{1} << 40));
  EXPECT_THAT(listed(set, 10, 20), ElementsAre());
}

TEST(DeletionVector, AnyDamageIsAnErrorThatNamesTheFile) {
  const TempFolder folder;
  DataFile vector = write_deletion_vector(folder / "v.puffin", "data.parquet", {1, 2, 70'000});
  const auto read = [&] { return read_deletion_vector(*local_file_io(), vector); };
  EXPECT_THAT(listed(read()), ElementsAre(1, 2, 70'000));
  const std::string bytes = read_file(vector.path);
  for (int64_t at = *vector.content_offset; at < *vector.content_offset + *vector.content_size;
       ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 4;
    overwrite_file(vector.path, damaged);
    EXPECT_FAILS(read(), Corrupt, vector.path);
    overwrite_file(vector.path, bytes.substr(0, at));
    EXPECT_FAILS(read(), Corrupt, vector.path);
  }
  overwrite_file(vector.path, bytes);
  vector.record_count = 2;
  EXPECT_FAILS(read(), Corrupt, "it deletes 3 rows, but its manifest says 2");
}

}  // namespace
}  // namespace serac::test
