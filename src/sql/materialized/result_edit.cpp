#include "sql/materialized/result_edit.h"

#include <format>

#include "base/text.h"
#include "base/wording.h"
#include "commit/table_transaction.h"
#include "sql/insert/batch_builder.h"
#include "sql/scan/scan_data.h"
#include "sql/types.h"
#include "sql/warehouse.h"

namespace serac::sql {

ResultEdit::ResultEdit(Engine& engine, TableState result)
    : engine_(engine),
      result_(std::move(result)),
      changes_(result_, {}, RowCommand::Merge, engine.stop_token()) {
  for (const Field& field : result_.metadata->schema().fields) {
    types_.push_back(to_duckdb(field.type));
  }
}

Node ResultEdit::rows() const {
  const Relation relation{result_, current_version(*result_.metadata)};
  std::vector<std::string> items;
  for (const Field& field : relation.schema().fields) {
    items.push_back(std::format("result.{} AS c{}", sql_name(field.name), items.size()));
  }
  const std::vector<Field> hidden = relation.metadata_fields();
  const std::vector<std::string> hidden_names = relation.metadata_names();
  for (const auto& [id, name] :
       {std::pair(kFileColumnId, "file"), {kPositionColumnId, "position"}}) {
    const auto place = std::ranges::find(hidden, id, &Field::id) - hidden.begin();
    items.push_back(std::format("result.{} AS {}", sql_name(hidden_names[place]), name));
  }
  return Composed(std::format("SELECT {} FROM {}.{}.{} result", join(items, ", "), kDatabaseName,
                              sql_name(join(result_.id.space, ".")), sql_name(result_.id.name)))
      .node();
}

void ResultEdit::remove(Node places) {
  Cursor cursor = engine_.select(as_statement(std::move(places)));
  while (const auto chunk = cursor.next()) {
    chunk->Flatten();
    const auto* files = duckdb::FlatVector::GetData<duckdb::string_t>(chunk->data[0]);
    const auto* positions = duckdb::FlatVector::GetData<int64_t>(chunk->data[1]);
    for (size_t first = 0, end = 0; first < chunk->size(); first = end) {
      while (end < chunk->size() && files[end] == files[first]) ++end;
      removed_ += changes_.remove({files[first].GetData(), files[first].GetSize()},
                                  {positions + first, positions + end});
    }
  }
}

void ResultEdit::add(Node rows) {
  const std::vector<Field>& fields = changes_.written_fields();
  Types types;
  for (const Field& field : fields) types.push_back(to_duckdb(field.type));
  // The NULL is the _row_id, where the table has them.
  Cursor cursor =
      engine_.select(as_statement(cast_to(types, selected("*, NULL", std::move(rows), {}))));
  BatchBuilder builder(fields);
  while (const auto chunk = cursor.next()) {
    builder.append(*chunk);
    added_ += static_cast<int64_t>(chunk->size());
    if (builder.is_full()) changes_.write(builder.take());
  }
  if (builder.rows() > 0) changes_.write(builder.take());
}

void ResultEdit::stage(TableTransaction& transaction) { transaction.edit(changes_.finish({})); }

}  // namespace serac::sql
