#include "catalog/sql/sql_store.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/lexer.h"
#include "base/text.h"
#include "base/utf8.h"
#include "catalog/sql/writer_queue.h"

namespace serac {
namespace {

thread_local SqlStore::Rider* current_rider = nullptr;

const std::string kOfNamespace = " WHERE catalog_name = ?1 AND namespace = ?2";
const std::string kInNamespace = " WHERE catalog_name = ?1 AND table_namespace = ?2";
const std::string kWithName = kInNamespace + " AND table_name = ?3";

/// Java's first layout has no iceberg_type, and holds only tables.
CatalogEntry entry_of(Properties& row) {
  return {row["iceberg_type"] == "VIEW" ? EntryKind::View : EntryKind::Table,
          row["metadata_location"]};
}

bool is_text(std::string_view name) { return !name.contains('\0') && is_valid_utf8(name); }

/// The catalog joins a namespace's levels with dots, so one that holds a dot cannot exist in it.
bool is_storable(const Namespace& space) {
  return !space.empty() && std::ranges::all_of(space, [](const std::string& level) {
    return !level.empty() && !level.contains('.') && is_text(level);
  });
}

}  // namespace

/// The statements that reads and writes share, on one connection.
class SqlStore::Rows {
 public:
  Rows(SqlConnection& connection, const std::string& name) : sql(connection), name_(name) {}

  /// As in Java, a namespace also exists through a table or namespace inside it.
  bool has_namespace(const Namespace& space) {
    if (!is_storable(space)) return false;
    const std::string name = join(space, ".");
    const std::string around =
        " WHERE catalog_name = ?1 AND substr({} || '.', 1, length(?2) + 1) = ?2 || '.'";
    return !sql.query("SELECT 1 FROM iceberg_namespace_properties" + kOfNamespace +
                          " UNION ALL SELECT 1 FROM iceberg_tables" + kInNamespace +
                          " UNION ALL SELECT 1 FROM iceberg_namespace_properties" +
                          replace_all(around, "{}", "namespace") +
                          " UNION ALL SELECT 1 FROM iceberg_tables" +
                          replace_all(around, "{}", "table_namespace") + " LIMIT 1",
                      {name_, name})
                .empty();
  }

  void require_namespace(const Namespace& space) {
    if (!has_namespace(space)) fail_no_namespace(space);
  }

  std::set<Namespace> children_of(const Namespace& parent) {
    std::set<Namespace> children;
    for (Properties& row : sql.query("SELECT namespace FROM iceberg_namespace_properties"
                                     " WHERE catalog_name = ?1 UNION SELECT table_namespace"
                                     " FROM iceberg_tables WHERE catalog_name = ?1",
                                     {name_})) {
      Namespace space = split(row["namespace"], '.');
      if (space.size() > parent.size() && std::equal(parent.begin(), parent.end(), space.begin())) {
        space.resize(parent.size() + 1);
        children.insert(std::move(space));
      }
    }
    return children;
  }

  std::optional<CatalogEntry> find(const TableId& id) {
    if (!is_storable(id.space) || !is_text(id.name)) return std::nullopt;
    auto rows = sql.query("SELECT * FROM iceberg_tables" + kWithName,
                          {name_, join(id.space, "."), id.name});
    return rows.empty() ? std::nullopt : std::optional(entry_of(rows[0]));
  }

  void require_free_name(const TableId& id) {
    check_catalog_name(id.name);
    require_namespace(id.space);
    require_free(id, find(id));
  }

  /// For a statement that takes a name: a rival that had not committed yet shows only here.
  int claim(const TableId& id, const std::string& statement, SqlConnection::Arguments arguments) {
    try {
      return sql.execute(statement, arguments);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::AlreadyExists) throw;
      fail(ErrorKind::AlreadyExists, "the table or view {} already exists", id.to_string());
    }
  }

  void insert(const TableId& id, EntryKind kind, const std::string& location) {
    require_free_name(id);
    const bool has_kinds = sql.has_column("iceberg_tables", "iceberg_type");
    if (!has_kinds && kind == EntryKind::View) {
      fail(ErrorKind::Unsupported,
           "the catalog has the layout from before views; if all its users know the newer one, run "
           "in its database: ALTER TABLE iceberg_tables ADD COLUMN iceberg_type VARCHAR(5)");
    }
    const std::string space = join(id.space, ".");
    claim(
        id,
        "INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location)"
        " VALUES (?1, ?2, ?3, ?4)",
        {name_, space, id.name, location});
    if (has_kinds) {
      sql.execute("UPDATE iceberg_tables SET iceberg_type = ?4" + kWithName,
                  {name_, space, id.name, kind == EntryKind::Table ? "TABLE" : "VIEW"});
    }
  }

