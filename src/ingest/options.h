#pragma once

#include "serac/ingest.h"

namespace serac::ingestion {

/// Throws at options that are out of range, do not go together, or would have no effect. Fills in
/// the format where a schema tells it.
IngestOptions checked(IngestOptions options);

}  // namespace serac::ingestion
