#include "write/format_properties.h"

#include <array>
#include <limits>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "spec/schema.h"

namespace serac {
namespace {

template <typename T>
struct Choice {
  std::string_view name;
  T value;
};

/// The first choice is the default.
template <typename T, size_t kCount>
const Choice<T>& choose(const Properties& properties, std::string_view key,
                        const std::array<Choice<T>, kCount>& choices) {
  const std::string_view given = find_property(properties, key).value_or(choices[0].name);
  std::string names;
  for (const Choice<T>& choice : choices) {
    if (equals_ignoring_case(choice.name, given)) return choice;
    if (!names.empty()) names += &choice == &choices.back() ? " or " : ", ";
    names += choice.name;
  }
  fail(ErrorKind::Invalid, "{} must be {}, not '{}'", key, names, given);
}

struct AvroLevels {
  avro::Codec usual;
  int lowest = std::numeric_limits<int>::min();
  int highest = std::numeric_limits<int>::max();
};

constexpr auto kFormats = std::to_array<Choice<FileFormat>>(
    {{"parquet", FileFormat::Parquet}, {"orc", FileFormat::Orc}, {"avro", FileFormat::Avro}});
constexpr auto kAvroCodecs =
    std::to_array<Choice<AvroLevels>>({{"gzip", {{Compression::Deflate, 6}, 0, 9}},
                                       {"zstd", {{Compression::Zstd, 1}, -131072, 22}},
                                       {"snappy", {{Compression::Snappy}}},
                                       {"uncompressed", AvroLevels{avro::Codec{std::nullopt}}}});
constexpr auto kOrcCodecs = std::to_array<Choice<OrcCodec>>({{"zlib", OrcCodec::Zlib},
                                                             {"zstd", OrcCodec::Zstd},
                                                             {"snappy", OrcCodec::Snappy},
                                                             {"lz4", OrcCodec::Lz4},
                                                             {"none", OrcCodec::None}});
constexpr auto kOrcStrategies =
    std::to_array<Choice<bool>>({{"speed", true}, {"compression", false}});

/// A nested column stands for all primitives in it.
std::set<int32_t> primitives_named(std::string_view list, std::span<const Field> fields) {
  std::set<std::string> names;
  for (const std::string& name : split(list, ',')) names.emplace(trim(name));
  std::set<int32_t> ids;
  for_each_field(fields, [&](std::span<const Field* const> path) {
    if (is_nested(path.back()->type.id)) return;
    for (size_t depth = 1; depth <= path.size(); ++depth) {
      if (names.contains("*") || names.contains(full_name(path.first(depth)))) {
        ids.insert(path.back()->id);
      }
    }
  });
  return ids;
}

}  // namespace

FileFormat write_format(const Properties& properties) {
  return choose(properties, "write.format.default", kFormats).value;
}

std::optional<int> compression_level(const Properties& properties, std::string_view key,
                                     std::string_view codec, int lowest, int highest) {
  if (!find_property(properties, key)) return std::nullopt;
  const int64_t level = integer_property(properties, key, 0, lowest);
  if (level > highest) {
    fail(ErrorKind::Invalid, "{} must be at most {} for {}, not {}", key, highest, codec, level);
  }
  return static_cast<int>(level);
}

avro::Codec avro_codec(const Properties& properties) {
  const auto& [name, levels] = choose(properties, "write.avro.compression-codec", kAvroCodecs);
  const std::optional<int> level = compression_level(properties, "write.avro.compression-level",
                                                     name, levels.lowest, levels.highest);
  return {levels.usual.compression, level.value_or(levels.usual.level)};
}

OrcOptions orc_options(const Properties& properties, std::span<const Field> fields) {
  constexpr std::string_view kFpp = "write.orc.bloom.filter.fpp";
  OrcOptions options;
  options.codec = choose(properties, "write.orc.compression-codec", kOrcCodecs).value;
  options.favours_speed =
      choose(properties, "write.orc.compression-strategy", kOrcStrategies).value;
  if (const auto columns = find_property(properties, "write.orc.bloom.filter.columns")) {
    options.bloom_filter_fields = primitives_named(*columns, fields);
  }
  double& share = options.bloom_filter_false_positives;
  share = double_property(properties, kFpp, share);
  if (share <= 0 || share >= 1) {
    fail(ErrorKind::Invalid, "{} must lie between 0 and 1, not {}", kFpp, share);
  }
  return options;
}

int64_t orc_stripe_bytes(const Properties& properties) {
  return integer_property(properties, "write.orc.stripe-size-bytes", 64 << 20, 1);
}

void override_properties(Properties& properties, const Properties& given) {
  constexpr std::string_view kCodec = "compression-codec";
  for (const auto& [key, value] : given) {
    const auto old = find_property(properties, key);
    if (!key.ends_with(kCodec) || (old && equals_ignoring_case(*old, value))) continue;
    properties.erase(key.substr(0, key.size() - kCodec.size()) + "compression-level");
  }
  for (const auto& [key, value] : given) properties[key] = value;
}

}  // namespace serac
