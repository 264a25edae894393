#include "migrate/source_rows.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/error.h"
#include "datafile/arrow_stream.h"
#include "datafile/arrow_values.h"
#include "datafile/file_survey.h"
#include "migrate/text/records.h"
#include "migrate/text/row_parser.h"
#include "scan/table_reader.h"

namespace serac::hive {
namespace {

constexpr int64_t kBatchRows = 64 << 10;
constexpr int64_t kBatchBytes = 4 << 20;

/// Gives the table's fields the ids that they have in a file, or else ids that it does not use.
void renumber(Type& parent, const FieldIds& stored_ids, int32_t& last_id) {
  for (Field& field : parent.fields) {
    const auto stored = stored_ids.find(field.id);
    field.id = stored != stored_ids.end() ? stored->second : ++last_id;
    // It is for the writer to refuse a NULL.
    field.required = parent.id == TypeId::Map && field.name == "key";
    renumber(field.type, stored_ids, last_id);
  }
}

/// A table that exists only to read one shape's files.
MetadataPtr table_of_shape(const Intake& intake, size_t shape) {
  const std::vector<Field>& columns = intake.table.metadata->schema().fields;
  const Schema stored{intake.survey.shapes[shape].fields};
  FieldIds stored_ids;
  for (const auto& [stored_id, id] : intake.columns.shapes[shape]) stored_ids[id] = stored_id;
  Type row = struct_type(columns);
  int32_t last_id = highest_field_id(stored);
  renumber(row, stored_ids, last_id);

  PartitionSpec spec;
  for (const Field& column : intake.columns.partition_columns) {
    const auto place = std::ranges::find(columns, column.id, &Field::id) - columns.begin();
    const auto id = static_cast<int32_t>(kFirstPartitionFieldId + spec.fields.size());
    spec.fields.emplace_back(row.fields[place].id, id, column.name);
  }
  auto metadata = std::make_shared<TableMetadata>();
  metadata->schemas = {std::make_shared<const Schema>(std::move(row.fields))};
  metadata->specs = {std::move(spec)};
  metadata->current_schema_id = metadata->default_spec_id = 0;
  metadata->properties.emplace(kNameMappingProperty,
                               mapping_to_json(extend_mapping({}, {}, stored)));
  return metadata;
}

void read_shape(const Intake& intake, size_t shape, const VisitRows& visit) {
  auto tasks = std::make_shared<std::vector<ScanTask>>();
  for (const SurveyedFile& file : intake.survey.files) {
    if (file.shape != shape) continue;
    tasks->emplace_back().file = {.format = intake.survey.shapes[shape].format,
                                  .path = file.source.location,
                                  .partition = intake.partitions[file.source.partition],
                                  .record_count = file.rows,
                                  .file_size = file.source.size};
  }
  TableState table = intake.table;
  table.metadata = table_of_shape(intake, shape);
  const auto reader = read_in_order({.table = table,
                                     .version = current_version(*table.metadata),
                                     .stop = intake.stop,
                                     .tasks = std::move(tasks)},
                                    table.metadata->schema().fields);
  while (const auto batch = next_batch(*reader)) visit(batch);
}

/// Puts the parsed columns in the table's order, with those that no line holds.
std::shared_ptr<arrow::RecordBatch> take_batch(const Intake& intake, const SourceFile& file,
                                               RowParser& parser) {
  const int64_t rows = parser.rows();
  const arrow::ArrayVector parsed = parser.take();
  const std::vector<int32_t>& in_text = intake.columns.text_columns;
  const std::vector<Field>& in_folders = intake.columns.partition_columns;
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const Field& field : intake.table.metadata->schema().fields) {
    const auto text = std::ranges::find(in_text, field.id);
    const auto folder = std::ranges::find(in_folders, field.id, &Field::id);
    if (folder != in_folders.end()) {
      const Value& value = intake.partitions[file.partition][folder - in_folders.begin()];
      arrays.push_back(repeat_value(field.type, value, rows));
    } else if (text != in_text.end()) {
      arrays.push_back(parsed[text - in_text.begin()]);
    } else {
      arrays.push_back(repeat_default(field, &Field::initial_default, rows));
    }
    fields.push_back(arrow::field(field.name, arrays.back()->type()));
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), rows, std::move(arrays));
}

/// Returns a complaint if no line has the delimiter.
std::string read_text(const Intake& intake, const SourceFile& file, const VisitRows& visit) {
  const TextFormat format = text_format_of(intake.source.serde);
  std::vector<const Field*> columns;
  for (const int32_t id : intake.columns.text_columns) {
    columns.push_back(find_field(intake.table.metadata->schema().fields, id));
  }
  RowParser parser(format, columns);
  int64_t bytes = 0;
  const auto input = open_unchanged(*intake.table.context.io, file);
  try {
    for_each_record(*input, file.location, format, [&](std::string_view record, int64_t number) {
      parser.add(record, number);
      bytes += std::ssize(record);
      if (parser.rows() < kBatchRows && bytes < kBatchBytes) return;
      throw_if_stopped(intake.stop);
      bytes = 0;
      visit(take_batch(intake, file, parser));
    });
    if (parser.rows() > 0) visit(take_batch(intake, file, parser));
  } catch (...) {
    throw_if_stopped(intake.stop);
    rethrow_in("file", file.location, ErrorKind::Corrupt);
  }
  return parser.lacks_delimiter()
             ? std::format("file '{}': {}", file.location, parser.delimiter_advice())
             : "";
}

}  // namespace

void DelimiterSigns::add(const DelimiterSigns& later) {
  is_in_some_file |= later.is_in_some_file;
  if (complaint.empty()) complaint = later.complaint;
}

void DelimiterSigns::check(const HiveTable& source) const {
  // Files from before a table had a second column have no delimiter.
  if (is_in_some_file && source.serde.contains("field.delim")) return;
  if (!complaint.empty()) fail(ErrorKind::Invalid, "{}", complaint);
}

DelimiterSigns read_source_rows(const Intake& intake, const VisitRows& visit) {
  const std::vector<SurveyedFile>& files = intake.survey.files;
  for (size_t shape = 0; shape < intake.columns.shapes.size(); ++shape) {
    read_shape(intake, shape, visit);
  }
  std::vector<DelimiterSigns> by_file(files.size());
  intake.table.context.runtime->pool.for_each(files.size(), [&](size_t i) {
    throw_if_stopped(intake.stop);
    if (files[i].shape) return;
    by_file[i].complaint = read_text(intake, files[i].source, visit);
    by_file[i].is_in_some_file = by_file[i].complaint.empty();
  });
  DelimiterSigns signs;
  for (const DelimiterSigns& one : by_file) signs.add(one);
  return signs;
}

int64_t count_source_rows(const Intake& intake, const SurveyedFile& file) {
  throw_if_stopped(intake.stop);
  const auto input = open_unchanged(*intake.table.context.io, file.source);
  return decoding("file", file.source.location, [&] {
    if (file.shape) return survey_file(*input, intake.survey.shapes[*file.shape].format).rows;
    int64_t rows = 0;
    for_each_record(*input, file.source.location, text_format_of(intake.source.serde),
                    [&](std::string_view, int64_t) {
                      if (++rows % kBatchRows == 0) throw_if_stopped(intake.stop);
                    });
    return rows;
  });
}

}  // namespace serac::hive
