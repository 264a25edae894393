#include <algorithm>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/properties.h"
#include "catalog/config/catalog_kinds.h"
#include "catalog/rest/endpoints.h"
#include "catalog/rest/request_bodies.h"
#include "catalog/rest/table_access.h"
#include "spec/metadata_json.h"
#include "spec/view_metadata.h"

namespace serac::rest {
namespace {

/// The last version of a table that the server sent.
struct LoadedTable {
  TableState state;
  std::string etag{};
  std::string access{};
  std::string token{};
};

/// The last tables that were loaded, up to a number.
class LoadedTables {
 public:
  std::optional<LoadedTable> find(const TableId& id) {
    const std::lock_guard lock(mutex_);
    const auto found = tables_.find(id);
    return found == tables_.end() ? std::nullopt : std::optional(found->second);
  }

  void put(const LoadedTable& table) {
    constexpr size_t kMostTables = 64;
    const std::lock_guard lock(mutex_);
    if (tables_.size() >= kMostTables && !tables_.contains(table.state.id))
      tables_.erase(tables_.begin());
    tables_.insert_or_assign(table.state.id, table);
  }

 private:
  std::mutex mutex_;
  std::map<TableId, LoadedTable> tables_;
};

/// A table can be created only once, and a snapshot added only once.
bool lands_once(const TableCommit& commit) {
  return !commit.base || std::ranges::any_of(commit.updates, [](const TableUpdate& one) {
    return std::holds_alternative<update::AddSnapshot>(one);
  });
}

class RestCatalog final : public CatalogBackend {
 public:
  RestCatalog(const Properties& settings, const std::shared_ptr<Runtime>& runtime)
      : storage_(runtime),
        session_(std::make_shared<const Session>(*runtime, settings)),
        context_(storage_.context({session_->settings()})) {}

  const Context& context() const override { return context_; }

  void create_namespace(const Namespace& space, const Properties& properties) override {
    session_->namespace_text(space);
    JsonWriter out;
    out.begin_object().key("namespace").strings(space).key("properties").properties(properties);
    session_->require({.endpoint = kCreateNamespace, .body = out.end_object().take()});
  }

  std::optional<Properties> find_namespace(const Namespace& space) override {
    std::optional<Properties> properties;
    if (const auto response = find({kLoadNamespace, TableId{space, ""}})) {
      read_reply(*response, ErrorKind::Io,
                 [&](const Json& reply) { properties = reply.properties_at("properties"); });
    }
    return properties;
  }

  void update_namespace(const Namespace& space, const Properties& set,
                        std::span<const std::string> unset) override {
    JsonWriter out;
    out.begin_object().key("updates").properties(set).key("removals").strings(unset);
    session_->require(
        {.endpoint = kUpdateNamespace, .id = TableId{space, ""}, .body = out.end_object().take()});
  }

  std::vector<Namespace> list_namespaces(const Namespace& parent) override {
    Call call{kListNamespaces};
    if (!parent.empty()) call.query["parent"] = session_->namespace_text(parent);
    std::set<Namespace> children;
    for_each_listed(call, "namespaces", [&](const Json& item) {
      // A server without nested namespaces may ignore the parent.
      Namespace space = item.as_strings();
      if (space.size() <= parent.size() || !std::equal(parent.begin(), parent.end(), space.begin()))
        return;
      space.resize(parent.size() + 1);
      children.insert(std::move(space));
    });
    return {children.begin(), children.end()};
  }

  void drop_namespace(const Namespace& space) override {
    session_->require({kDropNamespace, TableId{space, ""}});
  }

  std::vector<TableId> list_tables(const Namespace& space) override {
    return list(kListTables, space);
  }

  std::optional<TableState> find_table(const TableId& id) override {
    const std::optional<LoadedTable> known = loaded_.find(id);
    Call call{kLoadTable, id};
    if (known && !known->etag.empty()) call.headers["if-none-match"] = known->etag;
    const std::optional<net::Response> response = find(call);
    if (!response) return std::nullopt;
    return known && response->status == 304 ? known->state
                                            : take_table(id, *response, ErrorKind::Io);
  }

  std::string default_location(const TableId& /*id*/) override { return {}; }

