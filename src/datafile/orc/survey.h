#pragma once

#include "datafile/file_survey.h"

namespace serac {

/// ORC's plain timestamp is taken as Iceberg's timestamp: the wall clock of the writer's zone. A
/// file of a transactional Hive table is ErrorKind::Unsupported.
FileSurvey survey_orc(const InputFile& file);

}  // namespace serac
