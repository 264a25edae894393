#pragma once

#include "datafile/file_survey.h"

namespace serac {

/// Avro keeps no statistics and is split anywhere, so there are no metrics or split offsets.
FileSurvey survey_avro(const InputFile& file);

}  // namespace serac
