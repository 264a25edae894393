#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "catalog/catalog_backend.h"
#include "commit/change.h"
#include "commit/encryption_changes.h"

namespace serac {

/// One table's changes, and the version that they are built on. Destruction removes their files,
/// unless they may have been committed.
class PendingChanges {
 public:
  PendingChanges(std::shared_ptr<CatalogBackend> catalog, TableState table);
  PendingChanges(const PendingChanges&) = delete;
  ~PendingChanges();

  CatalogBackend& catalog() const { return *catalog_; }
  /// Its metadata is null while the table does not exist.
  const TableState& base() const { return base_; }
  /// The base with all the changes, which it builds if need be.
  const TableState& staged();
  /// The same, but only as far as the changes were built.
  const TableState& last_staged() const { return staged_; }

  /// For a table that is yet to be created.
  void use_context(const Context& context);

  size_t size() const { return changes_.size(); }
  bool only_checks() const;
  void push(std::unique_ptr<Change> change) { changes_.push_back(std::move(change)); }
  /// Keeps the first `count` changes, which must all be built.
  void cut_to(size_t count);

  /// Moves the base to the catalog's version. Returns whether that holds the changes already.
  bool refresh();
  void sync_new_files();
  /// Builds the changes.
  TableCommit request();

  void set_may_have_committed(bool may) { may_have_committed_ = may; }
  /// Notes that the changes are in this version.
  void settle(TableState committed);

 private:
  /// What the changes up to and including one of them make.
  struct Step {
    MetadataPtr metadata;
    std::vector<TableUpdate> updates;
  };

  void remove_files_from(size_t first) const;

  std::shared_ptr<CatalogBackend> catalog_;
  TableState base_;
  std::vector<std::unique_ptr<Change>> changes_;
  /// One for each change that is built on this base.
  std::vector<Step> steps_;
  TableState staged_;
  EncryptionChanges encryption_;
  std::set<std::string> synced_;
  bool may_have_committed_ = false;
};

}  // namespace serac
