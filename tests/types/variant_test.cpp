#include <format>

#include "base/text.h"
#include "support/errors.h"
#include "types/samples.h"
#include "variant/json_text.h"

namespace serac::test {
namespace {

std::string json_of_hex(std::string_view metadata, std::string_view value,
                        VariantReader::Order order = VariantReader::Order::Any) {
  std::string json;
  append_variant_json(json, VariantReader(order).read({*from_hex(metadata), *from_hex(value)}));
  return json;
}

constexpr std::string_view kNoNames = "010000";
/// "b" and "a".
constexpr std::string_view kTwoNames = "01020001026261";

TEST(Variant, IsEncodedAsTheSpecificationSays) {
  const OwnedVariant variant = variant_of_json(R"({"b": [true, null], "a": "x"})");
  EXPECT_EQ(to_hex(variant.metadata), "11020001026162");
  EXPECT_EQ(to_hex(variant.value), "02020001000209057803020001020400");
  EXPECT_EQ(variant, variant_of_json(R"({"a": "x", "b": [true, null]})"));
}

TEST(Variant, NumbersInJsonLoseNoDigitThatATypeCanHold) {
  const auto kinds = [](std::string_view json) {
    return with_kinds(variant_of_json(json).encoded());
  };
  EXPECT_EQ(kinds("[127, -129, 32768, -9223372036854775808, 9223372036854775808]"),
            "[3:127,4:-129,5:32768,6:-9223372036854775808,10:9223372036854775808]");
  EXPECT_EQ(kinds("[1.10, -0.0000000001, 1234567890.123456789]"),
            "[8:1.10,9:-0.0000000001,10:1234567890.123456789]");
  EXPECT_EQ(kinds("[1e2, -0.0, -0, NaN, -Infinity]"),
            R"([7:100.0,7:-0.0,3:0,7:"NaN",7:"-Infinity"])");
  EXPECT_EQ(kinds("1" + std::string(38, '0')), "7:1e+38");
  EXPECT_FAILS(kinds("1e999"), Invalid, "beyond a double's range");
  EXPECT_FAILS(kinds(R"({"a": 1, "a": 2})"), Invalid, "two members named 'a'");
}

TEST(Variant, ReadsFormsThatItNeverWrites) {
  EXPECT_EQ(json_of_hex("0100", "400100000078"), R"("x")");
  // Wide counts, ids and offsets, and values in another order than their names.
  EXPECT_EQ(json_of_hex(kTwoNames, "5602000000010000000100000002000408"),
            R"({"a":false,"b":true})");
  EXPECT_EQ(json_of_hex(kTwoNames, "020200010001020408"), R"({"b":true,"a":false})");
  EXPECT_EQ(json_of_hex(kNoNames, "5000112233445566778899aabbccddeeff"),
            R"("00112233-4455-6677-8899-aabbccddeeff")");
  EXPECT_EQ(json_of_hex(kNoNames, "48ffffffffffffffff"),
            R"("1969-12-31T23:59:59.999999999+00:00")");
}

TEST(Variant, BadBytesAreRefused) {
  EXPECT_FAILS(json_of_hex("", "00"), Corrupt, "ends too early");
  EXPECT_FAILS(json_of_hex(kNoNames, ""), Corrupt, "ends too early");
  EXPECT_FAILS(json_of_hex(kNoNames, "13ffffffff"), Corrupt, "ends too early");
  EXPECT_FAILS(json_of_hex(kNoNames, "0000"), Corrupt, "bytes follow");
  EXPECT_FAILS(json_of_hex(kNoNames, "05ff"), Corrupt, "not UTF-8");
  EXPECT_FAILS(json_of_hex(kNoNames, "202701000000"), Corrupt, "38 digits");
  EXPECT_FAILS(json_of_hex(kNoNames, "020100000100"), Corrupt, "has no name");
  EXPECT_FAILS(json_of_hex(kNoNames, "030200000100"), Corrupt, "items overlap");
  EXPECT_FAILS(json_of_hex(kTwoNames, "020200000001020408"), Corrupt, "two members");
  EXPECT_FAILS(json_of_hex("020000", "00"), Unsupported, "version 2");
  EXPECT_FAILS(json_of_hex(kNoNames, "54"), Unsupported, "unknown type 21");
}

TEST(Variant, WhatIsWrittenMustBeSortedAsOneWriterOrAnotherDoes) {
  constexpr auto kSorted = VariantReader::Order::Sorted;
  EXPECT_FAILS(json_of_hex(kTwoNames, "020200010001020408", kSorted), Corrupt, "not sorted");
  // U+1F600 before U+FFFD, as in Java.
  EXPECT_EQ(json_of_hex("1102000407f09f9880efbfbd", "020200010001020408", kSorted),
            "{\"\U0001F600\":true,\"\uFFFD\":false}");
}

TEST(Variant, NestingIsLimited) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  const OwnedVariant deepest = variant_of_json(nested(kMaxVariantDepth));
  EXPECT_EQ(with_kinds(deepest.encoded()), nested(kMaxVariantDepth));
  EXPECT_FAILS(variant_of_json(nested(kMaxVariantDepth + 1)), Invalid, "1000 deep");
  const size_t size = deepest.value.size();
  const std::string header = std::format("07010000{:02x}{:02x}", size & 255, size >> 8);
  EXPECT_FAILS(json_of_hex(kNoNames, header + to_hex(deepest.value)), Unsupported, "1000 deep");
}

TEST(Variant, CopiesHaveTheSameBytes) {
  for_each_seed(300, [](uint64_t seed) {
    Dice dice(seed);
    const OwnedVariant variant = random_variant(dice);
    VariantReader reader(VariantReader::Order::Sorted);
    VariantBuilder builder;
    builder.add_copy(reader.read(variant.encoded()));
    EXPECT_EQ(OwnedVariant(builder.finish()), variant) << seed;
  });
}

TEST(Variant, DamagedBytesAreRefusedOrAreAnotherVariant) {
  int64_t refused = 0;
  const int64_t runs = for_each_seed(3000, [&](uint64_t seed) {
    Dice dice(seed);
    OwnedVariant variant = random_variant(dice);
    std::string& part = dice.one_in(4) ? variant.metadata : variant.value;
    part = damaged(part, dice);
    VariantReader reader;
    std::optional<VariantView> value;
    try {
      value = reader.read(variant.encoded());
    } catch (const Error&) {
      ++refused;
      return;
    }
    VariantBuilder builder;
    builder.add_copy(*value);
    EXPECT_EQ(with_kinds(builder.finish()).size(), with_kinds(variant.encoded()).size()) << seed;
  });
  EXPECT_GT(refused, runs / 4);
}

}  // namespace
}  // namespace serac::test
