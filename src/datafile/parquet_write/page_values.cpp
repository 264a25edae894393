#include "datafile/parquet_write/page_values.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "base/bytes.h"
#include "datafile/parquet_write/bit_packing.h"
#include "datafile/parquet_write/value_numbering.h"
#include "spec/schema.h"

namespace serac {
namespace {

template <typename Key, typename MakeKey>
Variety sample_variety(std::span<const ShreddedColumn> chunk, int density, MakeKey make_key) {
  int64_t entries = 0;
  for (const ShreddedColumn& part : chunk) {
    entries += part.first_entry(part.rows) - part.first_entry(0);
  }
  const auto stride = std::max<int64_t>(1, std::llround(std::sqrt(entries) / density));
  ValueNumbering<Key> numbering;
  std::vector<int32_t> counts;
  double sampled = 0;
  double distinct_bytes = 0;
  // An uneven step, so that no period in the values hides their repeats.
  uint64_t noise = 0;
  int64_t skip = 0;
  for (const ShreddedColumn& part : chunk) {
    const int32_t end = part.first_entry(part.rows);
    int64_t entry = part.first_entry(0) + skip;
    for (; entry < end; entry += 1 + static_cast<int64_t>((noise >> 32) * (2 * stride - 1) >> 32)) {
      noise = noise * 6364136223846793005 + kGoldenRatio;
      if (!part.is_present(entry)) continue;
      const std::string_view value = part.value(entry);
      const uint32_t number = numbering.number(make_key(value));
      if (number == counts.size()) {
        counts.push_back(0);
        distinct_bytes += value.size() + (part.offsets ? 4 : 0);
      }
      ++counts[number];
      ++sampled;
    }
    skip = entry - end;
  }
  if (counts.empty()) return {};
  // Chao's estimate of the values not seen, for a sample without replacement.
  const double once = std::ranges::count(counts, 1);
  const double twice = std::ranges::count(counts, 2);
  const double unseen =
      stride == 1 || once == 0 ? 0 : once * once / (2 * twice + once / (stride - 1));
  const double distinct = counts.size() + unseen;
  return {sampled * stride, distinct, distinct * distinct_bytes / counts.size()};
}

char* write_index_runs(std::span<const uint32_t> indexes, size_t dictionary_size, char* out) {
  const int bits = std::bit_width(std::max<size_t>(dictionary_size, 2) - 1);
  *out++ = static_cast<char>(bits);
  return pack_runs(indexes, bits, out);
}

/// Booleans and numbers. T is the signed integer that holds a value's bits.
template <typename T>
class NumberEncoder final : public PageEncoder {
 public:
  explicit NumberEncoder(const StoredColumn& column) : column_(column) {}

  char* write_plain(const PageRows& page, char* out, ValueSummary& summary) override {
    const std::span<const T> values = present_values(page, summary);
    if constexpr (sizeof(T) == 1) {
      return pack_bits({reinterpret_cast<const uint8_t*>(values.data()), values.size()}, 1, out);
    }
    std::memcpy(out, values.data(), values.size_bytes());
    return out + values.size_bytes();
  }

  Variety estimate_variety(std::span<const ShreddedColumn> chunk, int density) const override {
    return sample_variety<WordKey>(chunk, density, [](std::string_view value) {
      return key_of(load_little_endian<T>(value.data()));
    });
  }

  char* write_indexes(const PageRows& page, int64_t max_bytes, char* out,
                      ValueSummary& summary) override {
    const std::span<const T> values = present_values(page, summary);
    indexes_.resize(values.size());
    uint32_t* index = indexes_.data();
    for (const T value : values) *index++ = numbering_.number(key_of(value));
    const size_t size = numbering_.keys().size();
    if (static_cast<int64_t>(size * sizeof(T)) > max_bytes) return nullptr;
    dictionary_size_ = size;
    dictionary_bytes_ = static_cast<int64_t>(size * sizeof(T));
    return write_index_runs(indexes_, size, out);
  }

  char* write_dictionary(char* out) const override {
    for (const WordKey key : std::span(numbering_.keys()).first(dictionary_size_)) {
      std::memcpy(out, &key.word, sizeof(T));
      out += sizeof(T);
    }
    return out;
  }

