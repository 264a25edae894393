#pragma once

#include <string>
#include <string_view>

#include "support/seeded.h"
#include "variant/builder.h"

namespace serac::test {

struct OwnedVariant {
  explicit OwnedVariant(EncodedVariant encoded)
      : metadata(encoded.metadata), value(encoded.value) {}
  EncodedVariant encoded() const { return {metadata, value}; }
  bool operator==(const OwnedVariant&) const = default;

  std::string metadata;
  std::string value;
};

OwnedVariant variant_of_json(std::string_view json);
OwnedVariant random_variant(Dice& dice);
/// JSON with the number of its kind before each primitive: {"a":3:1}.
std::string with_kinds(EncodedVariant variant);

/// Well-known text of any kind and dimensions, with whole coordinates that lie on the globe.
std::string random_wkt(Dice& dice, bool only_points);

/// Sets, drops or adds a few bytes.
std::string damaged(std::string bytes, Dice& dice);

}  // namespace serac::test
