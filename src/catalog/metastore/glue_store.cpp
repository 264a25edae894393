#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/lexer.h"
#include "base/properties.h"
#include "base/text.h"
#include "catalog/config/catalog_kinds.h"
#include "catalog/metastore/glue_client.h"
#include "catalog/metastore/metastore.h"

namespace serac::glue {
namespace {

/// Copies those of the members that a record has.
void copy_members(JsonWriter& out, const Json& record,
                  std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (const auto value = record.find(key)) out.key(key).raw(value->text());
  }
}

/// Glue refuses control characters, other than the `allowed`.
std::string glue_text(std::string_view text, size_t most_characters, std::string_view allowed) {
  text = first_code_points(text, most_characters);
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    const bool is_c1 =
        byte == 0xC2 && i + 1 < text.size() && static_cast<uint8_t>(text[i + 1]) < 0xA0;
    const bool is_control = is_c1 || byte < 0x20 || byte == 0x7F;
    plain += is_control && !allowed.contains(text[i]) ? ' ' : text[i];
    if (is_c1) ++i;
  }
  return plain;
}

void write_database(JsonWriter& out, const Namespace& space, Properties properties,
                    const Json* old) {
  out.key("DatabaseInput").begin_object().key("Name").string(space[0]);
  if (const auto location = properties.extract("location"))
    out.key("LocationUri").string(location.mapped());
  if (const auto comment = properties.extract("comment"))
    out.key("Description").string(comment.mapped());
  if (old != nullptr)
    copy_members(out, *old,
                 {"CreateTableDefaultPermissions", "TargetDatabase", "FederatedDatabase"});
  out.key("Parameters").properties(properties).end_object();
}

Properties properties_of_database(const Json& record) {
  Properties properties = record.properties_at("Parameters");
  if (const auto location = record.find("LocationUri"))
    properties["location"] = location->as_string();
  if (const auto comment = record.find("Description")) properties["comment"] = comment->as_string();
  return properties;
}

/// By the column's name.
Properties comments_in(const Json* record) {
  Properties comments;
  const auto storage = record != nullptr ? record->find("StorageDescriptor") : std::nullopt;
  if (!storage) return comments;
  for (const Json& column : storage->items_at("Columns")) {
    comments.emplace(column.string_at("Name"), column.string_at("Comment"));
  }
  return comments;
}

void write_additional_locations(JsonWriter& out, const TableMetadata& table) {
  std::set<std::string_view> locations;
  for (const char* key : {"write.data.path", "write.metadata.path", "write.object-storage.path",
                          "write.folder-storage.path"}) {
    if (const auto location = find_property(table.properties, key)) locations.insert(*location);
  }
  out.key("AdditionalLocations").begin_array();
  for (const std::string_view location : locations) out.string(location);
  out.end_array();
}

/// As Java does, it lists the columns of older schemas too, which Lake Formation's grants may name.
void write_storage(JsonWriter& out, const TableMetadata& table, const Json* old) {
  constexpr size_t kMaxCommentCharacters = 255;
  const Properties old_comments = comments_in(old);
  out.key("StorageDescriptor")
      .begin_object()
      .key("Location")
      .string(table.location)
      .key("Columns")
      .begin_array();
  std::vector<const Schema*> schemas{&table.schema()};
  for (const auto& schema : table.schemas) schemas.push_back(schema.get());
  std::set<std::string> written;
  for (const Schema* schema : schemas) {
    for (const Field& field : schema->fields) {
      if (!written.insert(field.name).second) continue;
      out.begin_object()
          .key("Name")
          .string(field.name)
          .key("Type")
          .string(hive_type_of(field.type));
      const std::string comment =
          field.doc.empty() ? first_property(old_comments, {field.name}) : field.doc;
      if (!comment.empty())
        out.key("Comment").string(glue_text(comment, kMaxCommentCharacters, "\t"));
      out.key("Parameters")
          .properties({{"iceberg.field.id", std::to_string(field.id)},
                       {"iceberg.field.optional", field.required ? "false" : "true"},
                       {"iceberg.field.current", schema == schemas[0] ? "true" : "false"}});
      out.end_object();
    }
  }
  write_additional_locations(out.end_array(), table);
  out.end_object();
}

