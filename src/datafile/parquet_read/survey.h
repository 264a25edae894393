#pragma once

#include "datafile/file_survey.h"

namespace serac::parquet_read {

/// As survey_file(). INT96 is timestamptz, as in Spark.
FileSurvey survey(const InputFile& file);

}  // namespace serac::parquet_read
