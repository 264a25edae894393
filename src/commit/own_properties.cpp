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

}  // namespace

void refuse_unknown_own_properties(const Properties& set) {
  for (const auto& property : set) {
    const std::string_view key = property.first;
    if (!key.starts_with("serac.") || std::ranges::contains(kOwnSettings, key) ||
        std::ranges::any_of(kOwnRecords, [&](auto start) { return key.starts_with(start); })) {
      continue;
    }
    fail(ErrorKind::Invalid, "there is no table property {}; the nearest is {}", key,
         std::ranges::min(kOwnSettings, {}, [&](auto own) { return edit_distance(key, own); }));
  }
}

}  // namespace serac
