#pragma once

#include "catalog/metastore/metastore.h"
#include "catalog/metastore/thrift.h"

// Between a Hive Metastore's records and Serac's, as Iceberg's HiveCatalog lays them out.

namespace serac::hms {

/// "location" and "comment" have fields of their own.
Properties namespace_properties(const thrift::Value& database);
void set_namespace_properties(thrift::Value& database, Properties properties);

thrift::Value new_table_record(const TableId& id, const std::string& owner, int64_t now_ms);
/// Points the record at the move's next file, and describes what is in that.
void describe_in(thrift::Value& record, const PointerMove& move);

/// Without its partitions.
MetastoreTable hive_table_of(const thrift::Value& record);
MetastoreTable::Partition hive_partition_of(const thrift::Value& record);

}  // namespace serac::hms
