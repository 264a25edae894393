#include "catalog/config/catalog_set.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/text.h"

namespace serac {
namespace {

class CatalogSet final : public CatalogBackend {
 public:
  CatalogSet(std::string main_name, std::shared_ptr<CatalogBackend> main, CatalogOpeners others)
      : main_name_(std::move(main_name)), main_(std::move(main)), openers_(std::move(others)) {}

  const Context& context() const override { return main_->context(); }

  bool names_catalog(std::string_view name) const override {
    return !name.empty() && (to_lower(name) == main_name_ || openers_.contains(to_lower(name)));
  }

  CatalogBackend& owner_of(Namespace& space) override {
    if (!has_catalog(space)) return *main_;
    CatalogBackend& owner = named(space[0]);
    space.erase(space.begin());
    return owner;
  }

  Namespace shortest_name(Namespace space) override {
    if (!has_catalog(space)) return space;
    space[0] = to_lower(space[0]);
    const Namespace rest(space.begin() + 1, space.end());
    return space[0] == main_name_ && !has_catalog(rest) ? rest : space;
  }

  void create_namespace(const Namespace& space, const Properties& properties) override {
    const Route to = route({space, ""});
    to.catalog.create_namespace(to.id.space, properties);
  }
  std::optional<Properties> find_namespace(const Namespace& space) override {
    const Route to = route({space, ""});
    return to.catalog.find_namespace(to.id.space);
  }
  void update_namespace(const Namespace& space, const Properties& set,
                        std::span<const std::string> unset) override {
    const Route to = route({space, ""});
    to.catalog.update_namespace(to.id.space, set, unset);
  }
  std::vector<Namespace> list_namespaces(const Namespace& parent) override {
    const bool is_catalog =
        parent.size() == 1 && names_catalog(parent[0]) && !main_->find_namespace(parent);
    const Route to = is_catalog ? Route{named(parent[0]), TableId()} : route({parent, ""});
    std::vector<Namespace> children = to.catalog.list_namespaces(to.id.space);
    for (Namespace& child : children) {
      if (to.id.space.size() < parent.size()) {
        child.insert(child.begin(), parent[0]);
      } else if (has_catalog(child) && !main_name_.empty()) {
        // It has to be told from the catalog that its first level names.
        child.insert(child.begin(), main_name_);
      }
    }
    if (main_name_.empty() && !is_catalog && !has_catalog(parent)) {
      std::erase_if(children, [&](const Namespace& child) { return has_catalog(child); });
    }
    return children;
  }
  void drop_namespace(const Namespace& space) override {
    const Route to = route({space, ""});
    to.catalog.drop_namespace(to.id.space);
  }

  std::vector<TableId> list_tables(const Namespace& space) override {
    const Route to = route({space, ""});
    return all_in(space, to.catalog.list_tables(to.id.space));
  }
  std::optional<TableState> find_table(const TableId& id) override {
    const Route to = route(id);
    return called(id, to.catalog.find_table(to.id));
  }
  FindTable freeze() override {
    const auto frozen = std::make_shared<std::map<CatalogBackend*, FindTable>>();
    frozen->emplace(main_.get(), main_->freeze());
    return [this, frozen](const TableId& id) {
      const Route to = route(id);
      FindTable& find = (*frozen)[&to.catalog];
      if (!find) find = to.catalog.freeze();
      return called(id, find(to.id));
    };
  }
  std::string default_location(const TableId& id) override {
    const Route to = route(id);
    return to.catalog.default_location(to.id);
  }
  TablePlacement place_table(const TableId& id, const TableMetadata& draft) override {
    const Route to = route(id);
    return to.catalog.place_table(to.id, draft);
  }
  TableState register_table(const TableId& id, const std::string& metadata_location) override {
    const Route to = route(id);
    TableState table = to.catalog.register_table(to.id, metadata_location);
    table.id = id;
    return table;
  }
  void rename_table(const TableId& id, const TableId& new_id) override {
    const Route to = route(id);
    to.catalog.rename_table(to.id, id_in(to.catalog, new_id));
  }
  void drop_table(const TableId& id) override {
    const Route to = route(id);
    to.catalog.drop_table(to.id);
  }
  void drop_table_at(const TableId& id, const std::string& metadata_location) override {
    const Route to = route(id);
    to.catalog.drop_table_at(to.id, metadata_location);
  }
  void check_owns_files(const TableState& table) override {
    const Route to = route(table.id);
    to.catalog.check_owns_files({to.id, table.metadata_location, table.metadata, table.context});
  }

