#include "storage/file_io.h"
#include "support/errors.h"
#include "support/folders.h"

namespace serac {
namespace {

TEST(LocalFileIO, OpensAPathAsWrittenInEverySpelling) {
  const test::TempFolder folder;
  const auto io = local_file_io();
  const std::string path = folder / "p=a%2Fb/c d+#?.bin";
  io->write_file("file://" + path, "hello");
  EXPECT_EQ(test::read_file(path), "hello");
  for (const char* prefix : {"", "file:", "file://", "file://localhost"}) {
    EXPECT_EQ(io->open(prefix + path)->read(1, 3), "ell") << prefix;
  }
  EXPECT_FAILS(io->open(path)->read(3, 3), Corrupt, "outside a file of 5 bytes");
  EXPECT_FAILS(io->open("s3://bucket/key"), Unsupported, "s3://");
}

TEST(LocalFileIO, RemovesManyAndNamesOneThatItCannot) {
  const test::TempFolder folder;
  const auto io = local_file_io();
  std::vector<std::string> paths{folder / "missing"};
  for (int i = 0; i < 200; ++i) io->write_file(paths.emplace_back(folder / std::to_string(i)), "x");
  io->write_file(folder / "kept/file", "x");
  io->remove_many(paths);
  EXPECT_THAT(io->list(folder.path()), testing::ElementsAre("kept"));
  paths[100] = folder / "kept";
  EXPECT_FAILS(io->remove_many(paths), Io, folder / "kept");
}

TEST(LocalFileIO, NeverOverwritesAndRemovesUnfinishedFiles) {
  const test::TempFolder folder;
  const auto io = local_file_io();
  io->write_file(folder / "a", "first");
  EXPECT_FAILS(io->write_file(folder / "a", "second"), Io, folder / "a");
  EXPECT_EQ(test::read_file(folder / "a"), "first");
  io->create(folder / "b")->write("half");
  EXPECT_THAT(io->list(folder.path()), testing::ElementsAre("a"));
  EXPECT_FAILS(io->open(folder / "b"), NotFound, folder / "b");
}

}  // namespace
}  // namespace serac
