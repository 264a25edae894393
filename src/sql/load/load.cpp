#include "serac/load.h"

#include <algorithm>
#include <duckdb/common/types/data_chunk.hpp>
#include <functional>
#include <set>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "base/wording.h"
#include "catalog/borrowed_namespace.h"
#include "commit/alterations.h"
#include "commit/growth.h"
#include "commit/table_agreement.h"
#include "commit/table_transaction.h"
#include "sql/catalog/table_parts.h"
#include "sql/insert/batch_builder.h"
#include "sql/load/parquet_files.h"
#include "sql/load/parquet_types.h"
#include "sql/load/text_files.h"
#include "sql/modify/destination.h"
#include "sql/names.h"
#include "sql/session_state.h"
#include "table/internals.h"
#include "text/given_types.h"
#include "write/table_writer.h"

namespace serac::sql {
namespace {

constexpr int kFirstVersionWithNanoseconds = 3;
constexpr int kMaxAttempts = 3;
constexpr int kMaxMergeAttempts = 20;

void check_options(const LoadOptions& options) {
  if (options.files.empty()) fail(ErrorKind::Invalid, "there are no files to load");
  text::check_text_options(options.text);
}

void apply_types(std::vector<Field>& fields, const text::GivenTypes& types,
                 const std::string& prefix) {
  for (Field& field : fields) {
    const std::string path = prefix + text::fold_case(field.name);
    const auto given = types.find(path);
    if (given != types.end() && field.id < 0) field.type = given->second;
    apply_types(field.type.fields, types, path + '.');
  }
}

int64_t write_all(Cursor cursor, std::span<const Field> columns, TableWriter& writer) {
  constexpr int64_t kBatchBytes = int64_t{4} << 20;
  BatchBuilder builder(columns);
  int64_t rows = 0;
  while (const auto chunk = cursor.next()) {
    rows += static_cast<int64_t>(chunk->size());
    builder.append(*chunk);
    if (builder.bytes() >= kBatchBytes) writer.write(builder.take());
  }
  if (builder.rows() > 0) writer.write(builder.take());
  return rows;
}

/// " (id long, name string)", cut short for a wide table.
std::string columns_in_brief(std::span<const Field> fields) {
  constexpr size_t kShownColumns = 20;
  std::vector<std::string> columns;
  for (const Field& field : fields.first(std::min(fields.size(), kShownColumns))) {
    const std::string type = field.type.to_string();
    columns.push_back(quote_name_if_needed(field.name) + ' ' + type.substr(0, type.find('<')));
  }
  if (fields.size() > kShownColumns) {
    columns.push_back(std::format("and {} more", fields.size() - kShownColumns));
  }
  return " (" + join(columns, ", ") + ")";
}

class Loader {
 public:
  Loader(Engine& engine, const LoadOptions& options, const std::vector<text::SourceFile>& parquet,
         const std::vector<text::SourceFile>& text)
      : engine_(engine),
        options_(options),
        types_(text::parse_types(options.types)),
        parquet_(engine, parquet),
        text_(text) {
    for (const auto* files : {&parquet, &text}) {
      for (const text::SourceFile& file : *files) {
        for (std::string& name : file.folder_columns()) folder_columns_.insert(std::move(name));
      }
    }
  }

  LoadResult append_to(const Destination& destination) const {
    const TableState& table = destination.table;
    const Schema& schema = table.metadata->schema();
    const bool merges = options_.merge_schema;
    const bool nanoseconds = table.metadata->format_version >= kFirstVersionWithNanoseconds;
    check_agrees(
        table, options_.partition_by.empty() ? std::nullopt : std::optional(options_.partition_by),
        options_.sort_by, options_.properties);
    if (!merges) text::check_types(schema.fields, types_);
    TextFiles text(
        engine_, text_,
        {.options = options_.text,
         .fields = merges ? with_parquet_columns(schema.fields, nanoseconds) : schema.fields,
         .merge_schema = merges,
         .nanosecond_types = nanoseconds,
         .types = types_});
    return write(text, &destination, [&] {
      text::check_types(text.fields(), types_);
      TableTransaction transaction(engine_.catalog(), table);
      std::vector<Alteration> growth = growth_of(schema.fields, text.fields());
      if (!growth.empty()) alter_table(transaction, std::move(growth));
      return transaction;
    });
  }

  LoadResult create(const TableId& id) const {
    const bool nanoseconds =
        integer_property(options_.properties, "format-version", kDefaultFormatVersion) >=
        kFirstVersionWithNanoseconds;
    TextFiles text(engine_, text_,
                   {.options = options_.text,
                    .fields = with_parquet_columns({}, nanoseconds),
                    .new_table = true,
                    .merge_schema = options_.merge_schema,
                    .nanosecond_types = nanoseconds,
                    .types = types_});
    if (text.fields().empty()) fail(ErrorKind::Invalid, "'{}' has no columns", options_.files[0]);
    std::optional<BorrowedNamespace> space;
    const LoadResult result = write(text, nullptr, [&] {
      text::check_types(text.fields(), types_);
      if (!space) space.emplace(*engine_.catalog(), id.space);
      return TableTransaction::create(
          engine_.catalog(), id, {text.fields()},
          {options_.partition_by, options_.sort_by, options_.properties});
    });
    space->keep();
    return result;
  }

