#pragma once

#include <memory>

#include "catalog/catalog_backend.h"

namespace serac::test {

/// Passes every call on, for tests to override a few.
class ForwardingCatalog : public CatalogBackend {
 public:
  explicit ForwardingCatalog(std::shared_ptr<CatalogBackend> inner) : inner_(std::move(inner)) {}

  const Context& context() const override { return inner_->context(); }
  void create_namespace(const Namespace& space, const Properties& properties) override {
    inner_->create_namespace(space, properties);
  }
  std::optional<Properties> find_namespace(const Namespace& space) override {
    return inner_->find_namespace(space);
  }
  void update_namespace(const Namespace& space, const Properties& set,
                        std::span<const std::string> unset) override {
    inner_->update_namespace(space, set, unset);
  }
  std::vector<Namespace> list_namespaces(const Namespace& parent) override {
    return inner_->list_namespaces(parent);
  }
  void drop_namespace(const Namespace& space) override { inner_->drop_namespace(space); }

  std::vector<TableId> list_tables(const Namespace& space) override {
    return inner_->list_tables(space);
  }
  std::optional<TableState> find_table(const TableId& id) override {
    return inner_->find_table(id);
  }
  FindTable freeze() override { return inner_->freeze(); }
  std::string default_location(const TableId& id) override { return inner_->default_location(id); }
  TableState register_table(const TableId& id, const std::string& metadata_location) override {
    return inner_->register_table(id, metadata_location);
  }
  void rename_table(const TableId& id, const TableId& new_id) override {
    inner_->rename_table(id, new_id);
  }
  void drop_table(const TableId& id) override { inner_->drop_table(id); }
  std::vector<TableState> commit(std::span<const TableCommit> commits) override {
    return inner_->commit(commits);
  }
  std::shared_ptr<void> take_turn(const TableId& id, const std::stop_token& stop) override {
    return inner_->take_turn(id, stop);
  }

  std::vector<TableId> list_views(const Namespace& space) override {
    return inner_->list_views(space);
  }
  std::optional<ViewState> find_view(const TableId& id) override { return inner_->find_view(id); }
  void commit_view(const ViewState& base, const ViewMetadata& next) override {
    inner_->commit_view(base, next);
  }
  void rename_view(const TableId& id, const TableId& new_id) override {
    inner_->rename_view(id, new_id);
  }
  void drop_view(const TableId& id) override { inner_->drop_view(id); }

 private:
  std::shared_ptr<CatalogBackend> inner_;
};

}  // namespace serac::test
