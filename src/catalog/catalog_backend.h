#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "catalog/table_state.h"
#include "spec/table_update.h"

namespace serac {

class Metastore;
struct ViewMetadata;

/// With no updates, only the requirements are checked.
struct TableCommit {
  TableId id;
  std::vector<TableRequirement> requirements;
  std::vector<TableUpdate> updates;
  /// If given, the table must still be at this metadata file. The requirements alone let updates
  /// land on a version that they were not checked against, where new ids may mean something else.
  std::string base_location{};
  /// What is at `base_location`, for a catalog that cannot be told of that.
  MetadataPtr base{};
};

struct ViewState {
  TableId id;
  /// Empty for a view that does not exist yet.
  std::string metadata_location{};
  std::shared_ptr<const ViewMetadata> metadata{};
};

/// What a catalog decides of a table that is about to be created.
struct TablePlacement {
  std::string location;
  Context context;
  /// Empty if it leaves that to the writer.
  std::string uuid{};
  /// Those that it adds or overrides.
  Properties properties{};
};

using FindTable = std::function<std::optional<TableState>(const TableId&)>;

/// One kind of catalog. Thread-safe. Names are case-sensitive, and tables and views share them.
class CatalogBackend {
 public:
  virtual ~CatalogBackend() = default;

  virtual const Context& context() const = 0;

  virtual void create_namespace(const Namespace& space, const Properties& properties) = 0;
  /// Its properties, if it exists.
  virtual std::optional<Properties> find_namespace(const Namespace& space) = 0;
  virtual void update_namespace(const Namespace& space, const Properties& set,
                                std::span<const std::string> unset) = 0;
  /// Those directly under `parent`, sorted.
  virtual std::vector<Namespace> list_namespaces(const Namespace& parent) = 0;
  /// Refuses one that holds anything.
  virtual void drop_namespace(const Namespace& space) = 0;

  /// Sorted.
  virtual std::vector<TableId> list_tables(const Namespace& space) = 0;
  virtual std::optional<TableState> find_table(const TableId& id) = 0;
  /// Finds tables as they all are at this moment or, where the catalog cannot tell that, each as it
  /// is when asked for. The catalog must outlive the result.
  virtual FindTable freeze();
  /// Empty if that is only decided when the table or view is created.
  virtual std::string default_location(const TableId& id) = 0;
  /// Throws if the namespace is missing or a view has the name. The draft's location may be empty.
  virtual TablePlacement place_table(const TableId& id, const TableMetadata& draft);
  virtual TableState register_table(const TableId& id, const std::string& metadata_location) = 0;
  virtual void rename_table(const TableId& id, const TableId& new_id) = 0;
  /// Forgets the table, and leaves its files.
  virtual void drop_table(const TableId& id) = 0;
  /// The same, but it throws ErrorKind::Conflict unless the table is still at that metadata file.
  /// Only a SQL catalog does both in one step.
  virtual void drop_table_at(const TableId& id, const std::string& metadata_location);

  /// Throws if the table's files seem to be another catalog's, and so must not be deleted.
  virtual void check_owns_files(const TableState& /*table*/) {}

  /// Checks the requirements and applies the updates, of all the tables atomically, and durably.
  /// The files that the updates refer to must be durable already. ErrorKind::CommitUnknown means
  /// that it may have landed; any other error, that it has not.
  virtual std::vector<TableState> commit(std::span<const TableCommit> commits) = 0;

  /// Waits for this table's other writers on this machine, who then wait while the result is held.
  /// It only saves retries: commit() is safe without it.
  virtual std::shared_ptr<void> take_turn(const TableId& id, const std::stop_token& stop) = 0;

  /// Sorted.
  virtual std::vector<TableId> list_views(const Namespace& space) = 0;
  virtual std::optional<ViewState> find_view(const TableId& id) = 0;
  /// Throws ErrorKind::Conflict unless the view is still at `base`.
  virtual void commit_view(const ViewState& base, const ViewMetadata& next) = 0;
  virtual void rename_view(const TableId& id, const TableId& new_id) = 0;
  virtual void drop_view(const TableId& id) = 0;

  /// Null unless it also holds Hive's tables.
  virtual Metastore* metastore() { return nullptr; }
  /// Whether a namespace can start with this name to mean another catalog.
  virtual bool names_catalog(std::string_view /*name*/) const { return false; }
  /// The catalog that holds a namespace, which it changes to what that catalog calls it.
  virtual CatalogBackend& owner_of(Namespace& /*space*/) { return *this; }
  /// As a user would write it, without the name of the catalog that is the default.
  virtual Namespace shortest_name(Namespace space) { return space; }

  /// As find_table(), but throws ErrorKind::NotFound.
  TableState load_table(const TableId& id);
};

[[noreturn]] void fail_no_namespace(const Namespace& space);
/// Throws unless a table, view or namespace can have this name.
void check_catalog_name(std::string_view name);

/// For a catalog that cannot commit tables together, as `limit` says. It checks those without
/// updates, and then commits the other.
std::vector<TableState> commit_one_by_one(
    CatalogBackend& catalog, std::span<const TableCommit> commits, std::string_view limit,
    const std::function<TableState(const TableCommit&)>& commit);

}  // namespace serac
