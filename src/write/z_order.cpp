#include "write/z_order.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/bytes.h"
#include "write/gather.h"

namespace serac {
namespace {

constexpr int kRankBits = 10;
constexpr size_t kRanks = size_t{1} << kRankBits;
constexpr uint64_t kSampledRows = 2 * kRanks;
/// The samples of all spilled partitions are in memory at once.
constexpr uint64_t kSpilledRowsPerSample = 16;
constexpr size_t kMostKeyBytes = 256;

/// Gives the values of one column their bits of the key.
class Ranking {
 public:
  /// The keys of a column that may be NULL start with a byte that is zero for NULL.
  Ranking(std::vector<std::string> sample, bool has_flag, size_t dimension, size_t dimensions)
      : has_flag_(has_flag) {
    std::ranges::sort(sample);
    const auto first = std::ranges::find_if_not(sample, [&](auto& key) { return is_null(key); });
    if (first != sample.end()) {
      prefix_.assign(first->begin(), std::ranges::mismatch(*first, sample.back()).in1);
    }
    std::vector<uint64_t> words;
    for (std::string& key : sample) {
      const size_t size = key.size();
      words.push_back(word_for(std::string_view(key.append(kValuePadding, '\0')).substr(0, size)));
    }
    for (size_t rank = 0; rank < kRanks; ++rank)
      bounds_[rank] = words[rank * words.size() / kRanks];
    for (size_t rank = 0; rank < kRanks; ++rank) {
      // A frequent value takes the middle of its ranks, so that chance does not decide its top bit.
      const auto equal = std::ranges::equal_range(bounds_, bounds_[rank]);
      const size_t middle = equal.begin() - bounds_.begin() + equal.size() / 2;
      for (size_t bit = 0; bit < kRankBits && bit * dimensions + dimension < 64; ++bit) {
        const uint64_t is_set = middle >> (kRankBits - 1 - bit) & 1;
        bits_[rank] |= is_set << (63 - bit * dimensions - dimension);
      }
    }
  }

  void add_bits(const ShreddedColumn& values, uint64_t* keys) const {
    for (int32_t row = 0; row < values.rows; ++row) {
      const uint64_t word = word_for(values.value(row));
      size_t rank = 0;
      for (size_t step = kRanks / 2; step > 0; step /= 2) {
        rank += static_cast<size_t>(bounds_[rank + step] <= word) * step;
      }
      keys[row] |= bits_[rank];
    }
  }

 private:
  bool is_null(std::string_view key) const { return has_flag_ && key[0] == 0; }

  /// The eight bytes after those that all the sample's values share. NULL is below all values.
  uint64_t word_for(std::string_view key) const {
    if (is_null(key)) return 0;
    const size_t shared = std::min(key.size(), prefix_.size());
    for (size_t i = 0; i < shared; ++i) {
      if (key[i] == prefix_[i]) continue;
      return static_cast<uint8_t>(key[i]) < static_cast<uint8_t>(prefix_[i]) ? 1 : UINT64_MAX;
    }
    return std::max<uint64_t>(1, std::byteswap(word_of(key, shared)));
  }

