#include "base/error.h"
#include "changelog/changelog.h"
#include "datafile/arrow_stream.h"
#include "table/internals.h"

namespace serac {
namespace {

TableVersion last_version(const TableMetadata& metadata, const ChangeOptions& options) {
  if (options.until && !options.ref.empty()) {
    fail(ErrorKind::Invalid, "a changelog takes only one of until and ref");
  }
  if (options.until) return version_by_id(metadata, *options.until);
  return options.ref.empty() ? current_version(metadata) : version_by_ref(metadata, options.ref);
}

}  // namespace

Rows Table::changes(const ChangeOptions& options) const {
  const TableState table = Internals::state(*this);
  const ChangeRequest request{.after = options.after,
                              .last = last_version(*table.metadata, options),
                              .pair_updates = options.pair_updates,
                              .key = options.key,
                              .net = options.net};
  return export_rows(
      read_changelog(plan_changelog(table, request), request.last.schema->fields, options.stop));
}

}  // namespace serac
