#include "support/data_file.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>

#include "datafile/arrow_types.h"
#include "datafile/data_file_reader.h"
#include "datafile/file_survey.h"
#include "spec/schema.h"
#include "support/checks.h"
#include "support/memory_io.h"

namespace serac::fuzz {
namespace {

/// A few bytes can rightly hold billions of rows.
constexpr int kMostWindows = 3;

/// A test for each column with bounds, so that indexes and bloom filters are read.
Expr filter_within(const FileSurvey& survey, size_t choice) {
  constexpr std::array kTests{Op::In, Op::Less, Op::GreaterEqual, Op::NotIn};
  std::vector<Expr> tests;
  for (const ColumnMetrics& metrics : survey.metrics) {
    const Type& type = find_field(survey.fields, metrics.field_id)->type;
    if (!metrics.upper || is_unordered(type.id)) continue;
    if (const auto bound = from_bound(type, *metrics.upper))
      tests.push_back(predicate(kTests[choice % kTests.size()], metrics.field_id, type, {*bound}));
  }
  return conjunction(std::move(tests));
}

void promote(std::vector<Field>& fields) {
  for (Field& field : fields) {
    if (field.type.id == TypeId::Int) field.type.id = TypeId::Long;
    if (field.type.id == TypeId::Float) field.type.id = TypeId::Double;
    if (field.type.id == TypeId::Decimal) field.type.precision = 38;
    promote(field.type.fields);
  }
}

/// Few writers mark a variant's group as one.
void find_variants(std::vector<Field>& fields) {
  for (Field& field : fields) {
    if (find_field_named(field.type.fields, "metadata")) field.type = Type{TypeId::Variant};
    find_variants(field.type.fields);
  }
}

void read_windows(DataFileReader& reader, std::span<const Field> fields, size_t step) {
  int windows = 0;
  while (const auto cursor = reader.next_part(always(true))) {
    while (const auto window = cursor->next()) {
      std::vector<uint32_t> offsets;
      for (size_t row = (window->rows - 1) % step; row < window->rows; row += step)
        offsets.push_back(row);
      const RowSelection rows{offsets.size(), step > 1 ? offsets.data() : nullptr};
      for (size_t column = 0; column < fields.size(); ++column) {
        const auto array =
            arrow::MakeArray(to_plain(cursor->read(column, rows), to_arrow(fields[column].type)));
        require(array->length() == std::ssize(offsets), "a column has the rows asked for");
        require(array->Validate().ok(), "a column is a sound array");
      }
      if (++windows == kMostWindows) return;
    }
  }
}

}  // namespace

void read_data_file(std::string_view bytes, FileFormat format) {
  const FileSurvey survey = survey_file(*file_of(bytes), format);
  const NameMapping mapping = extend_mapping({}, {}, Schema{survey.fields});
  const DataFile file{.format = format,
                      .path = "data",
                      .record_count = survey.rows,
                      .file_size = std::ssize(bytes)};
  const Context context = memory_context();
  context.io->write_file(file.path, bytes);
  const auto read = [&](std::span<const Field> fields, const Expr& filter, size_t step) {
    FileRequest request{.schema = fields, .name_mapping = &mapping, .filter = filter};
    for (const Field& field : fields) request.columns.push_back({&field});
    attempt([&] { read_windows(*open_data_file(context, file, request), fields, step); });
  };
  read(survey.fields, filter_within(survey, bytes.size()), 3);
  std::vector<Field> fields = survey.fields;
  find_variants(fields);
  if (bytes.size() % 3 == 0) promote(fields);
  read(fields, always(true), 1);
}

}  // namespace serac::fuzz
