#include "ingest/batch.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace serac::ingestion {

Batch Batch::split_at(int64_t count) {
  std::vector<Chunk> own = std::exchange(chunks, {});
  may_wait = false;
  Batch rest = *this;
  chunks = std::move(own);
  rest.records -= count;
  records = count;
  ends = starts;
  idle.clear();
  is_last = false;
  for (Chunk& chunk : chunks) {
    const auto cut = chunk.records.begin() + std::min(count, std::ssize(chunk.records));
    if (cut != chunk.records.end())
      rest.chunks.emplace_back().records.assign(cut, chunk.records.end());
    chunk.records.erase(cut, chunk.records.end());
    count -= std::ssize(chunk.records);
    for (const Record& record : chunk.records) ends[record.partition] = record.next;
  }
  rest.starts = ends;
  return rest;
}

void Batch::put_after(Batch earlier) {
  chunks.insert(chunks.begin(), std::move_iterator(earlier.chunks.begin()),
                std::move_iterator(earlier.chunks.end()));
  records += earlier.records;
  for (const auto& [partition, position] : earlier.starts) starts[partition] = position;
}

}  // namespace serac::ingestion
