#include "datafile/file_survey.h"

#include <algorithm>

#include "base/error.h"
#include "datafile/avro/survey.h"
#include "datafile/orc/survey.h"
#include "datafile/parquet_read/survey.h"

namespace serac {

std::optional<FileFormat> detect_format(const InputFile& file) {
  const std::string start = file.read(0, std::min<int64_t>(file.size(), 4));
  if (start == "PAR1" || start == "PARE") return FileFormat::Parquet;
  if (start == "Obj\x01") return FileFormat::Avro;
  if (start.starts_with("ORC")) return FileFormat::Orc;
  return std::nullopt;
}

FileSurvey survey_file(const InputFile& file, FileFormat format) {
  switch (format) {
    case FileFormat::Parquet: return parquet_read::survey(file);
    case FileFormat::Orc: return survey_orc(file);
    case FileFormat::Avro: return survey_avro(file);
    default: fail(ErrorKind::Unsupported, "{} files hold no rows", file_format_name(format));
  }
}

}  // namespace serac
