#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "catalog/table_state.h"
#include "spec/table_update.h"

namespace serac {

/// One step of a transaction. It can be built again on a newer version of the table.
class Change {
 public:
  virtual ~Change() = default;

  /// The updates that make the change on `table`, whose metadata is null if it does not exist.
  /// Throws if the change no longer makes sense there. Removes what only earlier calls needed.
  virtual std::vector<TableUpdate> build(const TableState& table) = 0;

  /// Whether it never makes updates, and is only there to fail on some versions.
  virtual bool only_checks() const { return false; }

  /// The files that it brings to the table, as last built.
  virtual std::vector<std::string> new_files() const { return {}; }

  /// Whether that version shows that the change was committed.
  virtual bool is_in(const TableMetadata& /*metadata*/) const { return false; }
};

using BuildUpdates = std::function<std::vector<TableUpdate>(const TableState&)>;

/// A change that writes no files. One that creates a table gives its UUID, by which it is known.
std::unique_ptr<Change> metadata_change(BuildUpdates build, std::string created_uuid = "");

}  // namespace serac
