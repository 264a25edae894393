#include "catalog/embedded/catalog_database.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/lexer.h"
#include "base/text.h"
#include "base/utf8.h"
#include "catalog/embedded/writer_queue.h"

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
CatalogEntry entry_of(Properties& row) {
  return {row["iceberg_type"] == "VIEW" ? EntryKind::View : EntryKind::Table,
          row["metadata_location"]};
}

std::string_view noun(EntryKind kind) { return kind == EntryKind::Table ? "table" : "view"; }

/// The catalog joins a namespace's levels with dots, so one that holds a dot cannot exist in it.
bool is_storable(const Namespace& space) {
  return !space.empty() && std::ranges::none_of(space, [](const std::string& level) {
    return level.empty() || level.contains('.');
  });
}

}  // namespace

void check_catalog_name(std::string_view name) {
  const auto is_control = [](char c) { return static_cast<uint8_t>(c) < 0x20; };
  if (name.empty() || name.size() > kMaxNameBytes || !is_valid_utf8(name) ||
      std::ranges::any_of(name, is_control)) {
    fail(ErrorKind::Invalid, "a name must be 1 to {} bytes of UTF-8, without control characters",
         kMaxNameBytes);
  }
}

CatalogDatabase::CatalogDatabase(std::string warehouse_folder, std::shared_ptr<FileIO> io)
    : folder_(std::move(warehouse_folder)), path_(folder_ + "/catalog.db"), io_(std::move(io)) {}

