#include "maintain/job.h"

#include "base/error.h"
#include "commit/commit_loop.h"
#include "commit/table_transaction.h"
#include "storage/clean_up.h"

namespace serac {

void Job::refresh() {
  TableState current = catalog->load_table(table.id);
  if (!table.metadata->uuid.empty() && current.metadata->uuid != table.metadata->uuid) {
    fail(ErrorKind::NotFound, "{} was dropped, and another table has its name", name());
  }
  table = std::move(current);
}

void Job::commit(std::unique_ptr<Change> change) {
  try {
    refresh();
  } catch (...) {
    clean_up(*table.context.io, change->new_files());
    throw;
  }
  TableTransaction transaction(catalog, table);
  transaction.add(std::move(change));
  table = transaction.commit(stop);
}

void Job::retry_conflicts(const std::function<void()>& attempt) {
  for (Attempts attempts(table);; attempts.back_off(stop)) {
    refresh();
    const std::string seen = table.metadata_location;
    try {
      return attempt();
    } catch (const OutOfAttempts&) {
      throw;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::NotFound) refresh();
      const bool was_overtaken =
          error.kind() == ErrorKind::NotFound && table.metadata_location != seen;
      if (error.kind() != ErrorKind::Conflict && !was_overtaken) throw;
      attempts.count_failure(error);
    }
  }
}

ScanSource Job::source(std::string_view branch) const {
  return {.table = table,
          .version = version_to_change(*table.metadata, {.branch = std::string(branch)}),
          .stop = stop};
}

}  // namespace serac
