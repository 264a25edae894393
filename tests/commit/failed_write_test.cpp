#include <utility>

#include "commit/table_transaction.h"
#include "support/errors.h"
#include "support/metadata_fixtures.h"
#include "support/tables.h"

namespace serac {
namespace {

/// Fails once to create a file whose name holds `part`.
class FailingOnce final : public FileIO {
 public:
  explicit FailingOnce(std::string part) : part_(std::move(part)) {}

  std::unique_ptr<OutputFile> create(std::string_view location) override {
    if (location.contains(part_) && !std::exchange(has_failed_, true)) {
      throw Error(ErrorKind::Io, "the disk is full");
    }
    return io_->create(location);
  }
  std::shared_ptr<InputFile> open(std::string_view location) override {
    return io_->open(location);
  }
  void remove(std::string_view location) override { io_->remove(location); }
  std::vector<std::string> list(std::string_view folder) override { return io_->list(folder); }
  void sync(std::span<const std::string> locations, std::string_view durable_folder) override {
    io_->sync(locations, durable_folder);
  }

 private:
  const std::shared_ptr<FileIO> io_ = local_file_io();
  const std::string part_;
  bool has_failed_ = false;
};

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
