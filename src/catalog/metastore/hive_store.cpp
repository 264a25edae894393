#include <algorithm>
#include <mutex>
#include <ranges>

#include "base/error.h"
#include "base/lexer.h"
#include "base/properties.h"
#include "catalog/config/catalog_kinds.h"
#include "catalog/metastore/hive_client.h"
#include "catalog/metastore/hive_records.h"
#include "spec/view_metadata.h"

namespace serac::hms {
namespace {

using enum ErrorKind;

/// How many records one call asks for.
constexpr size_t kRecordsAtOnce = 300;

std::optional<CatalogEntry> entry_of(const std::optional<thrift::Value>& record) {
  return record ? entry_in((*record)[table::kParameters].as_properties()) : std::nullopt;
}

class HiveStore final : public PointerStore, public Metastore {
 public:
  HiveStore(const Properties& settings, std::shared_ptr<Runtime> runtime)
      : runtime_(std::move(runtime)),
        client_(settings),
        warehouse_(first_property(settings, {"warehouse"})),
        lock_timeout_ms_(integer_property(settings, "iceberg.hive.lock-timeout-ms", 180'000)),
        locks_(bool_property(settings, "iceberg.engine.hive.lock-enabled", true)) {}

  void create_namespace(const Namespace& space, const Properties& properties) override {
    constexpr int kUser = 1;
    check_metastore_name(space);
    thrift::Value record = thrift::record();
    record.set(database::kName, thrift::text(space[0]))
        .set(database::kOwner, thrift::text(client_.user()));
    record.set(database::kOwnerType, thrift::integer(kUser));
    if (!warehouse_.empty())
      record.set(database::kLocation,
                 thrift::text(folder_in(absolute_location(warehouse_), space)));
    set_namespace_properties(record, properties);
    client_.change("create_database", {record}, {AlreadyExists, Invalid, Io});
  }

  std::optional<Properties> find_namespace(const Namespace& space) override {
    return find_database(space).transform(namespace_properties);
  }

  void update_namespace(const Namespace& space, const Properties& set,
                        std::span<const std::string> unset) override {
    thrift::Value record = load_database(space);
    Properties properties = overlaid(namespace_properties(record), set);
    for (const std::string& key : unset) properties.erase(key);
    set_namespace_properties(record, properties);
    client_.change("alter_database", {thrift::text(space[0]), record}, {Io, NotFound});
  }

  std::vector<Namespace> list_namespaces(const Namespace& parent) override {
    std::vector<Namespace> spaces;
    if (!parent.empty()) {
      load_database(parent);
      return spaces;
    }
    for (const std::string& name : client_.ask("get_all_databases", {}).as_texts())
      spaces.push_back({name});
    std::ranges::sort(spaces);
    return spaces;
  }

  void drop_namespace(const Namespace& space) override {
    load_database(space);
    if (!table_names(space).empty())
      fail(Invalid, "the namespace {} is not empty", dotted_name(space));
    client_.change("drop_database",
                   {thrift::text(space[0]), thrift::boolean(false), thrift::boolean(false)},
                   {NotFound, Invalid, Io});
  }

  std::string folder_in(const std::string& warehouse, const Namespace& space) const override {
    return std::format("{}/{}.db", warehouse, space.at(0));
  }

  std::optional<CatalogEntry> find(const TableId& id) override { return entry_of(find_record(id)); }

  std::vector<TableId> list(const Namespace& space, EntryKind kind) override {
    load_database(space);
    std::vector<TableId> ids;
    for (const auto& names : table_names(space) | std::views::chunk(kRecordsAtOnce)) {
      const thrift::Value request = thrift::record()
                                        .set(1, thrift::text(space[0]))
                                        .set(2, thrift::texts({names.begin(), names.end()}));
      const thrift::Value reply = client_.ask("get_table_objects_by_name_req", {request});
      for (const thrift::Value& record : reply[1].items) {
        if (const auto entry = entry_of(record); entry && entry->kind == kind)
          ids.emplace_back(space, record[table::kName].text);
      }
    }
    std::ranges::sort(ids);
    return ids;
  }

  void rename(const TableId& id, EntryKind kind, const TableId& new_id) override {
    require_kind(id, find(id), kind);
    require_free_name(new_id);
    // The whole record is written back, which would undo a commit made meanwhile.
    std::optional<TableLock> lock;
    if (locks(find_record(id))) lock.emplace(client_, *runtime_, id, lock_timeout_ms_, stop_of(id));
    const std::optional<thrift::Value> record = find_record(id);
    const std::optional<CatalogEntry> entry = entry_of(record);
    require_kind(id, entry, kind);
    alter(id, renamed(*record, new_id), lock ? "" : entry->metadata_location);
  }

  void drop(const TableId& id, EntryKind kind) override {
    require_kind(id, find(id), kind);
    forget_hive_table(id);
  }

  std::string_view move_limit() const override {
    return "a Hive Metastore cannot commit tables together";
  }

  void move(EntryKind /*kind*/, std::span<const PointerMove> moves) override {
    const PointerMove& move = moves[0];
    if (move.previous.empty()) return create(move);
    // A commit that changes whether writers lock has to be safe against both kinds.
    const bool will_lock = locks(move.table ? move.table->properties : move.view->properties);
    std::optional<TableLock> lock;
    if (will_lock || locks(find_record(move.id)))
      lock.emplace(client_, *runtime_, move.id, lock_timeout_ms_, stop_of(move.id));
    std::optional<thrift::Value> record = find_record(move.id);
    require_unmoved(move, entry_of(record));
    const bool all_lock = will_lock && locks(record);
    describe_in(*record, move);
    if (lock && !lock->is_held()) fail(Conflict, "the metastore's lock on it has lapsed");
    alter(move.id, *record, all_lock ? "" : move.previous);
    if (lock && !lock->is_held()) {
      fail(
          CommitUnknown,
          "the metastore's lock on {} lapsed during the commit, which another may have overwritten",
          move.id.to_string());
    }
  }

  /// A commit follows its turn, so what would cancel the turn also cancels the wait for the lock.
  std::shared_ptr<void> take_turn(const TableId& id, const std::stop_token& stop) override {
    auto turn = std::make_shared<Turn>(PointerStore::take_turn(id, stop), stop);
    const std::lock_guard lock(mutex_);
    std::erase_if(held_turns_, [](const auto& one) { return one.second.expired(); });
    held_turns_[id] = turn;
    return turn;
  }

  Metastore* metastore() override { return this; }

  std::optional<MetastoreTable> find_hive_table(const TableId& id) override {
    const std::optional<thrift::Value> record = find_record(id);
    if (!record || entry_of(record)) return std::nullopt;
    MetastoreTable found = hive_table_of(*record);
    if (found.partition_columns.empty()) return found;
    const thrift::Value space = thrift::text(id.space[0]);
    const thrift::Value name = thrift::text(id.name);
    const thrift::Value all =
        client_.ask("get_partition_names", {space, name, thrift::integer(-1, thrift::Kind::Short)});
    for (const auto& names : all.as_texts() | std::views::chunk(kRecordsAtOnce)) {
      const thrift::Value some = client_.ask(
          "get_partitions_by_names", {space, name, thrift::texts({names.begin(), names.end()})});
      for (const thrift::Value& one : some.items)
        found.partitions.push_back(hive_partition_of(one));
    }
    return found;
  }

  std::function<void()> set_aside(const TableId& id, const TableId& backup) override {
    require_free_name(backup);
    const std::optional<thrift::Value> before = find_record(id);
    if (!before) fail(NotFound, "there is no table {}", id.to_string());
    Properties parameters = (*before)[table::kParameters].as_properties();
    parameters.erase("TRANSLATED_TO_EXTERNAL");
    parameters.erase("external.table.purge");
    parameters["EXTERNAL"] = "TRUE";
    thrift::Value external = *before;
    external.set(table::kType, thrift::text("EXTERNAL_TABLE"))
        .set(table::kParameters, thrift::text_map(parameters));
    // In two steps, since whether a renamed table's files move goes by what it was before.
    alter(id, external, "");
    try {
      alter(id, renamed(external, backup), "");
    } catch (const Error& error) {
      if (error.kind() != CommitUnknown) alter(id, *before, "");
      throw;
    }
    return [=, this] {
      alter(backup, external, "");
      alter(id, *before, "");
    };
  }

  void forget_hive_table(const TableId& id) override {
    client_.change("drop_table",
                   {thrift::text(id.space[0]), thrift::text(id.name), thrift::boolean(false)},
                   {NotFound});
  }

 private:
  struct Turn {
    std::shared_ptr<void> place;
    std::stop_token stop;
  };

  std::stop_token stop_of(const TableId& id) {
    const std::lock_guard lock(mutex_);
    const std::shared_ptr<Turn> turn = held_turns_[id].lock();
    return turn ? turn->stop : std::stop_token();
  }

  static thrift::Value renamed(thrift::Value record, const TableId& id) {
    return record.set(table::kDatabase, thrift::text(id.space[0]))
        .set(table::kName, thrift::text(id.name));
  }

  bool locks(const Properties& of_table) const {
    return bool_property(of_table, "engine.hive.lock-enabled", locks_);
  }

  bool locks(const std::optional<thrift::Value>& record) const {
    return locks(record ? (*record)[table::kParameters].as_properties() : Properties());
  }

  std::optional<thrift::Value> find_database(const Namespace& space) {
    if (!is_metastore_name(space)) return std::nullopt;
    return client_.find("get_database", {thrift::text(space[0])}, {NotFound});
  }

  thrift::Value load_database(const Namespace& space) {
    std::optional<thrift::Value> record = find_database(space);
    if (!record) fail_no_namespace(space);
    return *std::move(record);
  }

  std::vector<std::string> table_names(const Namespace& space) {
    return client_.ask("get_all_tables", {thrift::text(space[0])}).as_texts();
  }

  std::optional<thrift::Value> find_record(const TableId& id) {
    if (!is_metastore_name(id)) return std::nullopt;
    const thrift::Value request =
        thrift::record().set(1, thrift::text(id.space[0])).set(2, thrift::text(id.name));
    const std::optional<thrift::Value> reply =
        client_.find("get_table_req", {request}, {Io, NotFound});
    return reply ? std::optional((*reply)[1]) : std::nullopt;
  }

  void require_free_name(const TableId& id) {
    check_metastore_name(id);
    load_database(id.space);
    const std::optional<thrift::Value> record = find_record(id);
    require_free(id, entry_of(record));
    if (record) fail_taken_by_hive(id);
  }

  void create(const PointerMove& move) {
    require_free_name(move.id);
    thrift::Value record = new_table_record(move.id, client_.user(), runtime_->now_ms());
    describe_in(record, move);
    client_.change("create_table", {record}, {AlreadyExists, Invalid, CommitUnknown, NotFound});
  }

  /// A metastore that has HIVE-26882 checks the `expected` metadata file itself.
  void alter(const TableId& id, const thrift::Value& record, const std::string& expected) {
    Properties context{{"DO_NOT_UPDATE_STATS", "true"}};
    if (!expected.empty())
      context.insert({{"expected_parameter_key", "metadata_location"},
                      {"expected_parameter_value", expected}});
    try {
      client_.change("alter_table_with_environment_context",
                     {thrift::text(id.space[0]), thrift::text(id.name), record,
                      thrift::record().set(1, thrift::text_map(context))},
                     {Invalid});
    } catch (const Error& error) {
      const std::string_view cause = error.what();
      if (cause.contains("The table has been modified"))
        fail(Conflict, "another writer committed first");
      if (!cause.contains("incompatible with the existing columns")) throw;
      fail(Invalid,
           "{}; Iceberg needs hive.metastore.disallow.incompatible.col.type.changes=false there",
           cause);
    }
  }

  const std::shared_ptr<Runtime> runtime_;
  Client client_;
  const std::string warehouse_;
  const int64_t lock_timeout_ms_;
  const bool locks_;
  std::mutex mutex_;
  std::map<TableId, std::weak_ptr<Turn>> held_turns_;
};

}  // namespace
}  // namespace serac::hms

namespace serac {

std::shared_ptr<PointerStore> open_hive_store(const Properties& settings,
                                              const std::shared_ptr<Runtime>& runtime) {
  return std::make_shared<hms::HiveStore>(settings, runtime);
}

}  // namespace serac
