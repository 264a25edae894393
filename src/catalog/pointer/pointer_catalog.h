#pragma once

#include "catalog/pointer/pointer_store.h"

namespace serac {

/// A catalog whose writers write metadata files themselves, and then move a pointer in a store.
class PointerCatalog : public CatalogBackend {
 public:
  /// The warehouse may be empty, if every namespace or table is given a location.
  PointerCatalog(std::shared_ptr<PointerStore> store, std::string_view warehouse, Context context);

  const std::shared_ptr<PointerStore>& store() const { return store_; }
  const std::string& warehouse() const { return warehouse_; }
  const Context& context() const override { return context_; }

  void create_namespace(const Namespace& space, const Properties& properties) override {
    store_->create_namespace(space, properties);
  }
  std::optional<Properties> find_namespace(const Namespace& space) override {
    return store_->find_namespace(space);
  }
  void update_namespace(const Namespace& space, const Properties& set,
                        std::span<const std::string> unset) override {
    store_->update_namespace(space, set, unset);
  }
  std::vector<Namespace> list_namespaces(const Namespace& parent) override {
    return store_->list_namespaces(parent);
  }
  void drop_namespace(const Namespace& space) override { store_->drop_namespace(space); }
  /// Where its new tables go.
  std::string namespace_folder(const Namespace& space);

  std::vector<TableId> list_tables(const Namespace& space) override {
    return store_->list(space, EntryKind::Table);
  }
  std::optional<TableState> find_table(const TableId& id) override {
    return table_at(id, store_->find(id));
  }
  std::optional<TableState> table_at(const TableId& id, const std::optional<CatalogEntry>& entry);
  FindTable freeze() override;
  std::string default_location(const TableId& id) override;
  TablePlacement place_table(const TableId& id, const TableMetadata& draft) override;
  TableState register_table(const TableId& id, const std::string& metadata_location) override {
    return point_table_at(id, "", metadata_location);
  }
  /// `previous` is as in PointerMove. The file is read, unless `metadata` tells what is in it.
  TableState point_table_at(const TableId& id, const std::string& previous,
                            const std::string& metadata_location, MetadataPtr metadata = nullptr);
  void rename_table(const TableId& id, const TableId& new_id) override {
    store_->rename(id, EntryKind::Table, new_id);
  }
  void drop_table(const TableId& id) override { store_->drop(id, EntryKind::Table); }
  void drop_table_at(const TableId& id, const std::string& metadata_location) override {
    store_->drop_unmoved({id, metadata_location, metadata_location});
  }
  void check_owns_files(const TableState& table) override;
  std::vector<TableState> commit(std::span<const TableCommit> commits) override;
  std::shared_ptr<void> take_turn(const TableId& id, const std::stop_token& stop) override {
    return store_->take_turn(id, stop);
  }

  std::vector<TableId> list_views(const Namespace& space) override {
    return store_->list(space, EntryKind::View);
  }
  std::optional<ViewState> find_view(const TableId& id) override;
  void commit_view(const ViewState& base, const ViewMetadata& next) override {
    publish_view(base, next);
  }
  ViewState publish_view(const ViewState& base, const ViewMetadata& next);
  void rename_view(const TableId& id, const TableId& new_id) override {
    store_->rename(id, EntryKind::View, new_id);
  }
  void drop_view(const TableId& id) override { store_->drop(id, EntryKind::View); }

  Metastore* metastore() override { return store_->metastore(); }

 protected:
  /// For the files of one table.
  virtual Context context_of(const MetadataPtr& /*table*/) const { return context_; }

 private:
  std::vector<TableState> commit_together(std::span<const TableCommit> commits);
  TableState write_next(const TableCommit& commit, const std::optional<TableState>& base,
                        std::vector<PointerMove>& moves);
  void publish(EntryKind kind, const std::vector<PointerMove>& moves,
               const std::function<void()>& write_files);
  bool turns_out_made(const PointerMove& move);
  TableState remember(const TableId& id, const std::string& location, MetadataPtr metadata) const;

  const std::shared_ptr<PointerStore> store_;
  const std::string warehouse_;
  const Context context_;
};

}  // namespace serac
