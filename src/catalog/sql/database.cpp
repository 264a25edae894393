#include "catalog/sql/database.h"

namespace serac {

void create_catalog_tables(SqlConnection& connection) {
  connection.create_table("iceberg_tables", R"((
      catalog_name VARCHAR(255) NOT NULL,
      table_namespace VARCHAR(255) NOT NULL,
      table_name VARCHAR(255) NOT NULL,
      metadata_location VARCHAR(1000),
      previous_metadata_location VARCHAR(1000),
      iceberg_type VARCHAR(5),
      PRIMARY KEY (catalog_name, table_namespace, table_name)))");
  connection.create_table("iceberg_namespace_properties", R"((
      catalog_name VARCHAR(255) NOT NULL,
      namespace VARCHAR(255) NOT NULL,
      property_key VARCHAR(255),
      property_value VARCHAR(1000),
      PRIMARY KEY (catalog_name, namespace, property_key)))");
}

bool has_catalog_tables(SqlConnection& connection) {
  return connection.has_column("iceberg_tables", "table_name") &&
         connection.has_column("iceberg_namespace_properties", "namespace");
}

}  // namespace serac
