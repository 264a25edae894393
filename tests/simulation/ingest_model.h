#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "simulation/ingest_scenario.h"

// What a topic means, for a table that is a plain list of rows. Nothing here calls Serac.

namespace serac::simulation {

class PlainIngest {
 public:
  explicit PlainIngest(const Scenario& scenario)
      : scenario_(&scenario), offsets_(scenario.topic.size()) {}

  const NextOffsets& offsets() const { return offsets_; }
  const std::vector<Values>& rows() const { return rows_; }

  /// Applies the messages up to these offsets, one at a time.
  void read_to(const NextOffsets& offsets);
  /// One of the other writer's.
  void apply(const Statement& statement);

  /// Whether a delete of this key and order is yet to be read, and will take the key's row.
  bool awaits_delete(int64_t key, int64_t order) const;

  /// The watermark's bounds, which are equal unless partitions may be idle.
  std::optional<int64_t> least_watermark() const;
  std::optional<int64_t> greatest_watermark() const;

 private:
  void remove_key(int64_t key);
  /// For each partition, less the lateness.
  std::vector<std::optional<int64_t>> latest_times() const;

  const Scenario* scenario_;
  NextOffsets offsets_;
  std::vector<Values> rows_;
  /// The highest that each key has had, in a row or a delete.
  std::map<int64_t, int64_t> orders_;
};

}  // namespace serac::simulation