  /// Even one that only checks writes its row, which keeps other writers off it until the commit.
  void update(const PointerMove& move) {
    const std::string space = join(move.id.space, ".");
    const std::string unmoved = kWithName + " AND metadata_location = ?4";
    const int changed =
        move.next == move.previous
            ? sql.execute(
                  "UPDATE iceberg_tables SET metadata_location = metadata_location" + unmoved,
                  {name_, space, move.id.name, move.previous})
            : sql.execute(
                  "UPDATE iceberg_tables SET previous_metadata_location = metadata_location,"
                  " metadata_location = ?5" +
                      unmoved,
                  {name_, space, move.id.name, move.previous, move.next});
    if (changed == 0) require_unmoved(move, std::nullopt);
  }

  SqlConnection& sql;

 private:
  const std::string& name_;
};

SqlStore::Rider::Rider(Database::Action action) : action_(std::move(action)) {
  current_rider = this;
}

SqlStore::Rider::~Rider() { current_rider = nullptr; }

void SqlStore::read(const std::function<void(Rows&)>& action) {
  database_->read([&](SqlConnection& connection) {
    Rows rows(connection, name_);
    action(rows);
  });
}

void SqlStore::write(const std::function<void(Rows&)>& action) {
  Rider* rider =
      current_rider != nullptr && !current_rider->has_committed_ ? current_rider : nullptr;
  database_->write([&](SqlConnection& connection) {
    if (rider != nullptr) rider->action_(connection);
    Rows rows(connection, name_);
    action(rows);
  });
  if (rider != nullptr) rider->has_committed_ = true;
}

void SqlStore::create_namespace(const Namespace& space, const Properties& properties) {
  for (const std::string& level : space) {
    if (level.empty() || level.contains('.')) {
      fail(ErrorKind::Invalid, "a level of a namespace cannot be empty or hold a dot");
    }
  }
  const std::string name = join(space, ".");
  check_catalog_name(name);
  Properties stored = properties;
  stored["exists"] = "true";
  write([&](Rows& rows) {
    if (rows.has_namespace(space)) {
      fail(ErrorKind::AlreadyExists, "the namespace {} already exists", dotted_name(space));
    }
    for (const auto& [key, value] : stored) {
      rows.sql.execute("INSERT INTO iceberg_namespace_properties VALUES (?1, ?2, ?3, ?4)",
                       {name_, name, key, value});
    }
  });
}

std::optional<Properties> SqlStore::find_namespace(const Namespace& space) {
  if (!is_storable(space)) return std::nullopt;
  std::optional<Properties> found;
  read([&](Rows& rows) {
    Properties properties;
    for (Properties& row :
         rows.sql.query("SELECT * FROM iceberg_namespace_properties" + kOfNamespace,
                        {name_, join(space, ".")})) {
      properties[row["property_key"]] = row["property_value"];
    }
    if (properties.empty() && !rows.has_namespace(space)) return;
    properties.erase("exists");
    found = std::move(properties);
  });
  return found;
}

void SqlStore::update_namespace(const Namespace& space, const Properties& set,
                                std::span<const std::string> unset) {
  const std::string name = join(space, ".");
  Properties stored = set;
  stored["exists"] = "true";
  write([&](Rows& rows) {
    rows.require_namespace(space);
    for (const std::string& key : unset) {
      rows.sql.execute(
          "DELETE FROM iceberg_namespace_properties" + kOfNamespace + " AND property_key = ?3",
          {name_, name, key});
    }
    for (const auto& [key, value] : stored) {
      rows.sql.execute(
          "INSERT INTO iceberg_namespace_properties VALUES (?1, ?2, ?3, ?4)"
          " ON CONFLICT (catalog_name, namespace, property_key)"
          " DO UPDATE SET property_value = excluded.property_value",
          {name_, name, key, value});
    }
  });
}

std::vector<Namespace> SqlStore::list_namespaces(const Namespace& parent) {
  std::set<Namespace> children;
  read([&](Rows& rows) {
    if (!parent.empty()) rows.require_namespace(parent);
    children = rows.children_of(parent);
  });
  return {children.begin(), children.end()};
}

void SqlStore::drop_namespace(const Namespace& space) {
  const std::string name = join(space, ".");
  read([&](Rows& rows) { rows.require_namespace(space); });
  write([&](Rows& rows) {
    if (!rows.children_of(space).empty() ||
        !rows.sql.query("SELECT 1 FROM iceberg_tables" + kInNamespace + " LIMIT 1", {name_, name})
             .empty()) {
      fail(ErrorKind::Invalid, "the namespace {} is not empty", dotted_name(space));
    }
    rows.sql.execute("DELETE FROM iceberg_namespace_properties" + kOfNamespace, {name_, name});
  });
}

