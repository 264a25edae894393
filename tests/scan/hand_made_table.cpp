#include "scan/hand_made_table.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <gtest/gtest.h>

#include <format>

#include "catalog/config/open_catalog.h"
#include "commit/table_transaction.h"
#include "datafile/arrow_types.h"
#include "expr/filter_parser.h"
#include "support/context.h"

namespace serac::test {

HandMadeTable::HandMadeTable(const std::string& columns, const TableOptions& options,
                             const Properties& conf)
    : catalog_(open_embedded_catalog(folder_ / "warehouse", local_context(conf))) {
  catalog_->create_namespace({"db"}, {});
  state_ =
      TableTransaction::create(catalog_, {{"db"}, "t"}, Schema::parse(columns), options).commit();
}

std::vector<Field> HandMadeTable::fields(const std::vector<std::string>& names) const {
  std::vector<Field> all = fields();
  all.push_back({.name = "_file", .type = {TypeId::String}, .id = kFileColumnId});
  all.push_back({.name = "_pos", .type = {TypeId::Long}, .id = kPositionColumnId});
  std::vector<Field> chosen;
  for (const std::string& name : names) chosen.push_back(*find_field_named(all, name));
  return chosen;
}

std::string HandMadeTable::new_path() { return folder_ / std::format("file-{}", files_++); }

DataFile HandMadeTable::file(const arrow::RecordBatch& rows, const ParquetLayout& layout) {
  return write_with_arrow(new_path(), rows, layout);
}

DataFile HandMadeTable::file(const std::string& json, Partition partition) {
  DataFile data = file(*batch_of_json(fields(), json));
  data.partition = std::move(partition);
  return data;
}

DataFile HandMadeTable::position_deletes(
    const std::vector<std::pair<std::string, int64_t>>& positions) {
  const std::vector<Field> columns{
      {.name = "file_path", .type = {TypeId::String}, .id = kDeleteFilePathId},
      {.name = "pos", .type = {TypeId::Long}, .id = kDeletePositionId}};
  std::string json;
  for (const auto& [path, position] : positions) {
    json += std::format(R"({}["{}", {}])", json.empty() ? "" : ",", path, position);
  }
  DataFile deletes = file(*batch_of_json(columns, "[" + json + "]"));
  deletes.content = FileContent::PositionDeletes;
  return deletes;
}

DataFile HandMadeTable::equality_deletes(const std::vector<Field>& columns,
                                         std::vector<int32_t> ids, const std::string& json,
                                         Partition partition) {
  DataFile deletes = file(*batch_of_json(columns, json));
  deletes.content = FileContent::EqualityDeletes;
  deletes.equality_ids = std::move(ids);
  deletes.partition = std::move(partition);
  return deletes;
}

void HandMadeTable::commit(std::vector<DataFile> files) {
  TableTransaction transaction(catalog_, catalog_->load_table(state_.id));
  transaction.append(std::move(files));
  state_ = transaction.commit();
}

void HandMadeTable::change_schema(const std::function<void(std::vector<Field>&)>& change) {
  auto metadata = std::make_shared<TableMetadata>(*state_.metadata);
  auto schema = std::make_shared<Schema>(metadata->schema());
  change(schema->fields);
  metadata->current_schema_id = ++schema->id;
  metadata->schemas.push_back(schema);
  state_.metadata = metadata;
}

ScanSource HandMadeTable::source(const Expr& filter) const {
  return {.table = state_, .version = current_version(*state_.metadata), .filter = filter};
}

ScanSource HandMadeTable::source(const std::string& filter) const {
  return source(parse_filter(filter, state_.metadata->schema()));
}

std::vector<std::string> HandMadeTable::read(const std::string& filter,
                                             const std::vector<std::string>& names) const {
  return read_splits(source(filter), {.columns = names.empty() ? fields() : fields(names)});
}

std::vector<std::string> read_splits(const ScanSource& source, const ReadOptions& options,
                                     const Expr& hint) {
  TableReader reader(source, options);
  reader.set_hint(hint);
  std::vector<std::string> lines;
  for (int64_t index = 0; const auto split = reader.next_split(); ++index) {
    EXPECT_EQ(split->index(), index);
    while (const BatchPtr batch = split->next()) {
      EXPECT_GT(batch->num_rows(), 0);
      EXPECT_TRUE(options.keep_encodings ||
                  batch->schema()->Equals(to_arrow(options.columns), true));
      for (std::string& line : lines_of(*batch, options.columns)) lines.push_back(std::move(line));
    }
  }
  return lines;
}

}  // namespace serac::test
