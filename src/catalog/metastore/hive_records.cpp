#include "catalog/metastore/hive_records.h"

#include "base/properties.h"
#include "base/text.h"
#include "catalog/metastore/hive_client.h"
#include "spec/metadata_json.h"
#include "spec/schema_json.h"
#include "spec/view_metadata.h"

namespace serac::hms {
namespace {

using thrift::Kind;
using thrift::text;

/// The default width of the metastore's column, in Hive 2 and later.
constexpr size_t kMaxParameterBytes = 32'672;

thrift::Value storage_record(const Schema& schema, const std::string& location, bool for_hive) {
  constexpr size_t kMaxCommentCharacters = 255;
  std::vector<thrift::Value> columns;
  for (const Field& field : schema.fields) {
    thrift::Value& made = columns.emplace_back(thrift::record());
    made.set(column::kName, text(field.name)).set(column::kType, text(hive_type_of(field.type)));
    if (!field.doc.empty())
      made.set(column::kComment,
               text(std::string(first_code_points(field.doc, kMaxCommentCharacters))));
  }
  const std::string own = "org.apache.iceberg.mr.hive.HiveIceberg";
  thrift::Value library = thrift::record();
  library.set(
      serde::kLibrary,
      text(for_hive ? own + "SerDe" : "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"));
  library.set(serde::kParameters, thrift::text_map({}));
  thrift::Value record = thrift::record();
  record.set(storage::kColumns, thrift::list(Kind::Struct, std::move(columns)))
      .set(storage::kLocation, text(location));
  record.set(storage::kInputFormat,
             text(for_hive ? own + "InputFormat" : "org.apache.hadoop.mapred.FileInputFormat"));
  record.set(storage::kOutputFormat,
             text(for_hive ? own + "OutputFormat" : "org.apache.hadoop.mapred.FileOutputFormat"));
  return record.set(storage::kSerde, std::move(library));
}

template <typename Item, typename Write>
std::string json_of(const Item& item, Write write) {
  JsonWriter out;
  write(out, item);
  return out.take();
}

/// What tools that browse the metastore show. An empty one is to be removed.
Properties summary_parameters(const TableMetadata& table) {
  const SnapshotPtr snapshot = table.current_snapshot();
  Properties summary = snapshot ? snapshot->summary : Properties();
  return {{"uuid", table.uuid},
          {"snapshot-count", std::to_string(table.snapshots.size())},
          {"current-snapshot-id", snapshot ? std::to_string(snapshot->id) : ""},
          {"current-snapshot-timestamp-ms", snapshot ? std::to_string(snapshot->timestamp_ms) : ""},
          {"current-snapshot-summary", snapshot ? JsonWriter().properties(summary).take() : ""},
          {"current-schema", json_of(table.schema(), write_schema)},
          {"default-partition-spec",
           table.spec().fields.empty() ? "" : json_of(table.spec(), write_spec)},
          {"default-sort-order",
           table.sort_order().fields.empty() ? "" : json_of(table.sort_order(), write_sort_order)},
          {"numFiles", summary["total-data-files"]},
          {"numRows", summary["total-records"]},
          {"totalSize", summary["total-files-size"]},
          {"external.table.purge", first_property(table.properties, {"gc.enabled"})}};
}

std::vector<HiveColumn> columns_of(const thrift::Value& records) {
  std::vector<HiveColumn> columns;
  for (const thrift::Value& one : records.items) {
    columns.emplace_back(one[column::kName].text, one[column::kType].text,
                         one[column::kComment].text);
  }
  return columns;
}

HiveStorage storage_of(const thrift::Value& record) {
  const thrift::Value& library = record[storage::kSerde];
  return {record[storage::kLocation].text, record[storage::kInputFormat].text,
          library[serde::kLibrary].text, library[serde::kParameters].as_properties()};
}

}  // namespace

Properties namespace_properties(const thrift::Value& record) {
  Properties properties = record[database::kParameters].as_properties();
  properties["location"] = record[database::kLocation].text;
  if (record[database::kDescription].is_present())
    properties["comment"] = record[database::kDescription].text;
  return properties;
}

void set_namespace_properties(thrift::Value& record, Properties properties) {
  const auto take = [&](const char* key) {
    auto found = properties.extract(key);
    return found ? text(std::move(found.mapped())) : thrift::Value();
  };
  if (thrift::Value location = take("location"); location.is_present())
    record.set(database::kLocation, std::move(location));
  record.set(database::kDescription, take("comment"));
  record.set(database::kParameters, thrift::text_map(properties));
}

thrift::Value new_table_record(const TableId& id, const std::string& owner, int64_t now_ms) {
  thrift::Value record = thrift::record();
  record.set(table::kName, text(id.name))
      .set(table::kDatabase, text(id.space[0]))
      .set(table::kOwner, text(owner));
  record.set(table::kCreated, thrift::integer(now_ms / 1000))
      .set(table::kAccessed, thrift::integer(now_ms / 1000));
  return record.set(table::kRetention, thrift::integer(INT32_MAX))
      .set(table::kPartitionKeys, thrift::list(Kind::Struct, {}));
}

void describe_in(thrift::Value& record, const PointerMove& move) {
  Properties parameters = record[table::kParameters].as_properties();
  const Properties& own = move.table ? move.table->properties : move.view->properties;
  for (const std::string& key : move.removed_properties) parameters.erase(key);
  Properties described = overlaid(
      own, move.table ? summary_parameters(*move.table) : Properties{{"uuid", move.view->uuid}});
  const bool for_hive = move.table && bool_property(own, "engine.hive.enabled",
                                                    parameters.contains("storage_handler"));
  described["storage_handler"] =
      for_hive ? "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler" : "";
  // It would make the metastore treat the table as Hive's.
  described["transactional"] = "";
  // Java would refuse an encrypted table by the hash of an older version, which only it can renew.
  described["metadata_hash"] = "";
  for (auto& [key, value] : described) {
    value.empty() || value.size() > kMaxParameterBytes ? void(parameters.erase(key))
                                                       : void(parameters[key] = std::move(value));
  }
  point_parameters(parameters, move);
  if (move.table) {
    parameters["EXTERNAL"] = "TRUE";
    record.set(table::kType, text("EXTERNAL_TABLE"));
    record.set(table::kStorage,
               storage_record(move.table->schema(), move.table->location, for_hive));
  } else {
    const std::vector<ViewSql>& sql = move.view->version().sql;
    const thrift::Value query = text(sql.empty() ? "" : sql[0].text);
    record.set(table::kType, text("VIRTUAL_VIEW"))
        .set(table::kViewText, query)
        .set(table::kExpandedViewText, query);
    record.set(table::kStorage, storage_record(move.view->schema(), move.view->location, false));
  }
  record.set(table::kParameters, thrift::text_map(parameters));
}

MetastoreTable hive_table_of(const thrift::Value& record) {
  return {record[table::kType].text.ends_with("VIEW"),
          columns_of(record[table::kStorage][storage::kColumns]),
          columns_of(record[table::kPartitionKeys]), storage_of(record[table::kStorage]),
          record[table::kParameters].as_properties()};
}

MetastoreTable::Partition hive_partition_of(const thrift::Value& record) {
  return {record[partition::kValues].as_texts(), storage_of(record[partition::kStorage])};
}

}  // namespace serac::hms
