#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "serac/ingest.h"
#include "text/csv_layout.h"

// Records as a source gives them. A file is one partition, and its offsets count its records.

namespace serac::ingestion {

/// Where reading goes on.
struct Position {
  int64_t offset = 0;
  /// Of a file: a checksum of the records before it.
  uint32_t checksum = 0;

  bool operator==(const Position&) const = default;
};
using Offsets = std::map<int32_t, Position>;

struct Record {
  int32_t partition = 0;
  /// What a user knows it by: its offset in Kafka, or its line in a file.
  int64_t number = 0;
  Position next{};
  /// They are in its chunk's memory.
  std::optional<std::string_view> key{};
  std::optional<std::string_view> value{};
};

/// Records that one thread decodes.
struct Chunk {
  std::vector<Record> records;
  /// Never grows beyond what it has reserved.
  std::vector<char> memory;
};

/// How a source's records are written.
struct Form {
  InputFormat format = InputFormat::Jsonl;
  std::optional<text::CsvLayout> csv{};
  /// From the header of an Avro file.
  std::string avro_schema{};
};

/// What one commit takes from a source.
struct Batch {
  Form form{};
  /// Tells a topic from a later one of its name.
  std::string source_id{};
  /// All that the source has, even those of other jobs.
  int32_t partition_count = 1;
  std::vector<Chunk> chunks{};
  int64_t records = 0;
  /// For each partition that the job reads, before and after the records.
  Offsets starts{};
  Offsets ends{};
  std::set<int32_t> idle{};
  /// Whether it has reached the size of a commit.
  bool is_full = false;
  /// Whether the source has no more.
  bool is_last = false;

  /// Whether another follows, with which it could be committed.
  bool may_wait = false;

  /// Keeps the first records, and ends where they do. The rest's bytes stay in this one's memory.
  Batch split_at(int64_t count);
  void put_after(Batch earlier);
};

}  // namespace serac::ingestion