void CatalogDatabase::create_namespace(const Namespace& space, const Properties& properties) {
  if (!is_storable(space))
    fail(ErrorKind::Invalid, "a level of a namespace cannot be empty or hold a dot");
  const std::string name = join(space, ".");
  check_catalog_name(name);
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

std::optional<Properties> CatalogDatabase::find_namespace(const Namespace& space) {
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

std::vector<Namespace> CatalogDatabase::list_namespaces(const Namespace& parent) {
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

void CatalogDatabase::drop_namespace(const Namespace& space) {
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

std::optional<CatalogEntry> CatalogDatabase::find(const TableId& id) {
  if (!is_storable(id.space)) return std::nullopt;
  auto rows = query("SELECT * FROM iceberg_tables" + kWithName, {join(id.space, "."), id.name});
  return rows.empty() ? std::nullopt : std::optional(entry_of(rows[0]));
}

std::vector<TableId> CatalogDatabase::list(const Namespace& space, EntryKind kind) {
  require_namespace(space);
  std::vector<TableId> ids;
  for (Properties& row :
       query("SELECT * FROM iceberg_tables" + kInNamespace + " ORDER BY table_name",
             {join(space, ".")})) {
    if (entry_of(row).kind == kind) ids.push_back({space, row["table_name"]});
  }
  return ids;
}

std::shared_ptr<const CatalogEntries> CatalogDatabase::all_entries() {
  const std::lock_guard lock(mutex_);
  if (!connect()) return std::make_shared<const CatalogEntries>();
  // It changes with other connections' commits. This one's drop the entries.
  std::string version = query("PRAGMA data_version").at(0)["data_version"];
  if (entries_ && version == entries_version_) return entries_;
  CatalogEntries entries;
  for (Properties& row : query("SELECT * FROM iceberg_tables WHERE catalog_name = 'default'")) {
    entries.emplace(TableId{split(row["table_namespace"], '.'), row["table_name"]}, entry_of(row));
  }
  entries_version_ = std::move(version);
  return entries_ = std::make_shared<const CatalogEntries>(std::move(entries));
}

void CatalogDatabase::rename(const TableId& id, EntryKind kind, const TableId& new_id) {
  require_entry(id, kind);
  write([&] {
    require_entry(id, kind);
    require_free_name(new_id);
    database_->execute(
        "UPDATE iceberg_tables SET table_namespace = ?3, table_name = ?4" + kWithName,
        {join(id.space, "."), id.name, join(new_id.space, "."), new_id.name});
  });
}

void CatalogDatabase::drop(const TableId& id, EntryKind kind) {
  require_entry(id, kind);
  write([&] {
    require_entry(id, kind);
    database_->execute("DELETE FROM iceberg_tables" + kWithName, {join(id.space, "."), id.name});
  });
}

void CatalogDatabase::move(EntryKind kind, std::span<const Move> moves) {
  write([&] {
    for (const auto& [id, previous, next] : moves) {
      if (previous.empty()) {
        insert(id, kind, next);
        continue;
      }
      const std::optional<CatalogEntry> entry = find(id);
      if (!entry || entry->metadata_location != previous) {
        fail(ErrorKind::Conflict, "another writer committed first");
      }
      if (next == previous) continue;
      database_->execute(
          "UPDATE iceberg_tables SET metadata_location = ?4, previous_metadata_location = ?3" +
              kWithName,
          {join(id.space, "."), id.name, previous, next});
    }
  });
}

bool CatalogDatabase::connect() {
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

std::vector<Properties> CatalogDatabase::query(const std::string& sql,
                                               Sqlite::Arguments arguments) {
  const std::lock_guard lock(mutex_);
  return connect() ? database_->query(sql, arguments) : std::vector<Properties>();
}

void CatalogDatabase::write(const std::function<void()>& action) {
  const std::lock_guard lock(mutex_);
  if (!connect()) create_file();
  entries_.reset();
  database_->write(action);
}

void CatalogDatabase::create_file() {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) {
    fail(ErrorKind::Io, "cannot create the warehouse '{}': {}", folder_, error.message());
  }
  if (!database_) database_.emplace(path_);
  // Closing any other descriptor of the database would drop SQLite's locks, so the folders are
  // synced by way of a neighbour.
  wait_for_turn(queue_path(), "", {});
  io_->sync(std::vector{queue_path()}, "");
  database_->write([&] {
    database_->execute(kCreateTables);
    database_->execute(kCreateNamespaces);
  });
}

/// As in Java, a namespace also exists through a table or namespace inside it.
bool CatalogDatabase::has_namespace(const Namespace& space) {
  const auto is_at_or_under = [](std::string_view column) {
    return std::format(
        " WHERE catalog_name = 'default' AND {0} >= ?1 AND {0} < ?1 || '/'"
        " AND ({0} = ?1 OR {0} >= ?1 || '.')",
        column);
  };
  return is_storable(space) &&
         !query("SELECT 1 FROM iceberg_namespace_properties" + is_at_or_under("namespace") +
                    " UNION ALL SELECT 1 FROM iceberg_tables" + is_at_or_under("table_namespace") +
                    " LIMIT 1",
                {join(space, ".")})
              .empty();
}

void CatalogDatabase::require_namespace(const Namespace& space) {
  if (!has_namespace(space))
    fail(ErrorKind::NotFound, "there is no namespace {}", dotted_name(space));
}

void CatalogDatabase::require_entry(const TableId& id, EntryKind kind) {
  const std::optional<CatalogEntry> entry = find(id);
  if (!entry) fail(ErrorKind::NotFound, "there is no {} {}", noun(kind), id.to_string());
  if (entry->kind != kind) {
    fail(ErrorKind::NotFound, "{} is a {}, not a {}", id.to_string(), noun(entry->kind),
         noun(kind));
  }
}

void CatalogDatabase::require_free_name(const TableId& id) {
  check_catalog_name(id.name);
  require_namespace(id.space);
  if (const std::optional<CatalogEntry> entry = find(id)) {
    fail(ErrorKind::AlreadyExists, "the {} {} already exists", noun(entry->kind), id.to_string());
  }
}

void CatalogDatabase::insert(const TableId& id, EntryKind kind, const std::string& location) {
  require_free_name(id);
  const bool has_kinds =
      !query("SELECT 1 FROM pragma_table_info('iceberg_tables') WHERE name = 'iceberg_type'")
           .empty();
  if (!has_kinds && kind == EntryKind::View) {
    fail(ErrorKind::Unsupported,
         "the catalog '{}' has the layout from before views; if all its users know the newer one, "
         "run in SQLite: ALTER TABLE iceberg_tables ADD COLUMN iceberg_type VARCHAR(5)",
         path_);
  }
  const std::string space = join(id.space, ".");
  database_->execute(
      "INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name,"
      " metadata_location) VALUES ('default', ?, ?, ?)",
      {space, id.name, location});
  if (has_kinds) {
    database_->execute("UPDATE iceberg_tables SET iceberg_type = ?3" + kWithName,
                       {space, id.name, kind == EntryKind::Table ? "TABLE" : "VIEW"});
  }
}

}  // namespace serac