 private:
  std::vector<Field> with_parquet_columns(std::vector<Field> fields, bool nanoseconds) const {
    fields = parquet_.merged_fields(std::move(fields));
    fit_new_columns(fields, nanoseconds);
    apply_types(fields, types_, "");
    return fields;
  }

  /// `existing` is null for a new table.
  LoadResult write(TextFiles& text, const Destination* existing,
                   const std::function<TableTransaction()>& begin) const {
    const bool creates = existing == nullptr;
    const WriteTarget target = creates ? WriteTarget() : existing->target;
    while (true) {
      TableTransaction transaction = begin();
      const std::optional<int64_t> rows = append_rows(text, transaction, target);
      if (!rows) continue;
      // A header alone says nothing of its columns' types, which could not be changed later.
      const bool commits = creates || *rows > 0;
      const TableState table =
          commits ? transaction.commit(engine_.stop_token()) : transaction.table();
      for (const std::string& notice : text.notices()) engine_.notify(notice);
      if (commits && !creates) {
        for (const Alteration& change :
             growth_of(existing->table.metadata->schema().fields, text.fields())) {
          engine_.notify(growth_notice(change));
        }
      }
      for (const std::string& name : folder_columns_) {
        if (text::match_field(table.metadata->schema().fields, name) != nullptr) continue;
        engine_.notify(
            std::format("Left out {0}, which is only in the names of folders ({0}=...)", name));
      }
      const std::string detected =
          text_.empty() ? "" : columns_in_brief(table.metadata->schema().fields);
      engine_.notify(std::format("Loaded {} into {}", counted(*rows, "row"),
                                 creates ? "the new table " + table.id.to_string() + detected
                                         : existing->name() + existing->remark(*rows > 0)));
      return {*rows, creates};
    }
  }

  /// As TextFiles::write(). The rows make one snapshot.
  std::optional<int64_t> append_rows(TextFiles& text, TableTransaction& transaction,
                                     const WriteTarget& target) const {
    if (parquet_.empty()) {
      return text.write(
          [&](const auto& select, auto) { return engine_.write(select, transaction, target); });
    }
    const TableState table = transaction.table();
    parquet_.check_columns(table.metadata->schema());
    if (text.empty() && parquet_.engine_reads_exactly(table.metadata->schema())) {
      return parquet_.write_with_engine(transaction, target);
    }
    TableWriter writer(table, engine_.stop_token());
    const std::optional<int64_t> text_rows = text.write([&](const auto& select, auto columns) {
      return write_all(engine_.query(select), columns, writer);
    });
    if (!text_rows) return std::nullopt;
    const int64_t rows = *text_rows + parquet_.write_with_arrow(writer);
    transaction.edit({target, writer.finish()});
    return rows;
  }

  Engine& engine_;
  const LoadOptions& options_;
  text::GivenTypes types_;
  ParquetFiles parquet_;
  std::vector<text::SourceFile> text_;
  std::set<std::string> folder_columns_;
};

/// A table, or a branch of one. Nothing if the name is free.
std::optional<Destination> find_destination(Engine& engine, const TableId& id) {
  CatalogBackend& catalog = *engine.catalog();
  if (const std::optional<TableState> table = resolve_table(catalog, id)) {
    return destination_of({*table, current_version(*table->metadata)}, engine.settings());
  }
  if (!names_part(id.name)) return std::nullopt;
  const Namespace above(id.space.begin(), id.space.end() - 1);
  const std::optional<TableState> owner = resolve_table(catalog, {above, id.space.back()});
  if (!owner) return std::nullopt;
  return destination_of(part_of(*owner, id.name), engine.settings());
}

LoadResult load_files(Engine& engine, const LoadOptions& options) {
  check_options(options);
  CatalogBackend& catalog = *engine.catalog();
  TableId id = TableId::parse(options.into);
  std::vector<text::SourceFile> parquet;
  std::vector<text::SourceFile> text;
  for (const std::string& path : options.files) {
    text::SourceFile file(path, catalog.context().runtime->temp_directory, engine.stop_token());
    (is_parquet(file) ? parquet : text).push_back(std::move(file));
  }
  const Loader loader(engine, options, parquet, text);

  for (int attempt = 1;; ++attempt) {
    if (const std::optional<Destination> destination = find_destination(engine, id)) {
      const TableState* table = &destination->table;
      try {
        return loader.append_to(*destination);
      } catch (const Error& error) {
        // Another load may have added columns, perhaps the same ones.
        if (error.kind() != ErrorKind::Conflict || !options.merge_schema) throw;
        const std::optional<TableState> now = catalog.find_table(table->id);
        if (!now || now->metadata->uuid != table->metadata->uuid || attempt >= kMaxMergeAttempts ||
            now->metadata->schema() == table->metadata->schema()) {
          throw;
        }
        continue;
      }
    }
    id.space = resolve_namespace(catalog, id.space).value_or(id.space);
    id = resolve_view_id(catalog, id).value_or(id);
    try {
      return loader.create(id);
    } catch (const Error& error) {
      if (!lost_race_to_create(error, catalog, id.space) || attempt >= kMaxAttempts) throw;
    }
  }
}

}  // namespace
}  // namespace serac::sql

namespace serac {

LoadResult load(Session& session, const LoadOptions& options) {
  auto& state = Internals::session(session);
  state.streaming.reset();
  state.begin_work();
  state.check_outside_transaction();
  return sql::load_files(state, options);
}

}  // namespace serac
