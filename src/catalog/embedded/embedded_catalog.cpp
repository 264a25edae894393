#include <algorithm>
#include <filesystem>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/lexer.h"
#include "base/text.h"
#include "base/utf8.h"
#include "catalog/catalog_backend.h"
#include "catalog/embedded/sqlite.h"
#include "catalog/embedded/writer_queue.h"
#include "catalog/metadata_files.h"

namespace serac {
namespace {

constexpr size_t kMaxNameBytes = 255;

constexpr const char* kCreateTables = R"(
  CREATE TABLE IF NOT EXISTS iceberg_tables (
    catalog_name VARCHAR(255) NOT NULL,
    table_namespace VARCHAR(255) NOT NULL,
    table_name VARCHAR(255) NOT NULL,
    metadata_location VARCHAR(1000),
    previous_metadata_location VARCHAR(1000),
    iceberg_type VARCHAR(5),
    PRIMARY KEY (catalog_name, table_namespace, table_name)))";
constexpr const char* kCreateNamespaces = R"(
  CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
    catalog_name VARCHAR(255) NOT NULL,
    namespace VARCHAR(255) NOT NULL,
    property_key VARCHAR(255),
    property_value VARCHAR(1000),
    PRIMARY KEY (catalog_name, namespace, property_key)))";

const std::string kInNamespace = " WHERE catalog_name = 'default' AND table_namespace = ?1";
const std::string kWithName = kInNamespace + " AND table_name = ?2";

/// Java's first layout has no iceberg_type, and holds only tables.
bool is_table(const Properties& row) {
  const auto type = row.find("iceberg_type");
  return type == row.end() || type->second == "TABLE";
}

/// The catalog joins a namespace's levels with dots, so one that holds a dot cannot exist in it.
bool is_storable(const Namespace& space) {
  return !space.empty() && std::ranges::none_of(space, [](const std::string& level) {
    return level.empty() || level.contains('.');
  });
}

void check_name(std::string_view name) {
  const auto is_control = [](char c) { return static_cast<uint8_t>(c) < 0x20; };
  if (name.empty() || name.size() > kMaxNameBytes || !is_valid_utf8(name) ||
      std::ranges::any_of(name, is_control)) {
    fail(ErrorKind::Invalid, "a name must be 1 to {} bytes of UTF-8, without control characters",
         kMaxNameBytes);
  }
}

/// The last version of a table that was read or written.
struct KnownVersion {
  std::string location;
  MetadataPtr metadata;
};

class EmbeddedCatalog final : public CatalogBackend {
 public:
  EmbeddedCatalog(std::string_view warehouse, Context context)
      : warehouse_(absolute_location(warehouse)),
        path_(local_path(warehouse_) + "/catalog.db"),
        context_(std::move(context)) {}

  const Context& context() const override { return context_; }

  void create_namespace(const Namespace& space, const Properties& properties) override {
    if (!is_storable(space))
      fail(ErrorKind::Invalid, "a level of a namespace cannot be empty or hold a dot");
    const std::string name = join(space, ".");
    check_name(name);
    Properties stored = properties;
    stored["exists"] = "true";
    write([&] {
      if (has_namespace(space)) {
        fail(ErrorKind::AlreadyExists, "the namespace {} already exists", dotted_name(space));
      }
      for (const auto& [key, value] : stored) {
        database_->execute("INSERT INTO iceberg_namespace_properties VALUES ('default', ?, ?, ?)",
                           {name, key, value});
      }
    });
  }

  std::optional<Properties> find_namespace(const Namespace& space) override {
    const std::lock_guard lock(mutex_);
    if (!has_namespace(space)) return std::nullopt;
    Properties properties;
    for (Properties& row : query("SELECT * FROM iceberg_namespace_properties"
                                 " WHERE catalog_name = 'default' AND namespace = ?",
                                 {join(space, ".")})) {
      properties[row["property_key"]] = row["property_value"];
    }
    properties.erase("exists");
    return properties;
  }

  std::vector<Namespace> list_namespaces(const Namespace& parent) override {
    const std::lock_guard lock(mutex_);
    if (!parent.empty()) require_namespace(parent);
    std::set<Namespace> children;
    for (Properties& row : query("SELECT namespace FROM iceberg_namespace_properties"
                                 " WHERE catalog_name = 'default' UNION SELECT table_namespace"
                                 " FROM iceberg_tables WHERE catalog_name = 'default'")) {
      Namespace space = split(row["namespace"], '.');
      if (space.size() > parent.size() && std::equal(parent.begin(), parent.end(), space.begin())) {
        space.resize(parent.size() + 1);
        children.insert(std::move(space));
      }
    }
    return {children.begin(), children.end()};
  }

