// Variants and shapes. The first byte tells what follows: V, the size of a variant's metadata in
// one byte, that and the value; J, JSON; B, well-known binary; T, well-known text.

#include "base/utf8.h"
#include "spatial/box.h"
#include "spatial/extent.h"
#include "spatial/wkb.h"
#include "spatial/wkt.h"
#include "support/checks.h"
#include "targets.h"
#include "text/json_variant.h"
#include "variant/builder.h"
#include "variant/json_text.h"

namespace serac::fuzz {
namespace {

void require_sound(EncodedVariant built) {
  VariantReader reader(VariantReader::Order::Sorted);
  require(attempt([&] { variant_text(reader.read(built)); }), "a built variant can be read");
}

void use_variant(std::string_view input) {
  if (input.empty()) return;
  const std::string_view metadata = input.substr(1, static_cast<uint8_t>(input[0]));
  VariantReader reader;
  const VariantView view = reader.read({metadata, input.substr(1 + metadata.size())});
  variant_text(view);
  VariantBuilder builder;
  builder.add_copy(view);
  require_sound(builder.finish());
}

void use_json(std::string_view json) {
  if (!is_valid_utf8(json)) return;
  text::JsonTree tree;
  VariantBuilder builder;
  require_sound(text::to_variant(tree.parse(json), builder));
}

void use_shape(std::string_view wkb) {
  to_little_endian_wkb(wkb);
  parse_shape(to_wkt(wkb));
  Extent extent;
  extent.add_shape(wkb);
  for (const TypeId type : {TypeId::Geometry, TypeId::Geography}) {
    constexpr Box kBox{-10, -10, 10, 10};
    shape_meets(type, wkb, kBox);
    if (const auto bounds = extent.bounds(type))
      bounds_may_meet(type, bounds->first, bounds->second, kBox);
  }
}

}  // namespace

void values(std::string_view input) {
  if (input.starts_with('V')) use_variant(input.substr(1));
  if (input.starts_with('J')) use_json(input.substr(1));
  if (input.starts_with('B')) use_shape(input.substr(1));
  if (!input.starts_with('T')) return;
  if (const auto wkb = parse_shape(input.substr(1)))
    require(attempt([&] { check_wkb(*wkb); }), "a parsed shape can be read");
}

}  // namespace serac::fuzz
