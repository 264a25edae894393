#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "catalog/table_state.h"
#include "commit/ingest_state.h"
#include "ingest/batch.h"

namespace serac::ingestion {

/// How far all of a table's sources have come, as of one snapshot. Times are in microseconds.
struct Ledger {
  struct Partition {
    /// Nothing for a pipe, and for one that only another job is to read.
    std::optional<Position> position{};
    /// It is complete up to this time.
    std::optional<int64_t> time{};
    bool is_idle = false;

    bool operator==(const Partition&) const = default;
  };
  struct Source {
    std::string id{};
    /// Whether it counts for the watermark, and whether it has ended.
    bool is_timed = false;
    bool is_done = false;
    std::map<int32_t, Partition> partitions{};
    /// By column, what a file has shown of its numbers and dates: "comma", "dmy".
    Properties spellings{};

    bool operator==(const Source&) const = default;
  };

  std::map<std::string, Source, std::less<>> sources{};
  std::optional<int64_t> watermark{};
  /// Of the first and the last snapshot that ingest made.
  std::optional<HistoryPlace> first{};
  HistoryPlace last{};

  /// That of the current snapshot. Throws if it was lost.
  static Ledger of(const TableState& table);
  static Ledger parse(std::string_view json);
  std::string to_json() const;

  /// Moves the times of some of a source's idle partitions along, and then the watermark.
  void advance_watermark(Source& source, const std::set<int32_t>& own_idle);

  bool operator==(const Ledger&) const = default;
};

}  // namespace serac::ingestion