void write_table(JsonWriter& out, const PointerMove& move, const Json* old) {
  Properties parameters = old != nullptr ? old->properties_at("Parameters") : Properties();
  point_parameters(parameters, move);
  out.key("DatabaseName").string(move.id.space[0]).key("TableInput").begin_object();
  out.key("Name")
      .string(move.id.name)
      .key("TableType")
      .string("EXTERNAL_TABLE")
      .key("Parameters")
      .properties(parameters);
  write_storage(out, *move.table, old);
  if (old != nullptr) copy_members(out, *old, {"Owner", "Retention"});
  if (const auto comment = find_property(move.table->properties, "comment")) {
    out.key("Description").string(glue_text(*comment, 2048, "\t\r\n"));
  } else if (old != nullptr) {
    copy_members(out, *old, {"Description"});
  }
  out.end_object();
}

std::vector<HiveColumn> glue_columns(const std::vector<Json>& records) {
  std::vector<HiveColumn> columns;
  for (const Json& one : records)
    columns.emplace_back(one.string_at("Name"), one.string_at("Type"), one.string_at("Comment"));
  return columns;
}

HiveStorage glue_storage(const Json& record) {
  HiveStorage storage{record.string_at("Location"), record.string_at("InputFormat"), "",
                      Properties()};
  if (const auto serde = record.find("SerdeInfo")) {
    storage.serde_library = serde->string_at("SerializationLibrary");
    storage.serde = serde->properties_at("Parameters");
  }
  return storage;
}

std::optional<CatalogEntry> entry_of(const std::unique_ptr<JsonDocument>& reply) {
  return reply ? entry_in(reply->root()["Table"].properties_at("Parameters")) : std::nullopt;
}

Client::Members naming(const Namespace& space, std::string_view key) {
  return [=](JsonWriter& out) { out.key(key).string(space[0]); };
}

Client::Members naming(const TableId& id, std::string_view key = "Name") {
  return [=](JsonWriter& out) {
    out.key("DatabaseName").string(id.space[0]).key(key).string(id.name);
  };
}

class GlueStore final : public PointerStore, public Metastore {
 public:
  GlueStore(const Properties& settings, std::shared_ptr<Runtime> runtime)
      : client_(settings, std::move(runtime)),
        skips_archive_(bool_property(settings, "glue.skip-archive", true)) {}

  void create_namespace(const Namespace& space, const Properties& properties) override {
    check_metastore_name(space);
    client_.change("CreateDatabase",
                   [&](JsonWriter& out) { write_database(out, space, properties, nullptr); });
  }

  std::optional<Properties> find_namespace(const Namespace& space) override {
    const auto reply = find_database(space);
    return reply ? std::optional(properties_of_database(reply->root()["Database"])) : std::nullopt;
  }

  void update_namespace(const Namespace& space, const Properties& set,
                        std::span<const std::string> unset) override {
    const auto reply = load_database(space);
    const Json old = reply->root()["Database"];
    Properties properties = overlaid(properties_of_database(old), set);
    for (const std::string& key : unset) properties.erase(key);
    client_.change("UpdateDatabase", [&](JsonWriter& out) {
      write_database(out.key("Name").string(space[0]), space, properties, &old);
    });
  }

  std::vector<Namespace> list_namespaces(const Namespace& parent) override {
    std::vector<Namespace> spaces;
    if (!parent.empty()) {
      load_database(parent);
      return spaces;
    }
    client_.for_each(
        "GetDatabases", [](JsonWriter&) {}, "DatabaseList",
        [&](const Json& one) { spaces.push_back({one.string_at("Name")}); });
    std::ranges::sort(spaces);
    return spaces;
  }

  /// Glue itself would drop its tables with it.
  void drop_namespace(const Namespace& space) override {
    load_database(space);
    client_.for_each("GetTables", naming(space, "DatabaseName"), "TableList", [&](const Json&) {
      fail(ErrorKind::Invalid, "the namespace {} is not empty", dotted_name(space));
    });
    client_.change("DeleteDatabase", naming(space, "Name"));
  }

  std::string folder_in(const std::string& warehouse, const Namespace& space) const override {
    return std::format("{}/{}.db", warehouse, space.at(0));
  }

  std::optional<CatalogEntry> find(const TableId& id) override { return entry_of(find_record(id)); }

  std::vector<TableId> list(const Namespace& space, EntryKind kind) override {
    load_database(space);
    std::vector<TableId> ids;
    if (kind == EntryKind::View) return ids;
    client_.for_each("GetTables", naming(space, "DatabaseName"), "TableList", [&](const Json& one) {
      const std::optional<CatalogEntry> entry = entry_in(one.properties_at("Parameters"));
      if (entry && entry->kind == kind) ids.emplace_back(space, one.string_at("Name"));
    });
    std::ranges::sort(ids);
    return ids;
  }

