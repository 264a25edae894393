#include "datafile/orc/survey.h"

#include "base/error.h"
#include "datafile/orc/file_schema.h"
#include "datafile/orc/library.h"
#include "datafile/orc/reader.h"
#include "datafile/orc/statistics.h"
#include "spec/schema.h"

namespace serac {
namespace {

/// Its rows are inserts and deletes, with the table's columns inside them.
bool is_transactional(std::span<const Field> fields) {
  return fields.size() == 6 && fields[0].name == "operation" &&
         fields[1].name == "originalTransaction" && fields[5].name == "row";
}

void add_metrics(const StoredField& parent, std::span<const Field> fields,
                 OrcStatistics& statistics, FileSurvey& survey) {
  for (size_t i = 0; i < fields.size(); ++i) {
    const Type& type = fields[i].type;
    if (type.id == TypeId::Struct) add_metrics(parent.children[i], type.fields, statistics, survey);
    if (is_nested(type.id) || type.id == TypeId::Variant) continue;
    const auto [range, nulls] = statistics.of(parent.children[i].column, type);
    ColumnMetrics metrics{.field_id = fields[i].id, .values = survey.rows, .nulls = nulls};
    if (is_floating(type.id) && !range.may_have_nan) metrics.nans = 0;
    if (range.lower) metrics.lower = to_bound(type, *range.lower);
    if (range.upper) metrics.upper = to_bound(type, *range.upper);
    survey.metrics.push_back(std::move(metrics));
  }
}

}  // namespace

FileSurvey survey_orc(const InputFile& file) {
  return reading_orc([&] {
    const std::unique_ptr<orc::Reader> reader = open_orc_reader(file);
    const DescribedSchema schema = describe_orc(reader->getType());
    FileSurvey survey = schema.survey();
    if (is_transactional(survey.fields)) {
      fail(ErrorKind::Unsupported,
           "it belongs to a transactional Hive table, and holds changes in place of rows");
    }
    const std::vector<FilePart> stripes = stripes_of(*reader);
    survey.rows = total_rows(stripes);
    for (const FilePart& stripe : stripes) survey.split_offsets.push_back(stripe.offset);
    OrcStatistics statistics(*reader, reader->getStatistics(), 0, stripes.size(), survey.rows);
    add_metrics(schema.stored().root, survey.fields, statistics, survey);
    std::erase_if(survey.quirks, [&](const auto& one) {
      return one.second == Quirk::LocalClock && statistics.is_in_utc();
    });
    return survey;
  });
}

}  // namespace serac