  std::vector<TableState> commit(std::span<const TableCommit> commits) override {
    const auto changes = [](const TableCommit& one) { return !one.updates.empty(); };
    const auto first = std::ranges::find_if(commits, changes);
    CatalogBackend& changed = route((first == commits.end() ? commits[0] : *first).id).catalog;
    std::vector<TableState> tables(commits.size());
    std::vector<TableCommit> own;
    for (size_t i = 0; i < commits.size(); ++i) {
      const Route to = route(commits[i].id);
      if (&to.catalog == &changed) {
        own.emplace_back(commits[i]).id = to.id;
      } else if (changes(commits[i])) {
        fail(ErrorKind::Unsupported,
             "{} and {} are in different catalogs, which cannot commit together",
             first->id.to_string(), commits[i].id.to_string());
      } else {
        tables[i] = load_table(commits[i].id);
        check_requirements(tables[i].metadata.get(), commits[i].requirements);
      }
    }
    std::vector<TableState> committed = changed.commit(own);
    for (size_t i = 0, next = 0; i < commits.size(); ++i) {
      if (!tables[i].metadata) tables[i] = std::move(committed[next++]);
      tables[i].id = commits[i].id;
    }
    return tables;
  }

  std::shared_ptr<void> take_turn(const TableId& id, const std::stop_token& stop) override {
    const Route to = route(id);
    return to.catalog.take_turn(to.id, stop);
  }

  std::vector<TableId> list_views(const Namespace& space) override {
    const Route to = route({space, ""});
    return all_in(space, to.catalog.list_views(to.id.space));
  }
  std::optional<ViewState> find_view(const TableId& id) override {
    const Route to = route(id);
    return called(id, to.catalog.find_view(to.id));
  }
  void commit_view(const ViewState& base, const ViewMetadata& next) override {
    const Route to = route(base.id);
    to.catalog.commit_view({to.id, base.metadata_location, base.metadata}, next);
  }
  void rename_view(const TableId& id, const TableId& new_id) override {
    const Route to = route(id);
    to.catalog.rename_view(to.id, id_in(to.catalog, new_id));
  }
  void drop_view(const TableId& id) override {
    const Route to = route(id);
    to.catalog.drop_view(to.id);
  }

 private:
  struct Route {
    CatalogBackend& catalog;
    /// As that catalog has it.
    TableId id;
  };

  static std::vector<TableId> all_in(const Namespace& space, std::vector<TableId> ids) {
    for (TableId& id : ids) id.space = space;
    return ids;
  }

  template <typename State>
  static std::optional<State> called(const TableId& id, std::optional<State> state) {
    if (state) state->id = id;
    return state;
  }

  bool has_catalog(const Namespace& space) const {
    return space.size() > 1 && names_catalog(space[0]);
  }

  Route route(TableId id) {
    CatalogBackend& owner = owner_of(id.space);
    return {owner, std::move(id)};
  }

  TableId id_in(const CatalogBackend& catalog, const TableId& id) {
    Route to = route(id);
    if (&to.catalog != &catalog)
      fail(ErrorKind::Invalid, "a new name must be in the same catalog, unlike {}", id.to_string());
    return std::move(to.id);
  }

  CatalogBackend& named(std::string_view given) {
    const std::string name = to_lower(given);
    if (name == main_name_) return *main_;
    const std::lock_guard lock(mutex_);
    std::shared_ptr<CatalogBackend>& catalog = opened_[name];
    try {
      if (!catalog) catalog = openers_.at(name)();
    } catch (const Error&) {
      rethrow_in("catalog", name, ErrorKind::Io);
    }
    return *catalog;
  }

  const std::string main_name_;
  const std::shared_ptr<CatalogBackend> main_;
  const CatalogOpeners openers_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<CatalogBackend>> opened_;
};

}  // namespace

std::shared_ptr<CatalogBackend> catalog_set(std::string main_name,
                                            std::shared_ptr<CatalogBackend> main,
                                            CatalogOpeners others) {
  return std::make_shared<CatalogSet>(std::move(main_name), std::move(main), std::move(others));
}

}  // namespace serac