  /// Glue cannot rename, so the table has both names for a moment.
  void rename(const TableId& id, EntryKind kind, const TableId& new_id) override {
    const auto reply = find_record(id);
    const std::optional<CatalogEntry> entry = entry_of(reply);
    require_kind(id, entry, kind);
    require_free_name(new_id);
    client_.change("CreateTable", [&](JsonWriter& out) {
      out.key("DatabaseName")
          .string(new_id.space[0])
          .key("TableInput")
          .begin_object()
          .key("Name")
          .string(new_id.name);
      copy_members(
          out, reply->root()["Table"],
          {"Description", "Owner", "Retention", "StorageDescriptor", "TableType", "Parameters"});
      out.end_object();
    });
    try {
      require_unmoved({id, entry->metadata_location, ""}, find(id));
      forget_hive_table(id);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::CommitUnknown) forget_hive_table(new_id);
      throw;
    }
  }

  void drop(const TableId& id, EntryKind kind) override {
    require_kind(id, find(id), kind);
    forget_hive_table(id);
  }

  std::string_view move_limit() const override { return "Glue cannot commit tables together"; }

  void move(EntryKind kind, std::span<const PointerMove> moves) override {
    if (kind == EntryKind::View) fail(ErrorKind::Unsupported, "Glue has no Iceberg views");
    const PointerMove& move = moves[0];
    if (move.previous.empty()) {
      require_free_name(move.id);
      return client_.change("CreateTable",
                            [&](JsonWriter& out) { write_table(out, move, nullptr); });
    }
    const auto reply = find_record(move.id);
    require_unmoved(move, entry_of(reply));
    const Json old = reply->root()["Table"];
    client_.change("UpdateTable", [&](JsonWriter& out) {
      out.key("VersionId")
          .string(old["VersionId"].as_string())
          .key("SkipArchive")
          .boolean(skips_archive_);
      write_table(out, move, &old);
    });
  }

  Metastore* metastore() override { return this; }

  std::optional<MetastoreTable> find_hive_table(const TableId& id) override {
    const auto reply = find_record(id);
    if (!reply || entry_of(reply)) return std::nullopt;
    const Json record = reply->root()["Table"];
    if (record.string_at("TableType").ends_with("VIEW")) return MetastoreTable{.is_view = true};
    const Json storage = record["StorageDescriptor"];
    MetastoreTable found{false, glue_columns(storage.items_at("Columns")),
                         glue_columns(record.items_at("PartitionKeys")), glue_storage(storage),
                         record.properties_at("Parameters")};
    if (found.partition_columns.empty()) return found;
    client_.for_each("GetPartitions", naming(id, "TableName"), "Partitions", [&](const Json& one) {
      found.partitions.emplace_back(one["Values"].as_strings(),
                                    glue_storage(one["StorageDescriptor"]));
    });
    return found;
  }

  std::function<void()> set_aside(const TableId& id, const TableId& /*backup*/) override {
    fail(ErrorKind::Unsupported,
         "Glue cannot rename {} to make way: give the new table another name, with into => 'db.t'",
         id.to_string());
  }

  void forget_hive_table(const TableId& id) override { client_.change("DeleteTable", naming(id)); }

 private:
  std::unique_ptr<JsonDocument> find_database(const Namespace& space) const {
    return is_metastore_name(space) ? client_.find("GetDatabase", naming(space, "Name")) : nullptr;
  }

  std::unique_ptr<JsonDocument> load_database(const Namespace& space) const {
    auto reply = find_database(space);
    if (!reply) fail_no_namespace(space);
    return reply;
  }

  std::unique_ptr<JsonDocument> find_record(const TableId& id) const {
    return is_metastore_name(id) ? client_.find("GetTable", naming(id)) : nullptr;
  }

  void require_free_name(const TableId& id) const {
    check_metastore_name(id);
    load_database(id.space);
    const auto reply = find_record(id);
    require_free(id, entry_of(reply));
    if (reply) fail_taken_by_hive(id);
  }

  const Client client_;
  const bool skips_archive_;
};

}  // namespace
}  // namespace serac::glue

namespace serac {

std::shared_ptr<PointerStore> open_glue_store(const Properties& settings,
                                              const std::shared_ptr<Runtime>& runtime) {
  return std::make_shared<glue::GlueStore>(settings, runtime);
}

}  // namespace serac