std::string SqlStore::folder_in(const std::string& warehouse, const Namespace& space) const {
  std::string folder = warehouse;
  for (const std::string& level : space) folder += '/' + escape_path_segment(level);
  return folder;
}

std::optional<CatalogEntry> SqlStore::find(const TableId& id) {
  std::optional<CatalogEntry> entry;
  read([&](Rows& rows) { entry = rows.find(id); });
  return entry;
}

std::vector<TableId> SqlStore::list(const Namespace& space, EntryKind kind) {
  std::vector<Properties> found;
  read([&](Rows& rows) {
    rows.require_namespace(space);
    found =
        rows.sql.query("SELECT * FROM iceberg_tables" + kInNamespace, {name_, join(space, ".")});
  });
  std::vector<TableId> ids;
  for (Properties& row : found) {
    if (entry_of(row).kind == kind) ids.emplace_back(space, row["table_name"]);
  }
  std::ranges::sort(ids);
  return ids;
}

std::shared_ptr<const CatalogEntries> SqlStore::all_entries() {
  const std::lock_guard lock(entries_mutex_);
  std::string version = database_->version();
  if (!version.empty() && version == entries_version_) return entries_;
  CatalogEntries entries;
  read([&](Rows& rows) {
    for (Properties& row :
         rows.sql.query("SELECT * FROM iceberg_tables WHERE catalog_name = ?1", {name_})) {
      entries.emplace(TableId{split(row["table_namespace"], '.'), row["table_name"]},
                      entry_of(row));
    }
  });
  entries_version_ = std::move(version);
  return entries_ = std::make_shared<const CatalogEntries>(std::move(entries));
}

void SqlStore::rename(const TableId& id, EntryKind kind, const TableId& new_id) {
  require_kind(id, find(id), kind);
  write([&](Rows& rows) {
    require_kind(id, rows.find(id), kind);
    rows.require_free_name(new_id);
    const int changed = rows.claim(
        new_id, "UPDATE iceberg_tables SET table_namespace = ?4, table_name = ?5" + kWithName,
        {name_, join(id.space, "."), id.name, join(new_id.space, "."), new_id.name});
    if (changed == 0) require_kind(id, std::nullopt, kind);
  });
}

void SqlStore::drop(const TableId& id, EntryKind kind) {
  require_kind(id, find(id), kind);
  write([&](Rows& rows) {
    require_kind(id, rows.find(id), kind);
    const int changed = rows.sql.execute("DELETE FROM iceberg_tables" + kWithName,
                                         {name_, join(id.space, "."), id.name});
    if (changed == 0) require_kind(id, std::nullopt, kind);
  });
}

void SqlStore::drop_unmoved(const PointerMove& move) {
  const TableId& id = move.id;
  write([&](Rows& rows) {
    rows.update(move);
    rows.sql.execute("DELETE FROM iceberg_tables" + kWithName,
                     {name_, join(id.space, "."), id.name});
  });
}

void SqlStore::move(EntryKind kind, std::span<const PointerMove> moves) {
  // In one order for all writers, so that two never wait for each other's rows.
  std::vector<const PointerMove*> ordered;
  for (const PointerMove& move : moves) ordered.push_back(&move);
  std::ranges::sort(ordered, {}, &PointerMove::id);
  write([&](Rows& rows) {
    for (const PointerMove* move : ordered) {
      move->previous.empty() ? rows.insert(move->id, kind, move->next) : rows.update(*move);
    }
  });
}

std::shared_ptr<void> SqlStore::take_turn(const TableId& id, const std::stop_token& stop) {
  const std::string path = database_->path();
  return path.empty() ? PointerStore::take_turn(id, stop)
                      : wait_for_turn(queue_path_of(path), id.to_string(), stop);
}

/// Locations are absolute, so the tables of a copied warehouse still lie in the original.
void SqlStore::check_owns_files(const TableState& table) {
  if (is_remote(table.metadata->location)) return;
  std::filesystem::path folder = std::filesystem::absolute(local_path(table.metadata->location));
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    std::error_code missing;
    if (std::filesystem::equivalent(folder / "catalog.db", database_->path(), missing)) return;
    if (std::filesystem::is_regular_file(folder / "catalog.db", missing)) {
      fail(ErrorKind::Invalid,
           "the files of {} lie in another warehouse, '{}', as they do after a warehouse is copied",
           table.id.to_string(), folder.string());
    }
  }
}

}  // namespace serac