 private:
  static constexpr T kMax = std::numeric_limits<T>::max();
  static constexpr T kMin = std::numeric_limits<T>::min();

  static WordKey key_of(T value) { return {static_cast<std::make_unsigned_t<T>>(value)}; }
  /// Between a float's bits and an integer in the same order. It is its own inverse.
  static T float_order(T bits) { return bits ^ (bits >> (8 * sizeof(T) - 1) & kMax); }

  std::span<const T> present_values(const PageRows& page, ValueSummary& summary) {
    const PageRows::Range& first = page.ranges.front();
    std::span<const T> values;
    if (page.ranges.size() == 1 && !first.column->definitions) {
      values = {first.column->values_as<T>() + first.begin, static_cast<size_t>(page.entries)};
    } else {
      compacted_.resize(page.entries);
      T* out = compacted_.data();
      for (const PageRows::Range& range : page.ranges) out = compact(range, out);
      values = {compacted_.data(), out};
    }
    summary.nulls = page.entries - std::ssize(values);
    summarise(values, summary);
    return values;
  }

  static T* compact(PageRows::Range range, T* out) {
    const T* values = range.column->values_as<T>();
    const uint8_t* definitions = range.column->definitions;
    if (!definitions) return std::copy(values + range.begin, values + range.end, out);
    const uint8_t present = range.column->max_definition;
    for (int32_t entry = range.begin; entry < range.end; ++entry) {
      *out = values[entry];
      out += definitions[entry] == present;
    }
    return out;
  }

  void summarise(std::span<const T> values, ValueSummary& summary) const {
    T min = kMax;
    T max = kMin;
    if (column_.storage == StorageType::Float || column_.storage == StorageType::Double) {
      const auto infinity = static_cast<T>(sizeof(T) == 4 ? 0x7f800000 : 0x7ff0000000000000);
      int64_t nans = 0;
      for (const T bits : values) {
        if ((bits & kMax) > infinity) [[unlikely]] {
          ++nans;
          continue;
        }
        min = std::min(min, float_order(bits));
        max = std::max(max, float_order(bits));
      }
      summary.nans = nans;
      min = float_order(min);
      max = float_order(max);
    } else {
      for (const T value : values) {
        min = std::min(min, value);
        max = std::max(max, value);
      }
    }
    if (summary.nans == std::ssize(values)) return;
    summary.min = value_of(min);
    summary.max = value_of(max);
  }

  Value value_of(T bits) const {
    return from_stored(column_, {reinterpret_cast<const char*>(&bits), sizeof bits});
  }

  const StoredColumn& column_;
  ValueNumbering<WordKey> numbering_;
  std::vector<T> compacted_;
  std::vector<uint32_t> indexes_;
};

/// The least and greatest of some padded values. Most are ruled out by their first 16 bytes.
class ByteExtremes {
 public:
  explicit ByteExtremes(const StoredColumn& column)
      : column_(column), sign_bit_(column.type.id == TypeId::Decimal ? 0x80 : 0) {}

  void add(const BytesKey& key) {
    const Prefix prefix =
        Prefix{std::byteswap(key.low ^ sign_bit_)} << 64 | std::byteswap(key.high);
    if (prefix <= min_prefix_ && (prefix < min_prefix_ || !min_.data() || key.bytes < min_)) {
      min_prefix_ = prefix;
      min_ = key.bytes;
    }
    if (prefix >= max_prefix_ && (prefix > max_prefix_ || key.bytes >= max_)) {
      max_prefix_ = prefix;
      max_ = key.bytes;
    }
  }

  void report(const PageRows& page, ValueSummary& summary) const {
    if (is_spatial(column_.type.id)) {
      for (const auto& [shapes, begin, end] : page.ranges) summary.add_shapes(*shapes, begin, end);
    }
    if (!min_.data() || is_unordered(column_.type.id)) return;
    summary.min = from_stored(column_, min_);
    summary.max = from_stored(column_, max_);
  }

