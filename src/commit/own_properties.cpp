#include "commit/own_properties.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "base/error.h"

namespace serac {
namespace {

/// For users to set.
constexpr auto kOwnSettings = std::to_array<std::string_view>(
    {"serac.allow-date-promotion", "serac.encryption.columns", "serac.encryption.key-id",
     "serac.maintain.delete-file-threshold", "serac.materialized-view.max-tally-bytes",
     "serac.primary-key.enforced", "serac.primary-key.order-by", "serac.upkeep.backlog-limit"});

/// How the names of Serac's own records start. Encryption checks its properties itself.
constexpr auto kOwnRecords = std::to_array<std::string_view>(
    {"serac.deleted-keys-of", "serac.encryption.", "serac.ingest",
     "serac.materialized-view.namespace", "serac.materialized-view.query",
     "serac.materialized-view.settings", "serac.materialized-view.state", "serac.migration.",
     "serac.watermark", "serac.write.z-order-ids"});

/// Iceberg's own that Serac acts on. No other of Iceberg's is within kTypoEdits of one of these.
constexpr auto kIcebergSettings =
    std::to_array<std::string_view>({"commit.manifest-merge.enabled",
                                     "commit.manifest.min-count-to-merge",
                                     "commit.manifest.target-size-bytes",
                                     "commit.retry.max-wait-ms",
                                     "commit.retry.min-wait-ms",
                                     "commit.retry.num-retries",
                                     "commit.retry.total-timeout-ms",
                                     "gc.enabled",
                                     "history.expire.max-ref-age-ms",
                                     "history.expire.max-snapshot-age-ms",
                                     "history.expire.min-snapshots-to-keep",
                                     "write.avro.compression-codec",
                                     "write.avro.compression-level",
                                     "write.data.path",
                                     "write.delete.avro.compression-codec",
                                     "write.delete.format.default",
                                     "write.delete.granularity",
                                     "write.delete.isolation-level",
                                     "write.delete.mode",
                                     "write.delete.target-file-size-bytes",
                                     "write.distribution-mode",
                                     "write.folder-storage.path",
                                     "write.format.default",
                                     "write.manifest.compression-codec",
                                     "write.manifest.compression-level",
                                     "write.merge.isolation-level",
                                     "write.merge.mode",
                                     "write.metadata.compression-codec",
                                     "write.metadata.delete-after-commit.enabled",
                                     "write.metadata.metrics.default",
                                     "write.metadata.metrics.max-inferred-column-defaults",
                                     "write.metadata.path",
                                     "write.metadata.previous-versions-max",
                                     "write.object-storage.enabled",
                                     "write.object-storage.partitioned-paths",
                                     "write.object-storage.path",
                                     "write.orc.bloom.filter.columns",
                                     "write.orc.bloom.filter.fpp",
                                     "write.orc.compression-codec",
                                     "write.orc.compression-strategy",
                                     "write.orc.stripe-size-bytes",
                                     "write.parquet.bloom-filter-max-bytes",
                                     "write.parquet.compression-codec",
                                     "write.parquet.compression-level",
                                     "write.parquet.dict-size-bytes",
                                     "write.parquet.page-row-limit",
                                     "write.parquet.page-size-bytes",
                                     "write.parquet.row-group-limit",
                                     "write.parquet.row-group-size-bytes",
                                     "write.target-file-size-bytes",
                                     "write.update.isolation-level",
                                     "write.update.mode",
                                     "write.wap.enabled"});
constexpr size_t kTypoEdits = 2;

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::ranges::iota(row, size_t{0});
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

/// Any other key may be another engine's, or the user's: cdc.enabled is no typo of gc.enabled.
void refuse_near_miss(std::string_view key) {
  if (std::ranges::contains(kIcebergSettings, key)) return;
  for (const std::string_view known : kIcebergSettings) {
    const bool is_akin = key.starts_with(known.substr(0, known.find('.') + 1));
    if (!is_akin || key.size() > known.size() + kTypoEdits) continue;
    if (edit_distance(key, known) > kTypoEdits) continue;
    fail(ErrorKind::Invalid, "there is no table property {}; the nearest is {}", key,
         std::ranges::min(kIcebergSettings, {}, [&](auto one) { return edit_distance(key, one); }));
  }
}

}  // namespace

void refuse_unknown_own_properties(const Properties& set) {
  for (const auto& property : set) {
    const std::string_view key = property.first;
    refuse_near_miss(key);
    if (!key.starts_with("serac.") || std::ranges::contains(kOwnSettings, key) ||
        std::ranges::any_of(kOwnRecords, [&](auto start) { return key.starts_with(start); })) {
      continue;
    }
    fail(ErrorKind::Invalid, "there is no table property {}; the nearest is {}", key,
         std::ranges::min(kOwnSettings, {}, [&](auto own) { return edit_distance(key, own); }));
  }
}

}  // namespace serac