  TablePlacement place_table(const TableId& id, const TableMetadata& draft) override {
    const net::Response response = session_->require({.endpoint = kCreateTable,
                                                      .id = id,
                                                      .body = staged_creation_body(id, draft),
                                                      .is_repeatable = true});
    const TableState staged = take_table(id, response, ErrorKind::Io);
    return {staged.metadata->location, staged.context, staged.metadata->uuid,
            staged.metadata->properties};
  }

  TableState register_table(const TableId& id, const std::string& metadata_location) override {
    JsonWriter out;
    out.begin_object()
        .key("name")
        .string(id.name)
        .key("metadata-location")
        .string(absolute_location(metadata_location));
    const Call call{.endpoint = kRegisterTable, .id = id, .body = out.end_object().take()};
    return take_table(id, session_->require(call), ErrorKind::CommitUnknown);
  }

  void rename_table(const TableId& id, const TableId& new_id) override {
    session_->require({.endpoint = kRenameTable, .body = rename_body(id, new_id)});
  }

  void drop_table(const TableId& id) override { session_->require({kDropTable, id}); }

  std::vector<TableState> commit(std::span<const TableCommit> commits) override {
    if (commits.size() == 1) return {commit_alone(commits[0])};
    std::string_view limit = "this REST catalog cannot commit tables together";
    try {
      if (session_->supports(kCommitTransaction)) return commit_together(commits);
    } catch (const Error& error) {
      // Java's server looks for each table before it changes any.
      const auto creates = [](const TableCommit& one) { return !one.base; };
      if (error.kind() != ErrorKind::NotFound || std::ranges::none_of(commits, creates)) throw;
      limit = "this REST catalog cannot create a table together with changes to others";
    }
    return commit_one_by_one(*this, commits, limit,
                             [&](const TableCommit& one) { return commit_alone(one); });
  }

  std::shared_ptr<void> take_turn(const TableId& id, const std::stop_token& stop) override {
    return turns_.take(id, stop);
  }

  std::vector<TableId> list_views(const Namespace& space) override {
    return session_->supports(kListViews) ? list(kListViews, space) : std::vector<TableId>();
  }

  std::optional<ViewState> find_view(const TableId& id) override {
    std::optional<ViewState> view;
    if (const auto response =
            session_->supports(kLoadView) ? find({kLoadView, id}) : std::nullopt) {
      read_reply(*response, ErrorKind::Io, [&](const Json& reply) {
        view = ViewState{
            id, reply.string_at("metadata-location"),
            std::make_shared<const ViewMetadata>(view_metadata_from_json(reply["metadata"]))};
      });
    }
    return view;
  }

  void commit_view(const ViewState& base, const ViewMetadata& next) override {
    if (!session_->supports(kCreateView))
      fail(ErrorKind::Unsupported, "this REST catalog has no views");
    session_->require(
        {.endpoint = base.metadata ? kReplaceView : kCreateView,
         .id = base.id,
         .body = base.metadata ? view_commit_body(base, next) : view_creation_body(base.id, next)});
  }

  void rename_view(const TableId& id, const TableId& new_id) override {
    session_->require({.endpoint = kRenameView, .body = rename_body(id, new_id)});
  }

  void drop_view(const TableId& id) override { session_->require({kDropView, id}); }

 private:
  std::optional<net::Response> find(const Call& call) const {
    if (call.id.space.empty() || !session_->can_name(call.id.space)) return std::nullopt;
    net::Response response = session_->send(call);
    // A name such as db.t.snapshots is looked for as a table first, which flat catalogs refuse.
    if (response.status == 404 || (response.status == 400 && call.id.space.size() > 1))
      return std::nullopt;
    if (!response.succeeded() && response.status != 304) session_->fail_with(response);
    return response;
  }

  void for_each_listed(Call call, std::string_view member,
                       const std::function<void(const Json&)>& visit) const {
    if (const auto size = find_property(session_->settings(), "rest-page-size"))
      call.query["pageSize"] = *size;
    std::set<std::string> asked;
    for (std::string token; asked.insert(token).second;) {
      call.query["pageToken"] = token;
      read_reply(session_->require(call), ErrorKind::Io, [&](const Json& reply) {
        for (const Json& item : reply.items_at(member)) visit(item);
        token = reply.string_at("next-page-token");
      });
      if (token.empty()) return;
    }
    fail(ErrorKind::Io, "the REST catalog's pages of {} go round in a circle", member);
  }

