#pragma once

#include "simulation/ingest_run.h"

namespace serac::simulation {

/// Throws a Violation unless:
///  - each snapshot holds what the topic gives up to its offsets, and what the other writer did in
///    its ancestors, and a key that is updated by position keeps its row id;
///  - a job moves only its own offsets, and only on, and nobody else moves or loses them;
///  - the watermark follows from the records so far, and never goes back;
///  - the dead letters have each bad record up to those offsets, none twice, and nothing else;
///  - check_fencing() holds, and no operation met an error that nothing explains;
///  - in the end the table has the whole topic, and all its snapshots can be read.
/// It uses Serac's readers, and none of the code of ingest.
///
/// Ordered deletes are noted in another table first, which no crash or rollback undoes. Until such
/// a delete is read again, its key may miss the changes that the delete will undo.
void check_ingest(IngestRun& run);

}  // namespace serac::simulation
