#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "serac/properties.h"
#include "serac/schema.h"
#include "serac/table.h"

namespace serac {

class CatalogBackend;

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

/// The namespaces and tables of a warehouse. Safe to share between threads, and copies share one
/// connection. Names are dotted, "shop.orders"; a part that holds a dot goes in double quotes.
class Catalog {
 public:
  /// Opens the embedded catalog in a folder, which the first write creates.
  static Catalog open(std::string_view warehouse, const Properties& conf = {});

  void create_namespace(std::string_view name, const Properties& properties = {});
  bool has_namespace(std::string_view name) const;
  /// The namespaces directly under `parent`, or at the top.
  std::vector<std::string> list_namespaces(std::string_view parent = {}) const;
  /// The namespace must be empty.
  void drop_namespace(std::string_view name);

  Table create_table(std::string_view name, const Schema& schema, const TableOptions& options = {});
  bool has_table(std::string_view name) const;
  Table load_table(std::string_view name) const;
  std::vector<std::string> list_tables(std::string_view in_namespace) const;
  /// Forgets the table and leaves its files.
  void drop_table(std::string_view name);
  /// Forgets the table and deletes every file that its metadata reaches.
  void purge_table(std::string_view name);

 private:
  friend struct Internals;
  explicit Catalog(std::shared_ptr<CatalogBackend> backend) : backend_(std::move(backend)) {}
  std::shared_ptr<CatalogBackend> backend_;
};

}  // namespace serac
