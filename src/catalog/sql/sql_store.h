#pragma once

#include <mutex>

#include "catalog/pointer/pointer_store.h"
#include "catalog/sql/database.h"

namespace serac {

/// The rows of Java's JdbcCatalog that have one catalog name.
class SqlStore final : public PointerStore {
 public:
  /// While one lives, the first change that its thread makes to any SqlStore commits together with
  /// `action`, or not at all.
  class Rider {
   public:
    explicit Rider(Database::Action action);
    Rider(const Rider&) = delete;
    ~Rider();

    bool has_committed() const { return has_committed_; }

   private:
    friend class SqlStore;
    Database::Action action_;
    bool has_committed_ = false;
  };

  SqlStore(std::unique_ptr<Database> database, std::string catalog_name)
      : database_(std::move(database)), name_(std::move(catalog_name)) {}

  Database& database() const { return *database_; }

  void create_namespace(const Namespace& space, const Properties& properties) override;
  std::optional<Properties> find_namespace(const Namespace& space) override;
  void update_namespace(const Namespace& space, const Properties& set,
                        std::span<const std::string> unset) override;
  std::vector<Namespace> list_namespaces(const Namespace& parent) override;
  void drop_namespace(const Namespace& space) override;
  std::string folder_in(const std::string& warehouse, const Namespace& space) const override;

  std::optional<CatalogEntry> find(const TableId& id) override;
  std::vector<TableId> list(const Namespace& space, EntryKind kind) override;
  std::shared_ptr<const CatalogEntries> all_entries() override;
  void rename(const TableId& id, EntryKind kind, const TableId& new_id) override;
  void drop(const TableId& id, EntryKind kind) override;
  void drop_unmoved(const PointerMove& move) override;
  void move(EntryKind kind, std::span<const PointerMove> moves) override;

  std::shared_ptr<void> take_turn(const TableId& id, const std::stop_token& stop) override;
  void check_owns_files(const TableState& table) override;

 private:
  class Rows;
  void read(const std::function<void(Rows&)>& action);
  void write(const std::function<void(Rows&)>& action);

  const std::unique_ptr<Database> database_;
  const std::string name_;
  std::mutex entries_mutex_;
  /// With the database's version when they were read.
  std::shared_ptr<const CatalogEntries> entries_;
  std::string entries_version_;
};

}  // namespace serac