  bool has_flag_;
  std::string prefix_;
  std::array<uint64_t, kRanks> bounds_{};
  std::array<uint64_t, kRanks> bits_{};
};

}  // namespace

ZOrder::ZOrder(std::span<const int32_t> field_ids, const Schema& schema,
               std::span<const StoredColumn> columns, Runtime& runtime)
    : runtime_(runtime), spill_(runtime.temp_directory), held_(runtime.memory) {
  for (const int32_t id : field_ids) {
    SortKeys keys(SortOrder{.fields = {SortField{.source_id = id}}}, schema, columns);
    if (keys.empty()) continue;
    const auto column = std::ranges::find(columns, id, &StoredColumn::field_id);
    dimensions_.emplace_back(std::move(keys), column->max_definition > 0);
  }
}

void ZOrder::take_sample(Waiting& waiting, uint64_t one_in) const {
  uint64_t number = waiting.rows;
  for (const ShreddedRows& piece : waiting.pieces) waiting.rows += piece.rows();
  const uint64_t highest = UINT64_MAX / std::max(one_in, waiting.rows / kSampledRows);
  std::erase_if(waiting.sample, [&](const SampledRow& row) { return row.lot > highest; });
  const size_t first_new = waiting.sample.size();
  std::vector<RowRef> chosen;
  for (int32_t source = 0; source < std::ssize(waiting.pieces); ++source) {
    for (int32_t row = 0; row < waiting.pieces[source].rows(); ++row) {
      // Taking every nth row would miss values that come in cycles. The first is in every sample.
      const uint64_t lot = scramble(number++);
      if (lot > highest) continue;
      waiting.sample.emplace_back(lot);
      chosen.emplace_back(source, row);
    }
  }
  if (chosen.empty()) return;
  const std::span<const RowRef> choice = chosen;
  const ShreddedRows rows =
      gather(waiting.pieces, {&choice, 1}, waiting.pieces[0].columns.size(), runtime_.pool).front();
  for (const Dimension& dimension : dimensions_) {
    const ShreddedColumn keys = dimension.keys.encode(rows);
    for (int32_t row = 0; row < keys.rows; ++row) {
      waiting.sample[first_new + row].keys.emplace_back(keys.value(row).substr(0, kMostKeyBytes));
    }
  }
}

void ZOrder::add(std::vector<PartitionRows> parts) {
  for (PartitionRows& part : parts) {
    Waiting*& waiting = by_key_[partition_key(part.partition)];
    if (waiting == nullptr) waiting = &partitions_.emplace_back(std::move(part.partition));
    held_.resize(held_.bytes() + part.rows.bytes());
    waiting->pieces.push_back(std::move(part.rows));
  }
  if (held_.bytes() > runtime_.memory.limit() / 4) spill_all();
}

void ZOrder::spill_all() {
  runtime_.pool.for_each(partitions_.size(), [&](size_t i) {
    Waiting& waiting = partitions_[i];
    if (waiting.pieces.empty()) return;
    take_sample(waiting, kSpilledRowsPerSample);
    waiting.spilled.push_back(spill_.put_rows(std::exchange(waiting.pieces, {})));
  });
  held_.resize(0);
}

void ZOrder::drain(const std::function<void(std::vector<PartitionRows>)>& consume) {
  for (; !partitions_.empty(); partitions_.pop_front()) {
    Waiting& waiting = partitions_.front();
    take_sample(waiting, waiting.spilled.empty() ? 1 : kSpilledRowsPerSample);
    std::vector<Ranking> rankings;
    for (size_t i = 0; i < dimensions_.size(); ++i) {
      std::vector<std::string> sample;
      for (SampledRow& row : waiting.sample) sample.push_back(std::move(row.keys[i]));
      rankings.emplace_back(std::move(sample), dimensions_[i].may_be_null, i, dimensions_.size());
    }
    const auto hand_on = [&](std::vector<ShreddedRows> pieces) {
      runtime_.pool.for_each(pieces.size(), [&](size_t piece) {
        ShreddedColumn keys{.rows = pieces[piece].rows(), .width = sizeof(uint64_t)};
        const std::span words(ValueSpace(keys, keys.rows).values_as<uint64_t>(), keys.rows);
        std::ranges::fill(words, 0);
        for (size_t i = 0; i < rankings.size(); ++i) {
          rankings[i].add_bits(dimensions_[i].keys.encode(pieces[piece]), words.data());
        }
        for (uint64_t& word : words) word = std::byteswap(word);
        pieces[piece].columns.push_back(std::move(keys));
      });
      for (ShreddedRows& rows : pieces)
        consume({PartitionRows{waiting.partition, std::move(rows)}});
    };
    for (const ShreddedRows& rows : waiting.pieces) held_.resize(held_.bytes() - rows.bytes());
    hand_on(std::move(waiting.pieces));
    for (const SpillFile::Extent extent : waiting.spilled) hand_on(spill_.take_rows(extent));
  }
}

}  // namespace serac
