#include <utility>

#include "commit/table_transaction.h"
#include "support/errors.h"
#include "support/forwarding_io.h"
#include "support/metadata_fixtures.h"
#include "support/tables.h"

namespace serac {
namespace {

/// Fails once to create a file whose name holds `part`.
class FailingOnce final : public test::ForwardingIO {
 public:
  explicit FailingOnce(std::string part) : part_(std::move(part)) {}

  std::unique_ptr<OutputFile> create(std::string_view location) override {
    if (location.contains(part_) && !std::exchange(has_failed_, true)) {
      throw Error(ErrorKind::Io, "the disk is full");
    }
    return ForwardingIO::create(location);
  }

 private:
  const std::string part_;
  bool has_failed_ = false;
};

/// Can never make a file durable whose name holds `part`, as after an upload that failed.
class LosingFiles final : public test::ForwardingIO {
 public:
  explicit LosingFiles(std::string part) : part_(std::move(part)) {}

  void sync(std::span<const std::string> files, std::string_view durable_folder) override {
    for (const std::string& file : files) {
      if (file.contains(part_)) throw Error(ErrorKind::Io, "the upload failed");
    }
    ForwardingIO::sync(files, durable_folder);
  }

 private:
  const std::string part_;
};

TEST(FailedWrite, AFileThatWasNotStoredFailsEveryCommit) {
  test::Warehouse warehouse;
  TableState table = warehouse.create("t", "id long");
  table.context.io = std::make_shared<LosingFiles>("-m0.avro");
  TableTransaction transaction(warehouse.catalog, table);
  transaction.append({test::placeholder_file(table, "a", 10, {})});
  EXPECT_FAILS(transaction.commit(), Io, "the upload failed");
  EXPECT_FAILS(transaction.commit(), Io, "the upload failed");
  EXPECT_EQ(warehouse.catalog->find_table(table.id)->metadata_location, table.metadata_location);
}

TEST(FailedWrite, DoesNotSpoilTheCommit) {
  for (const char* part : {"-m0.avro", "/snap-"}) {
    test::Warehouse warehouse;
    TableState table = warehouse.create("t", "id long");
    table.context.io = std::make_shared<FailingOnce>(part);
    TableTransaction transaction(warehouse.catalog, table);
    transaction.append({test::placeholder_file(table, "a", 10, {})});
    EXPECT_FAILS(transaction.table(), Io, "the disk is full");
    EXPECT_EQ(test::live_entries(transaction.commit()).size(), 1) << part;
  }
}

}  // namespace
}  // namespace serac