  void drop_namespace(const Namespace& space) override {
    const std::string name = join(space, ".");
    require_namespace(space);
    write([&] {
      if (!list_namespaces(space).empty() ||
          !query("SELECT 1 FROM iceberg_tables" + kInNamespace, {name}).empty()) {
        fail(ErrorKind::Invalid, "the namespace {} is not empty", dotted_name(space));
      }
      database_->execute(
          "DELETE FROM iceberg_namespace_properties"
          " WHERE catalog_name = 'default' AND namespace = ?",
          {name});
    });
  }

  std::vector<TableId> list_tables(const Namespace& space) override {
    require_namespace(space);
    std::vector<TableId> tables;
    for (Properties& row :
         query("SELECT * FROM iceberg_tables" + kInNamespace + " ORDER BY table_name",
               {join(space, ".")})) {
      if (is_table(row)) tables.push_back({space, row["table_name"]});
    }
    return tables;
  }

  std::optional<TableState> find_table(const TableId& id) override {
    auto row = find_row(id);
    if (!row || !is_table(*row)) return std::nullopt;
    const std::string& location = (*row)["metadata_location"];
    const auto known = context_.runtime->cache.find<KnownVersion>(id.to_string());
    if (known && known->location == location)
      return TableState{id, location, known->metadata, context_};
    return remember({id, location, read_metadata_file(*context_.io, location), context_});
  }

  std::string default_location(const TableId& id) override {
    const Properties properties = find_namespace(id.space).value_or(Properties());
    std::string location = warehouse_;
    for (const std::string& level : id.space) location += '/' + escape_path_segment(level);
    if (const auto chosen = properties.find("location"); chosen != properties.end()) {
      location = absolute_location(chosen->second);
    }
    return location + '/' + escape_path_segment(id.name);
  }

  void drop_table(const TableId& id) override {
    const auto require_table = [&] {
      const auto row = find_row(id);
      if (!row || !is_table(*row))
        fail(ErrorKind::NotFound, "there is no table {}", id.to_string());
    };
    require_table();
    write([&] {
      require_table();
      database_->execute("DELETE FROM iceberg_tables" + kWithName, {join(id.space, "."), id.name});
    });
  }

  /// Locations are absolute, so the tables of a copied warehouse still lie in the original.
  void check_owns_files(const TableState& table) override {
    std::filesystem::path folder = std::filesystem::absolute(local_path(table.metadata->location));
    for (; folder.has_relative_path(); folder = folder.parent_path()) {
      std::error_code missing;
      if (std::filesystem::equivalent(folder / "catalog.db", path_, missing)) return;
      if (std::filesystem::exists(folder / "catalog.db", missing)) {
        fail(ErrorKind::Invalid,
             "the files of {} lie in another warehouse, '{}', as they do after a warehouse is "
             "copied; drop it without PURGE",
             table.id.to_string(), folder.string());
      }
    }
  }

