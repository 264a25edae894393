#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <stop_token>
#include <thread>

#include "ingest/batch.h"

namespace serac::ingestion {

/// Fills the next batch on a thread of its own, while the last one is committed.
class Feed {
 public:
  /// Hands a source's records to the feed until it ends. It may throw once it is stopped.
  using Reader = std::function<void(Feed& feed, const std::stop_token& stop)>;

  Feed(Offsets start, int64_t batch_bytes, Reader reader);

  /// Waits until the batch is full or the last, or for the deadline or a stop. Once it has given
  /// all that was read, it throws what the reader has thrown.
  Batch take(std::chrono::steady_clock::time_point deadline, const std::stop_token& stop);
  /// Ends the reader, and keeps what it has read.
  void close();
  /// How many records the source has beyond these offsets, as far as it is known. Thread-safe.
  int64_t lag_behind(const Offsets& committed) const;

  // The rest is for the reader.

  /// Copies the records, and waits while the batch is full.
  void add(std::span<const Record> records);
  /// Where a partition starts, or goes on after offsets that hold no record.
  void move_to(int32_t partition, Position position);
  /// Ends the wait for this batch.
  void flush();
  void set_form(Form form);
  void set_topic(std::string id, int32_t partition_count);
  /// A record makes a partition busy again.
  void set_idle(int32_t partition, bool is_idle);
  void set_end(int32_t partition, int64_t offset);

 private:
  void store(Record record);
  void run(const Reader& reader, const std::stop_token& stop);

  const int64_t batch_bytes_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Batch batch_;
  int64_t bytes_ = 0;
  std::map<int32_t, int64_t> source_ends_;
  std::exception_ptr failure_;
  bool is_flushed_ = false;
  std::stop_token reader_stop_;
  std::jthread thread_;
};

}  // namespace serac::ingestion