  std::vector<TableId> list(Endpoint endpoint, const Namespace& space) const {
    std::set<TableId> ids;
    for_each_listed({endpoint, TableId{space, ""}}, "identifiers",
                    [&](const Json& item) { ids.insert({space, item.string_at("name")}); });
    return {ids.begin(), ids.end()};
  }

  /// A commit's reply says nothing of storage, so it `keeps_access` as it was.
  TableState take_table(const TableId& id, const net::Response& response, ErrorKind on_failure,
                        bool keeps_access = false) {
    const std::optional<LoadedTable> known = loaded_.find(id);
    LoadedTable table = known.value_or(LoadedTable{TableState{.id = id, .context = context_}});
    read_reply(response, on_failure, [&](const Json& reply) {
      const std::string location = reply.string_at("metadata-location");
      table.state.metadata =
          std::make_shared<const TableMetadata>(metadata_from_json(reply["metadata"]));
      table.state.metadata_location = location;
      table.etag = location.empty() ? "" : response.header("etag");
      std::string access = access_fingerprint(reply);
      if (keeps_access || access == table.access) return;
      table.state.context = storage_.context(table_access(session_, id, reply));
      table.token = reply.properties_at("config")["token"];
      table.access = std::move(access);
    });
    // Without its access, the table must not be taken for loaded.
    if (keeps_access && !known) table.etag.clear();
    loaded_.put(table);
    return table.state;
  }

  /// A server forgets the key of a request that it answered with a 5xx, and may then refuse the
  /// repeat for the first one's success.
  bool is_seen_absent(std::span<const TableCommit> commits) {
    try {
      for (const TableCommit& commit : commits) {
        for (const TableUpdate& update : commit.updates) {
          const auto* added = std::get_if<update::AddSnapshot>(&update);
          if (added != nullptr)
            return !load_table(commit.id).metadata->find_snapshot(added->snapshot.id);
        }
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has not been seen
    }
    return false;
  }

  /// Java's server calls it a bad request where another branch took a snapshot's sequence number.
  net::Response send_commit(Call call, std::span<const TableCommit> commits) {
    call.lands_once = std::ranges::any_of(commits, lands_once);
    net::Response response = session_->send(call);
    if (response.succeeded()) return response;
    if (response.deliveries > 1 && !is_seen_absent(commits)) {
      fail(ErrorKind::CommitUnknown,
           "the REST catalog refused the repeat of a commit, and may or may not have made it "
           "before");
    }
    for (const TableCommit& commit : response.status == 400 ? commits : commits.first(0)) {
      const std::optional<TableState> now = commit.base ? find_table(commit.id) : std::nullopt;
      if (now && now->metadata_location != commit.base_location)
        fail(ErrorKind::Conflict, "another writer committed first");
    }
    session_->fail_with(response);
  }

  TableState commit_alone(const TableCommit& commit) {
    const std::optional<LoadedTable> known = loaded_.find(commit.id);
    const net::Response response = send_commit({.endpoint = kUpdateTable,
                                                .id = commit.id,
                                                .body = commit_body(commit),
                                                .token = known ? known->token : ""},
                                               {&commit, 1});
    return take_table(commit.id, response, ErrorKind::CommitUnknown, true);
  }

  std::vector<TableState> commit_together(std::span<const TableCommit> commits) {
    send_commit({.endpoint = kCommitTransaction, .body = transaction_body(commits)}, commits);
    std::vector<TableState> tables;
    try {
      for (const TableCommit& commit : commits) tables.push_back(load_table(commit.id));
    } catch (const Error& error) {
      fail(ErrorKind::CommitUnknown, "the commit was made, but its tables cannot be loaded: {}",
           std::string_view(error.what()));
    }
    return tables;
  }

  const Storage storage_;
  const std::shared_ptr<const Session> session_;
  const Context context_;
  LoadedTables loaded_;
  LocalTurns turns_;
};

}  // namespace
}  // namespace serac::rest

namespace serac {

std::shared_ptr<CatalogBackend> open_rest_catalog(const Properties& settings,
                                                  const std::shared_ptr<Runtime>& runtime) {
  return std::make_shared<rest::RestCatalog>(settings, runtime);
}

}  // namespace serac
