#include "migrate/metastore_source.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "migrate/hive_folder.h"

namespace serac::hive {
namespace {

void refuse_if_not_plain(const MetastoreTable& table) {
  const std::string provider =
      to_lower(first_property(table.parameters, {"spark.sql.sources.provider", "table_type"}));
  if (table.is_view) fail(ErrorKind::Invalid, "it is a view");
  if (bool_property(table.parameters, "transactional", false)) {
    fail(ErrorKind::Unsupported,
         "it is a Hive ACID table, whose files record changes and aborted writes, not rows; have "
         "Hive copy it into a table that is not transactional");
  }
  if (table.parameters.contains("storage_handler") || table.storage.input_format.contains("hudi") ||
      (!provider.empty() && provider != "parquet" && provider != "orc" && provider != "avro" &&
       provider != "hive")) {
    fail(ErrorKind::Unsupported,
         "its files are laid out by {}; export its rows with its own engine",
         provider.empty() ? "another library" : provider);
  }
  if (table.parameters.contains("spark.sql.sources.schema.numPartCols") &&
      table.partitions.empty() &&
      find_property(table.parameters, "spark.sql.partitionProvider") != "catalog") {
    fail(ErrorKind::Unsupported,
         "the metastore does not list its partitions; name its folder instead");
  }
  if (!table.partition_columns.empty() &&
      equals_ignoring_case(first_property(table.parameters, {"projection.enabled"}), "true")) {
    fail(ErrorKind::Unsupported,
         "Athena projects its partitions, so the metastore does not list them; name its folder "
         "instead");
  }
}

/// Whether it is delimited text, as opposed to a format that describes itself.
bool is_delimited(const HiveStorage& storage, const MetastoreTable& table) {
  const std::string library = to_lower(storage.serde_library);
  if (library.contains("parquet") || library.contains("orcserde") || library.contains("avroserde"))
    return false;
  // Spark describes a table that Hive could not read as a file of sequences.
  if (find_property(table.parameters, "spark.sql.sources.provider").value_or("hive") != "hive")
    return false;
  if (!library.ends_with(".lazysimpleserde") ||
      !storage.input_format.ends_with(".TextInputFormat")) {
    fail(ErrorKind::Unsupported,
         "'{}' is read with {} and {}; Serac takes Parquet, ORC, Avro and delimited text",
         storage.location, storage.input_format, storage.serde_library);
  }
  return true;
}

/// Those that bear on how text is read. The ones that Serac cannot honour are refused later.
Properties text_settings(const HiveStorage& storage, const MetastoreTable& table) {
  Properties settings = overlaid(storage.serde, table.parameters);
  std::erase_if(settings, [](const auto& one) {
    const std::string& key = one.first;
    return !key.ends_with(".delim") && !key.starts_with("serialization.") &&
           !key.starts_with("skip.") && key != "timestamp.formats" &&
           key != "hive.lazysimple.extended_boolean_literal";
  });
  return settings;
}

/// Without what Hive and Spark keep for themselves, and what would not mean the same to Iceberg.
Properties users_properties(const MetastoreTable& table) {
  Properties properties = table.parameters;
  for (const char* key :
       {"EXTERNAL", "TRANSLATED_TO_EXTERNAL", "COLUMN_STATS_ACCURATE", "bucketing_version",
        "numFiles", "numFilesErasureCoded", "numPartitions", "numRows", "rawDataSize", "totalSize",
        "transient_lastDdlTime", "last_modified_by", "last_modified_time", "transactional",
        "external.table.purge", "table_type", "uuid", "format-version", "gc.enabled"}) {
    properties.erase(key);
  }
  std::erase_if(properties, [](const auto& one) {
    return std::ranges::any_of(
        std::array{"spark.", "avro.", "skip.", "serialization.", "write.", "serac."},
        [&](const char* prefix) { return one.first.starts_with(prefix); });
  });
  return properties;
}

std::string folder_of(const HiveStorage& storage) {
  // Spark's own tables keep it among their options.
  const std::string folder = first_property(storage.serde, {"path"});
  return real_location(folder.empty() ? storage.location : folder);
}

std::vector<Field> declared_columns(const MetastoreTable& table) {
  std::vector<Field> fields;
  // A table whose columns Hive could not describe has a stand-in for them.
  const bool has_own = table.columns.size() != 1 || table.columns[0].comment != "from deserializer";
  for (const auto* columns : {&table.columns, &table.partition_columns}) {
    for (const HiveColumn& column : *columns) {
      if (!has_own && columns == &table.columns) continue;
      try {
        fields.push_back(
            {.name = column.name, .type = Type::parse(column.type), .doc = column.comment});
      } catch (...) {
        rethrow_in("column", column.name, ErrorKind::Unsupported);
      }
    }
  }
  return fields;
}

HivePartition partition_from(const MetastoreTable& table, const MetastoreTable::Partition& stored) {
  if (stored.values.size() != table.partition_columns.size()) {
    fail(ErrorKind::Corrupt, "the partition in '{}' has the wrong number of values",
         stored.storage.location);
  }
  HivePartition partition{.folder = table.partition_columns.empty()
                                        ? folder_of(stored.storage)
                                        : real_location(stored.storage.location)};
  std::vector<std::string> names;
  for (size_t i = 0; i < stored.values.size(); ++i) {
    const std::string& value = stored.values[i];
    names.push_back(
        std::format("{}={}", table.partition_columns[i].name, replace_all(value, "/", "%2F")));
    partition.values.push_back(value == kNullPartition ? std::nullopt : std::optional(value));
  }
  partition.name = join(names, "/");
  return partition;
}

HiveTable describe(MetastoreTable stored, const Context& context, bool takes_text) {
  refuse_if_not_plain(stored);
  HiveTable table{.folder = folder_of(stored.storage),
                  .columns = declared_columns(stored),
                  .is_from_metastore = true,
                  .properties = users_properties(stored)};
  for (const HiveColumn& column : stored.partition_columns)
    table.partition_columns.push_back(column.name);
  if (stored.partition_columns.empty())
    stored.partitions.emplace_back(std::vector<std::string>(), stored.storage);
  if (stored.partitions.empty() && !files_under(*context.io, table.folder).empty()) {
    fail(ErrorKind::Unsupported,
         "the metastore lists no partitions, but '{}' has files; name its folder instead",
         table.folder);
  }
  std::ranges::sort(stored.partitions, {}, &MetastoreTable::Partition::values);

  std::optional<Properties> text;
  for (const MetastoreTable::Partition& partition : stored.partitions) {
    table.partitions.push_back(partition_from(stored, partition));
    if (!is_delimited(partition.storage, stored)) continue;
    if (!takes_text)
      fail(ErrorKind::Unsupported,
           "it holds text, which cannot be adopted; `serac migrate --rewrite` copies it");
    if (text && *text != text_settings(partition.storage, stored)) {
      fail(ErrorKind::Unsupported,
           "its partitions of text differ in their layout; migrate their folders one by one");
    }
    text = text_settings(partition.storage, stored);
  }
  table.serde = text.value_or(Properties());

  std::vector<std::vector<SourceFile>> files(table.partitions.size());
  context.pool_for(table.folder).for_each(files.size(), [&](size_t i) {
    files[i] = files_under(*context.io, table.partitions[i].folder);
  });
  std::unordered_map<std::string, size_t> seen;
  for (size_t i = 0; i < files.size(); ++i) {
    for (SourceFile& file : files[i]) {
      const auto [first, is_new] = seen.try_emplace(file.location, i);
      if (first->second != i) {
        fail(ErrorKind::Invalid, "'{}' is in two partitions, {} and {}", file.location,
             table.partitions[first->second].name, table.partitions[i].name);
      }
      file.partition = i;
      if (is_new) table.files.push_back(std::move(file));
    }
  }
  return table;
}

}  // namespace

std::optional<MetastoreSource> metastore_source(CatalogBackend& catalog, std::string_view text) {
  if (text.contains('/')) return std::nullopt;
  TableId id;
  try {
    id = TableId::parse(to_lower(replace_all(text, "`", "\"")));
  } catch (const Error&) {
    return std::nullopt;
  }
  CatalogBackend& owner = catalog.owner_of(id.space);
  return owner.metastore() == nullptr ? std::nullopt : std::optional(MetastoreSource{&owner, id});
}

HiveTable read_metastore_table(const MetastoreSource& source, bool takes_text) {
  std::optional<MetastoreTable> stored = source.metastore().find_hive_table(source.id);
  if (!stored && source.catalog->find_table(source.id)) {
    fail(ErrorKind::Invalid, "{} is an Iceberg table already", source.id.to_string());
  }
  if (!stored) fail(ErrorKind::NotFound, "the metastore has no table {}", source.id.to_string());
  try {
    return describe(*std::move(stored), source.catalog->context(), takes_text);
  } catch (const Error&) {
    rethrow_in("the Hive table", source.id.to_string(), ErrorKind::Invalid);
  }
}

HiveTable read_source(CatalogBackend& catalog, FileIO& io, std::string_view text, bool takes_text) {
  const std::optional<MetastoreSource> named = metastore_source(catalog, text);
  return named ? read_metastore_table(*named, takes_text) : read_hive_folder(io, text);
}

}  // namespace serac::hive
