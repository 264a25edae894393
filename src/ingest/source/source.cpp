#include "ingest/source/source.h"

#include <format>

namespace serac::ingestion {

std::string SourceName::place_of(const Record& record, const Form& form) const {
  if (kind == Kind::Topic) {
    return std::format("topic {}, partition {}, offset {}", shown, record.partition, record.number);
  }
  return std::format("{}, {} {}", shown, form.avro_schema.empty() ? "line" : "record",
                     record.number);
}

}  // namespace serac::ingestion
