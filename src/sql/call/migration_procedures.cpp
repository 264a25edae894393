#include "base/error.h"
#include "base/text.h"
#include "commit/multi_table_transaction.h"
#include "migrate/hive_folder.h"
#include "migrate/metastore_source.h"
#include "migrate/migration.h"
#include "sql/call/procedure.h"
#include "sql/lookup.h"
#include "sql/names.h"

namespace serac::sql {
namespace {

struct Source {
  std::string path;
  std::optional<FileFormat> format{};
};

/// Reads `parquet`.`/path`, as Spark spells a folder, or a plain path, or a metastore's table.
Source source_of(Engine& engine, const std::string& text) {
  if (const auto space =
          is_metastore_name(to_lower(text)) ? Lookup(engine).current() : std::nullopt) {
    const std::string name = TableId{*space, text}.to_string();
    if (hive::metastore_source(*engine.catalog(), name)) return {name};
  }
  const std::vector<Token> tokens = tokenize(text);
  if (tokens.size() != 4 || !tokens[1].is(".") || tokens[2].kind != Token::Kind::QuotedName) {
    return {text};
  }
  const std::string format = to_lower(tokens[0].text);
  if (format != "parquet" && format != "orc" && format != "avro") {
    fail(
        ErrorKind::Invalid,
        "only parquet, orc and avro files can be adopted, not {}; `serac migrate --rewrite` copies "
        "text",
        tokens[0].text);
  }
  return {tokens[2].text, parse_file_format(format)};
}

MigrationResult run(Engine& engine, const Arguments& arguments, const Source& source,
                    const TableId& id, hive::Migration& migration) {
  if (arguments.integer("parallelism").value_or(1) < 1) {
    fail(ErrorKind::Invalid, "'parallelism' must be at least 1");
  }
  migration.options.stop = engine.stop_token();
  MigrationResult result;
  engine.transact([&](MultiTableTransaction& tables) {
    TableTransaction& transaction = migration.may_alter ? tables.of(id) : tables.of_existing(id);
    if (migration.may_alter && transaction.table().metadata) {
      fail(ErrorKind::AlreadyExists, "the table {} already exists; add_files adopts new files",
           id.to_string());
    }
    CatalogBackend& catalog = *engine.catalog();
    hive::HiveTable found =
        source.format ? hive::read_hive_folder(*catalog.context().io, source.path)
                      : hive::read_source(catalog, *catalog.context().io, source.path, false);
    found.format = source.format;
    result = hive::migrate_into(transaction, found, migration);
  });
  for (const std::string& notice : result.notices) engine.notify(notice);
  return result;
}

ResultRows create(Engine& engine, const Arguments& arguments, const Source& source,
                  const Name& name, const Properties& marks, const std::string& location = "") {
  const TableId id = spelt_as_taken(*engine.catalog(), Lookup(engine).new_table_id(name));
  hive::Migration migration{.hands_over = true};
  migration.location = arguments.text("location").value_or(location);
  migration.options.properties = arguments.map("properties");
  for (const auto& [key, value] : marks) migration.options.properties[key] = value;
  migration.choice.ignore_changes = arguments.boolean("ignore_missing_files").value_or(false);
  return {{long_value(run(engine, arguments, source, id, migration).files)}};
}

ResultRows call_add_files(Engine& engine, const Arguments& arguments) {
  hive::Migration migration{.may_alter = false, .hands_over = true};
  migration.choice.partition_filter = arguments.map("partition_filter");
  migration.choice.again = !arguments.boolean("check_duplicate_files").value_or(true);
  migration.choice.ignore_changes = arguments.boolean("ignore_changes").value_or(false);
  const MigrationResult result =
      run(engine, arguments, source_of(engine, *arguments.text("source_table")),
          Lookup(engine).load_table_id(arguments.table_name()), migration);
  return {{long_value(result.files), long_value(std::ssize(result.partitions))}};
}

ResultRows call_snapshot(Engine& engine, const Arguments& arguments) {
  return create(engine, arguments, source_of(engine, *arguments.text("source_table")),
                arguments.table_name(), {{"snapshot", "true"}, {"gc.enabled", "false"}});
}

/// Hive keeps shop.orders in shop.db/orders.
Name name_of_folder(const std::string& path) {
  const std::vector<std::string> folders = split(absolute_location(path), '/');
  const std::string& parent = folders[folders.size() - 2];
  if (!parent.ends_with(".db")) return {folders.back()};
  return {parent.substr(0, parent.size() - 3), folders.back()};
}

/// As in Spark, the Hive table gets another name first, which keeps its writers off it.
ResultRows take_over_name(Engine& engine, const Arguments& arguments, const std::string& text,
                          const hive::MetastoreSource& source) {
  engine.check_outside_transaction();
  const std::string folder = hive::read_metastore_table(source, false).folder;
  // Hive's folder stays as it is, so the new table's own files go beside it.
  std::string location = source.catalog->default_location(source.id);
  if (hive::lies_in(hive::real_location(location), folder) ||
      hive::lies_in(folder, hive::real_location(location))) {
    location = folder + "_iceberg";
  }
  const TableId backup{
      source.id.space,
      to_lower(arguments.text("backup_table_name").value_or(source.id.name + "_backup_"))};
  Name name = TableId::parse(to_lower(replace_all(text, "`", "\""))).space;
  const std::string backup_text = TableId{name, backup.name}.to_string();
  name.push_back(source.id.name);

  const std::function<void()> put_back = source.metastore().set_aside(source.id, backup);
  ResultRows rows;
  try {
    rows = create(engine, arguments, {backup_text}, name, {{"migrated", "true"}}, location);
  } catch (const Error& error) {
    try {
      put_back();
    } catch (const Error&) {
      fail(error.kind(), "{}; the Hive table is now {}", std::string_view(error.what()),
           backup.to_string());
    }
    throw;
  }
  if (arguments.boolean("drop_backup").value_or(false))
    source.metastore().forget_hive_table(backup);
  return rows;
}

ResultRows call_migrate(Engine& engine, const Arguments& arguments) {
  const Source source = source_of(engine, *arguments.text("table"));
  const bool is_named = arguments.text("into").has_value();
  const auto stored =
      source.format ? std::nullopt : hive::metastore_source(*engine.catalog(), source.path);
  if (stored && !is_named) return take_over_name(engine, arguments, source.path, *stored);
  if (arguments.text("backup_table_name")) {
    fail(ErrorKind::Invalid, "{}, so 'backup_table_name' has nothing to name",
         stored ? "with 'into' the Hive table keeps its name" : "a folder is in no catalog");
  }
  const Name name = is_named ? arguments.table_name("into") : name_of_folder(source.path);
  if (!is_named && name.size() == 1 && !Lookup(engine).current()) {
    fail(ErrorKind::Invalid, "name the table for '{}' with into => 'db.t', or USE a namespace",
         source.path);
  }
  return create(engine, arguments, source, name, {{"migrated", "true"}});
}

}  // namespace

std::vector<Procedure> migration_procedures() {
  using enum ParameterType;
  using Parameters = std::vector<Parameter>;
  using Result = std::vector<ResultColumn>;
  const Parameter table{"table", Text, true};
  const Parameter source{"source_table", Text, true};
  const Parameter properties{"properties", TextMap};
  const Parameter parallelism{"parallelism", Long};
  const Parameter ignore_missing{"ignore_missing_files", Boolean};
  return {
      Procedure{"add_files",
                Parameters{table,
                           source,
                           {"partition_filter", TextMap},
                           {"check_duplicate_files", Boolean},
                           parallelism,
                           {"ignore_changes", Boolean}},
                Result{{"added_files_count"}, {"changed_partition_count"}}, call_add_files},
      Procedure{"migrate",
                Parameters{table,
                           properties,
                           {"drop_backup", Boolean},
                           {"backup_table_name", Text},
                           parallelism,
                           ignore_missing,
                           {"into", Text}},
                Result{{"migrated_files_count"}}, call_migrate},
      Procedure{
          "snapshot",
          Parameters{source, table, {"location", Text}, properties, parallelism, ignore_missing},
          Result{{"imported_files_count"}}, call_snapshot},
  };
}

}  // namespace serac::sql
