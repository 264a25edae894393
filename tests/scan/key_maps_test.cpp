#include "scan/key_maps.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <map>
#include <random>

namespace serac {
namespace {

TEST(IntegerMap, AgreesWithAPlainMapForDenseAndSparseKeys) {
  std::mt19937_64 random(7);
  for (const int64_t lowest : {std::numeric_limits<int64_t>::min(), int64_t{-50}}) {
    for (const uint64_t spread : {uint64_t{1}, uint64_t{64}, uint64_t{3000}, ~uint64_t{0}}) {
      for (const size_t count : {0, 1, 2, 500}) {
        std::vector<int64_t> probes{std::numeric_limits<int64_t>::max(), 0};
        while (probes.size() < 1000)
          probes.push_back(static_cast<int64_t>(lowest + random() % spread));
        std::vector<IntegerMap::Entry> entries;
        std::map<int64_t, int64_t> model;
        while (entries.size() < count) {
          const auto& entry = entries.emplace_back(probes[2 + random() % 400], random() % 5);
          model[entry.key] = std::max(model[entry.key], entry.number);
        }
        std::vector<int64_t> found(probes.size(), -1);
        for (const KeyHit& hit : IntegerMap(entries).find(probes.data(), 8, probes.size())) {
          found[hit.row] = hit.number;
        }
        for (size_t row = 0; row < probes.size(); ++row) {
          ASSERT_EQ(found[row], model.contains(probes[row]) ? model[probes[row]] : -1);
        }
      }
    }
  }
}

}  // namespace
}  // namespace serac
