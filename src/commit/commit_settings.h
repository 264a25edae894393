#pragma once

#include <cstdint>

#include "base/properties.h"

namespace serac {

/// The commit.* table properties.
struct CommitSettings {
  explicit CommitSettings(const Properties& properties)
      : retries(integer_property(properties, "commit.retry.num-retries", 4)),
        min_wait_ms(integer_property(properties, "commit.retry.min-wait-ms", 100)),
        max_wait_ms(integer_property(properties, "commit.retry.max-wait-ms", 60'000)),
        total_timeout_ms(integer_property(properties, "commit.retry.total-timeout-ms", 1'800'000)),
        merge_manifests(bool_property(properties, "commit.manifest-merge.enabled", true)),
        min_manifests_to_merge(
            integer_property(properties, "commit.manifest.min-count-to-merge", 100)),
        manifest_bytes(
            integer_property(properties, "commit.manifest.target-size-bytes", 8 << 20, 1)) {}

  int64_t retries;
  int64_t min_wait_ms;
  int64_t max_wait_ms;
  int64_t total_timeout_ms;
  bool merge_manifests;
  int64_t min_manifests_to_merge;
  int64_t manifest_bytes;
};

}  // namespace serac
