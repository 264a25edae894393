#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "serac/properties.h"
#include "serac/schema.h"
#include "serac/table.h"

namespace serac {

class CatalogBackend;
class MultiTableTransaction;

struct TableOptions {
  /// As in PARTITIONED BY: "day(ts), bucket(16, id)".
  std::string partition_by{};
  /// As in WRITE ORDERED BY: "country, amount desc nulls last".
  std::string sort_by{};
  /// Iceberg's table properties, "format-version" among them.
  Properties properties{};
  /// The default is a folder in the warehouse.
  std::string location{};
};

/// A query that is kept under a name.
struct View {
  /// Of its rows.
  Schema schema;
  /// The query by dialect, such as "duckdb" or "spark".
  Properties sql;
  /// Where names without a namespace are looked up. The default is the view's own.
  std::string default_namespace{};
  Properties properties{};
};

/// Changes to any number of tables that commit together or not at all. Its tables show the catalog
/// as it was when the transaction began, with its own changes. One that is destroyed before
/// commit() changes nothing, and its tables can no longer be used. One thread uses it and them at a
/// time.
class Transaction {
 public:
  Transaction(Transaction&&) noexcept = default;
  ~Transaction();

  Table load_table(std::string_view name);
  /// Takes a table of the catalog at the version that its handle shows, so that the commit also
  /// conflicts with what came since. The transaction must not have that table yet.
  Table join(const Table& table);
  Table create_table(std::string_view name, const Schema& schema, const TableOptions& options = {});

  /// Throws ErrorKind::Conflict, naming the snapshot, if another writer has changed what the
  /// changes rely on. After a commit, its tables are ordinary ones.
  void commit(const std::stop_token& stop = {});

 private:
  friend class Catalog;
  explicit Transaction(std::shared_ptr<MultiTableTransaction> state) : state_(std::move(state)) {}
  std::shared_ptr<MultiTableTransaction> state_;
};

/// Arguments for Catalog::load().
struct CatalogAddress {
  std::string name;
  Properties conf;
};

/// The namespaces, tables and views of a warehouse. Safe to share between threads, and copies share
/// one connection. Names are dotted, "shop.orders"; a part that holds a dot goes in double quotes.
class Catalog {
 public:
  /// Opens the embedded catalog in a folder, which the first write creates.
  static Catalog open(std::string_view warehouse, const Properties& conf = {});
  /// Opens a catalog of any kind that .pyiceberg.yaml or the environment sets up, with `conf` over
  /// its settings. Without a name, it is the one that `conf` describes by uri, type or warehouse,
  /// or else the default one, or else the embedded one in ./warehouse. The tables of the other
  /// catalogs that are set up go by their full names: "prod.shop.orders".
  static Catalog load(std::string_view name = {}, const Properties& conf = {});
  /// What load() would open, for another process: with the settings that files and the environment
  /// add, secrets included, and with absolute paths.
  static CatalogAddress resolve(std::string_view name = {}, const Properties& conf = {});

  void create_namespace(std::string_view name, const Properties& properties = {});
  bool has_namespace(std::string_view name) const;
  Properties namespace_properties(std::string_view name) const;
  void update_namespace(std::string_view name, const Properties& set,
                        const std::vector<std::string>& unset = {});
  /// The namespaces directly under `parent`, or at the top.
  std::vector<std::string> list_namespaces(std::string_view parent = {}) const;
  /// The namespace must be empty.
  void drop_namespace(std::string_view name);

  Table create_table(std::string_view name, const Schema& schema, const TableOptions& options = {});
  bool has_table(std::string_view name) const;
  Table load_table(std::string_view name) const;
  std::vector<std::string> list_tables(std::string_view in_namespace) const;
  /// Adds a table that exists already, by one of its metadata files.
  Table register_table(std::string_view name, std::string_view metadata_file);
  /// Its files stay where they are.
  void rename_table(std::string_view name, std::string_view new_name);
  /// Forgets the table and leaves its files.
  void drop_table(std::string_view name);
  /// Forgets the table and deletes every file that its metadata reaches.
  void purge_table(std::string_view name);

  void create_view(std::string_view name, const View& view);
  /// Earlier versions stay in its history, and its properties are added to.
  void replace_view(std::string_view name, const View& view);
  View load_view(std::string_view name) const;
  std::vector<std::string> list_views(std::string_view in_namespace) const;
  void drop_view(std::string_view name);

  Transaction begin();

  /// Adds a new master key to the file that the setting encryption.keyfile names.
  void create_master_key(std::string_view name) const;

 private:
  friend struct Internals;
  explicit Catalog(std::shared_ptr<CatalogBackend> backend) : backend_(std::move(backend)) {}
  std::shared_ptr<CatalogBackend> backend_;
};

}  // namespace serac