  TableState commit(const TableCommit& commit) override {
    const std::optional<TableState> base = find_table(commit.id);
    if (!base) check_name(commit.id.name);
    const TableMetadata* before = base ? base->metadata.get() : nullptr;
    const std::string previous = base ? base->metadata_location : "";
    check_requirements(before, commit.requirements);
    const auto metadata = std::make_shared<const TableMetadata>(
        apply_updates(before, previous, commit.updates, context_.runtime->now_ms()));

    const std::string location = write_metadata_file(context_, *metadata, previous);
    try {
      context_.io->sync({&location, 1}, base ? before->location : "");
      write([&] {
        base ? swap_pointer(commit.id, previous, location) : insert(commit.id, location);
      });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::CommitUnknown) context_.io->remove_quietly(location);
      throw;
    }
    return remember({commit.id, location, metadata, context_});
  }

  std::shared_ptr<void> take_turn(const TableId& id, const std::stop_token& stop) override {
    return wait_for_turn(path_ + "-queue", id.to_string(), stop);
  }

 private:
  /// Whether there is a catalog to read yet.
  bool connect() {
    if (!database_) {
      std::error_code error;
      if (!std::filesystem::exists(path_, error) && !error) return false;
      database_.emplace(path_);
    }
    if (!has_tables_) {
      has_tables_ = database_
                        ->query(
                            "SELECT 1 FROM sqlite_master WHERE name IN"
                            " ('iceberg_tables', 'iceberg_namespace_properties')")
                        .size() == 2;
    }
    return has_tables_;
  }

  std::vector<Properties> query(const std::string& sql, Sqlite::Arguments arguments = {}) {
    const std::lock_guard lock(mutex_);
    return connect() ? database_->query(sql, arguments) : std::vector<Properties>();
  }

  void write(const std::function<void()>& action) {
    const std::lock_guard lock(mutex_);
    if (!connect()) create_database();
    database_->write(action);
  }

  void create_database() {
    std::error_code error;
    std::filesystem::create_directories(local_path(warehouse_), error);
    if (error) {
      fail(ErrorKind::Io, "cannot create the warehouse '{}': {}", local_path(warehouse_),
           error.message());
    }
    if (!database_) database_.emplace(path_);
    // Closing any other descriptor of the database would drop SQLite's locks, so the folders are
    // synced by way of a neighbour.
    wait_for_turn(path_ + "-queue", "", {});
    context_.io->sync(std::vector{path_ + "-queue"}, "");
    database_->write([&] {
      database_->execute(kCreateTables);
      database_->execute(kCreateNamespaces);
    });
  }

  /// As in Java, a namespace also exists through a table or namespace inside it.
  bool has_namespace(const Namespace& space) {
    const auto is_at_or_under = [](std::string_view column) {
      return std::format(
          " WHERE catalog_name = 'default' AND {0} >= ?1 AND {0} < ?1 || '/'"
          " AND ({0} = ?1 OR {0} >= ?1 || '.')",
          column);
    };
    return is_storable(space) &&
           !query("SELECT 1 FROM iceberg_namespace_properties" + is_at_or_under("namespace") +
                      " UNION ALL SELECT 1 FROM iceberg_tables" +
                      is_at_or_under("table_namespace") + " LIMIT 1",
                  {join(space, ".")})
                .empty();
  }

  void require_namespace(const Namespace& space) {
    if (!has_namespace(space))
      fail(ErrorKind::NotFound, "there is no namespace {}", dotted_name(space));
  }

  std::optional<Properties> find_row(const TableId& id) {
    if (!is_storable(id.space)) return std::nullopt;
    auto rows = query("SELECT * FROM iceberg_tables" + kWithName, {join(id.space, "."), id.name});
    return rows.empty() ? std::nullopt : std::optional(std::move(rows[0]));
  }

  void insert(const TableId& id, const std::string& location) {
    require_namespace(id.space);
    if (find_row(id)) fail(ErrorKind::AlreadyExists, "{} already exists", id.to_string());
    const std::string space = join(id.space, ".");
    database_->execute(
        "INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name,"
        " metadata_location) VALUES ('default', ?, ?, ?)",
        {space, id.name, location});
    if (!query("SELECT 1 FROM pragma_table_info('iceberg_tables') WHERE name = 'iceberg_type'")
             .empty()) {
      database_->execute("UPDATE iceberg_tables SET iceberg_type = 'TABLE'" + kWithName,
                         {space, id.name});
    }
  }

  void swap_pointer(const TableId& id, const std::string& previous, const std::string& location) {
    const int swapped = database_->execute(
        "UPDATE iceberg_tables SET metadata_location = ?4, previous_metadata_location = ?3" +
            kWithName + " AND metadata_location = ?3",
        {join(id.space, "."), id.name, previous, location});
    if (swapped != 1) fail(ErrorKind::Conflict, "another writer committed first");
  }

  TableState remember(TableState table) const {
    constexpr size_t kBytesPerItem = 4096;
    const size_t items = table.metadata->snapshots.size() + table.metadata->schemas.size();
    context_.runtime->cache.put(
        table.id.to_string(),
        std::make_shared<const KnownVersion>(table.metadata_location, table.metadata),
        items * kBytesPerItem);
    return table;
  }

  const std::string warehouse_;
  const std::string path_;
  const Context context_;
  std::recursive_mutex mutex_;
  std::optional<Sqlite> database_;
  bool has_tables_ = false;
};

}  // namespace

std::shared_ptr<CatalogBackend> open_embedded_catalog(std::string_view warehouse, Context context) {
  return std::make_shared<EmbeddedCatalog>(warehouse, std::move(context));
}

}  // namespace serac
