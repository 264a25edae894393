#include "datafile/avro/survey.h"

#include "datafile/avro/reader.h"

namespace serac {

FileSurvey survey_avro(const InputFile& file) {
  const std::unique_ptr<DecodedFile> opened = open_avro(file);
  FileSurvey survey = opened->schema().survey();
  survey.rows = total_rows(opened->parts());
  return survey;
}

}  // namespace serac
