#include "ingest/batch.h"

#include <algorithm>

namespace serac::ingestion {

void Batch::cut_to(int64_t count) {
  records = count;
  ends = starts;
  idle.clear();
  is_last = false;
  for (Chunk& chunk : chunks) {
    chunk.records.resize(std::min(count, std::ssize(chunk.records)));
    count -= std::ssize(chunk.records);
    for (const Record& record : chunk.records) ends[record.partition] = record.next;
  }
}

}  // namespace serac::ingestion