 private:
  __extension__ using Prefix = unsigned __int128;
  const StoredColumn& column_;
  uint64_t sign_bit_;
  Prefix min_prefix_ = ~Prefix{0};
  Prefix max_prefix_ = 0;
  std::string_view min_;
  std::string_view max_;
};

/// Strings, binary and fixed bytes.
class BytesEncoder final : public PageEncoder {
 public:
  explicit BytesEncoder(const StoredColumn& column) : column_(column) {}

  char* write_plain(const PageRows& page, char* out, ValueSummary& summary) override {
    ByteExtremes extremes(column_);
    const bool has_length = column_.width == 0;
    summary.nulls = for_each_present(page, [&](std::string_view value) {
      out = write_value(value, has_length, out);
      extremes.add(BytesKey(value));
    });
    extremes.report(page, summary);
    return out;
  }

  Variety estimate_variety(std::span<const ShreddedColumn> chunk, int density) const override {
    return sample_variety<BytesKey>(chunk, density,
                                    [](std::string_view value) { return BytesKey(value); });
  }

  char* write_indexes(const PageRows& page, int64_t max_bytes, char* out,
                      ValueSummary& summary) override {
    indexes_.resize(page.entries);
    uint32_t* index = indexes_.data();
    summary.nulls = for_each_present(
        page, [&](std::string_view value) { *index++ = numbering_.number(BytesKey(value)); });
    const std::span<const uint32_t> indexes(indexes_.data(), index);
    const std::span<const BytesKey> keys = numbering_.keys();

    int64_t bytes = dictionary_bytes_;
    for (const BytesKey& key : keys.subspan(dictionary_size_)) {
      bytes += std::ssize(key.bytes) + (column_.width == 0 ? 4 : 0);
    }
    if (bytes > max_bytes) return nullptr;
    dictionary_size_ = keys.size();
    dictionary_bytes_ = bytes;

    std::vector<uint8_t> used(keys.size());
    for (const uint32_t number : indexes) used[number] = 1;
    ByteExtremes extremes(column_);
    for (size_t number = 0; number < keys.size(); ++number) {
      if (used[number]) extremes.add(keys[number]);
    }
    extremes.report(page, summary);
    return write_index_runs(indexes, keys.size(), out);
  }

  char* write_dictionary(char* out) const override {
    for (const BytesKey& key : std::span(numbering_.keys()).first(dictionary_size_)) {
      out = write_value(key.bytes, column_.width == 0, out);
    }
    return out;
  }

 private:
  static char* write_value(std::string_view value, bool has_length, char* out) {
    const auto length = static_cast<uint32_t>(value.size());
    std::memcpy(out, &length, sizeof length);
    return copy_padded(value, has_length ? out + sizeof length : out);
  }

  /// Returns the number of NULLs.
  template <typename Visit>
  [[gnu::always_inline]] static int64_t for_each_present(const PageRows& page, Visit visit) {
    int64_t nulls = 0;
    for (const PageRows::Range range : page.ranges) {
      // A copy, which the compiler knows that no write changes.
      const ShreddedColumn column{.width = range.column->width,
                                  .max_definition = range.column->max_definition,
                                  .definitions = range.column->definitions,
                                  .offsets = range.column->offsets,
                                  .values = range.column->values};
      for (int32_t entry = range.begin; entry < range.end; ++entry) {
        if (column.is_present(entry)) {
          visit(column.value(entry));
        } else {
          ++nulls;
        }
      }
    }
    return nulls;
  }

  const StoredColumn& column_;
  ValueNumbering<BytesKey> numbering_;
  std::vector<uint32_t> indexes_;
};

}  // namespace

std::unique_ptr<PageEncoder> make_value_encoder(const StoredColumn& column) {
  switch (column.storage) {
    case StorageType::Boolean: return std::make_unique<NumberEncoder<int8_t>>(column);
    case StorageType::Int32:
    case StorageType::Float: return std::make_unique<NumberEncoder<int32_t>>(column);
    case StorageType::Int64:
    case StorageType::Double: return std::make_unique<NumberEncoder<int64_t>>(column);
    default: return std::make_unique<BytesEncoder>(column);
  }
}

}  // namespace serac
