#include "types/samples.h"

#include <format>
#include <utility>

#include <array>
#include "text/json_variant.h"
#include "variant/json_text.h"

namespace serac::test {
namespace {

void add_random(Dice& dice, int depth, VariantBuilder& builder) {
  using enum VariantKind;
  const auto kind = static_cast<VariantKind>(depth > 0 && dice.one_in(2) ? dice.between(21, 22)
                                                                         : dice.between(0, 20));
  if (kind >= Object) {
    builder.open(kind);
    const int64_t count = dice.one_in(20) ? 300 : dice.between(0, 4);
    for (int64_t item = count; item > 0; --item) {
      if (kind == Object)
        builder.name_next(dice.pick<std::string>({"", "a", "é"}) + std::to_string(item));
      add_random(dice, count > 4 ? 0 : depth - 1, builder);
    }
    return builder.close();
  }
  if (is_decimal(kind)) {
    return builder.add_decimal(kind, static_cast<int32_t>(dice.bits()),
                               static_cast<int>(dice.between(0, 38)));
  }
  if (kind == Time) return builder.add_integer(kind, dice.between(0, kMicrosPerDay - 1));
  std::string bytes(kind == String || kind == Binary ? dice.between(0, 70) : width_of(kind), '\0');
  for (char& byte : bytes) byte = static_cast<char>(dice.bits() % (kind == String ? 128 : 256));
  builder.add(kind, bytes);
}

void append_with_kinds(const VariantView& value, std::string& out) {
  if (!value.is_nested()) {
    out += std::format("{}:", std::to_underlying(value.kind()));
    return append_variant_json(out, value);
  }
  const bool is_object = value.kind() == VariantKind::Object;
  out += is_object ? '{' : '[';
  for (uint32_t index = 0; index < value.size(); ++index) {
    if (index > 0) out += ',';
    if (is_object) out += std::format("\"{}\":", value.name(index));
    append_with_kinds(value.item(index), out);
  }
  out += is_object ? '}' : ']';
}

}  // namespace

OwnedVariant variant_of_json(std::string_view json) {
  text::JsonTree tree(2 * kMaxVariantDepth);
  VariantBuilder builder;
  return OwnedVariant(text::to_variant(tree.parse(json), builder));
}

OwnedVariant random_variant(Dice& dice) {
  VariantBuilder builder;
  add_random(dice, 3, builder);
  return OwnedVariant(builder.finish());
}

std::string with_kinds(EncodedVariant variant) {
  std::string text;
  append_with_kinds(VariantReader().read(variant), text);
  return text;
}

std::string random_wkt(Dice& dice, bool only_points) {
  const std::string marks = dice.pick<std::string>({" ", " ", " Z ", " M ", " ZM "});
  const auto vertex = [&] {
    const int64_t y = dice.between(-9, 9) * 10;
    std::string text = std::format("{} {}", dice.between(-18, 18) * 10, y);
    for (size_t more = 2; more < marks.size(); ++more)
      text += std::format(" {}", dice.between(0, 9));
    return text;
  };
  // Braces fix the order of the draws, which a call's arguments leave to the compiler.
  const auto run = [&] {
    const std::array three{vertex(), vertex(), vertex()};
    return std::format("({2}, {1}, {0})", three[0], three[1], three[2]);
  };
  switch (dice.between(0, only_points ? 2 : 7)) {
    case 0: return std::format("POINT{}({})", marks, vertex());
    case 1: return std::format("POINT{}EMPTY", marks);
    case 2: {
      const std::string last = vertex();
      return std::format("MULTIPOINT{}(({}), EMPTY, ({}))", marks, vertex(), last);
    }
    case 3: return std::format("LINESTRING{}{}", marks, run());
    case 4: {
      const std::string hole = run();
      return std::format("POLYGON{}({}, {})", marks, run(), hole);
    }
    case 5: return std::format("MULTILINESTRING{}({}, EMPTY)", marks, run());
    case 6: return std::format("MULTIPOLYGON{}(EMPTY, ({}))", marks, run());
    default:
      return std::format("GEOMETRYCOLLECTION{0}(POINT{0}({1}), GEOMETRYCOLLECTION{0}EMPTY)", marks,
                         vertex());
  }
}

std::string damaged(std::string bytes, Dice& dice) {
  for (int64_t faults = dice.between(1, 3); faults > 0 && !bytes.empty(); --faults) {
    const auto place = static_cast<size_t>(dice.between(0, std::ssize(bytes) - 1));
    bytes.replace(place, dice.one_in(8) ? 0 : 1, dice.one_in(8) ? 0 : 1,
                  static_cast<char>(dice.bits()));
  }
  return bytes;
}

}  // namespace serac::test
