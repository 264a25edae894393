#include "table/new_rows.h"

#include <arrow/record_batch.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <arrow/type.h>
#include "base/cancellation.h"
#include "base/error.h"
#include "commit/conflicts.h"
#include "datafile/arrow_stream.h"
#include "storage/clean_up.h"
#include "table/internals.h"
#include "write/table_writer.h"

namespace serac {
namespace {

using Paths = std::vector<std::string>;

/// Checks that files still suit the table, and lets a transaction be handed them later, once it is
/// clear that no other attempt needs them.
class LaterFiles final : public Change {
 public:
  LaterFiles(const SnapshotEdit& edit, MetadataPtr written_for, std::shared_ptr<const Paths> paths)
      : append_{edit.target, edit.adopted},
        written_for_(std::move(written_for)),
        paths_(std::move(paths)) {}

  std::vector<TableUpdate> build(const TableState& table) override {
    check_for_conflicts(append_, *written_for_, table);
    return {};
  }
  Paths new_files() const override { return *paths_; }

 private:
  SnapshotEdit append_;
  MetadataPtr written_for_;
  std::shared_ptr<const Paths> paths_;
};

}  // namespace

std::vector<DataFile> write_rows(const TableState& table, Rows rows, const std::stop_token& stop) {
  const auto reader = import_rows(std::move(rows));
  if (reader->schema()->num_fields() == 0) fail(ErrorKind::Invalid, "the rows have no columns");
  TableWriter writer(table, stop);
  while (const auto batch = next_batch(*reader)) {
    throw_if_stopped(stop);
    writer.write(batch);
  }
  return writer.finish();
}

void change_with_rows(Table& table, Rows rows, const WriteOptions& options,
                      const ChangeWithRows& change) {
  SnapshotEdit edit{.target = target_of(options)};
  std::optional<TableState> written_for;
  Paths paths;
  const auto handed_over = std::make_shared<Paths>();
  const auto attempt = [&](TableTransaction& transaction) {
    if (!written_for) {
      written_for = transaction.table();
      version_to_change(*written_for->metadata, edit.target);
      edit.adopted = write_rows(*written_for, std::move(rows), options.stop);
      for (const DataFile& file : edit.adopted) paths.push_back(file.path);
      written_for->context.io->sync(paths, written_for->metadata_location.empty()
                                               ? std::string()
                                               : written_for->metadata->location);
    }
    if (!paths.empty()) {
      transaction.add(std::make_unique<LaterFiles>(edit, written_for->metadata, handed_over));
    }
    change(transaction, edit);
  };
  const auto remove_files = [&] {
    if (written_for) clean_up(*written_for->context.io, paths);
  };
  try {
    Internals::change(table, attempt, options.stop);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::CommitUnknown) remove_files();
    throw;
  }
  // A Transaction that is still open removes them if it rolls back.
  *handed_over = std::move(paths);
}

}  // namespace serac
