#include <format>

#include "base/bytes.h"
#include "base/text.h"
#include "spatial/box.h"
#include "spatial/extent.h"
#include "spatial/wkb.h"
#include "spatial/wkt.h"
#include "spec/schema.h"
#include "support/errors.h"
#include "types/samples.h"

namespace serac::test {
namespace {

/// "1 2 .. 3 4", or "none".
std::string bounds_text(TypeId type, std::initializer_list<std::string_view> shapes) {
  Extent extent;
  for (const std::string_view shape : shapes) extent.add_shape(parse_shape(shape).value());
  const auto bounds = extent.bounds(type);
  if (!bounds) return "none";
  std::vector<std::string> words;
  for (const std::string& corner : {bounds->first, bounds->second}) {
    if (!words.empty()) words.emplace_back("..");
    for (size_t at = 0; at < corner.size(); at += sizeof(double)) {
      words.push_back(std::format("{}", load_little_endian<double>(&corner[at])));
    }
  }
  return join(words, " ");
}

bool meets(TypeId type, std::string_view shape, const Box& box) {
  return shape_meets(type, parse_shape(shape).value(), box);
}

TEST(Shapes, TextComesBackTheSame) {
  for_each_seed(200, [](uint64_t seed) {
    Dice dice(seed);
    const std::string text = random_wkt(dice, false);
    EXPECT_EQ(to_wkt(parse_shape(text).value()), text);
  });
  EXPECT_EQ(to_wkt(*parse_shape("multipoint(0.1 2,3 4e300)")), "MULTIPOINT ((0.1 2), (3 4e+300))");
  for (const char* bad : {"", "POINT", "POINT (1)", "POINT (1 2 3)", "POINT (1 2) x", "POINT 1 2",
                          "GEOMETRYCOLLECTION (POINT Z (1 2 3))", "0101"}) {
    EXPECT_EQ(parse_shape(bad), std::nullopt) << bad;
  }
}

TEST(Shapes, EachPartHasItsOwnByteOrder) {
  const std::string mixed = *from_hex(
      "000000000400000002"
      "00000000013ff00000000000004000000000000000"
      "010100000000000000000008400000000000001040");
  EXPECT_EQ(to_little_endian_wkb(mixed), parse_shape("MULTIPOINT (1 2, 3 4)"));
}

TEST(Shapes, BadBytesAreRefused) {
  const auto check_hex = [](std::string_view hex) { check_wkb(*from_hex(hex)); };
  EXPECT_FAILS(check_hex("0102000000ffffffff"), Corrupt, "ends too early");
  EXPECT_FAILS(check_hex("01020000000000000000"), Corrupt, "bytes follow");
  EXPECT_FAILS(check_hex("010200002000000000"), Corrupt, "PostGIS");
  EXPECT_FAILS(check_hex("010800000000000000"), Corrupt, "type 8");
  EXPECT_FAILS(check_hex("010400000001000000010200000000000000"), Corrupt, "wrong type");
  std::string nested;
  for (int depth = 0; depth < kMaxShapeDepth; ++depth) nested += "010700000001000000";
  EXPECT_FAILS(check_hex(nested + "010700000000000000"), Unsupported, "16 deep");
  for_each_seed(2000, [](uint64_t seed) {
    Dice dice(seed);
    const std::string wkb = damaged(*parse_shape(random_wkt(dice, false)), dice);
    try {
      EXPECT_EQ(to_little_endian_wkb(wkb).size(), wkb.size());
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("a shape is"));
    }
  });
}

TEST(Shapes, BoundsLeaveOutNanAndUnusedDimensions) {
  constexpr TypeId kType = TypeId::Geometry;
  EXPECT_EQ(bounds_text(kType, {"POINT (1 nan)", "POINT EMPTY", "LINESTRING (-3 2, 0 5)"}),
            "-3 2 .. 1 5");
  EXPECT_EQ(bounds_text(kType, {"POINT (1 nan)", "POLYGON EMPTY"}), "none");
  EXPECT_EQ(bounds_text(kType, {"POINT (1 2)", "POINT Z (3 4 5)"}), "1 2 5 .. 3 4 5");
  EXPECT_EQ(bounds_text(kType, {"POINT M (1 2 7)"}), "1 2 nan 7 .. 1 2 nan 7");
  EXPECT_EQ(bounds_text(kType, {"POINT (170 0)", "POINT (-170 1)"}), "-170 0 .. 170 1");
}

TEST(Shapes, AGeographyHasBoundsOnlyOfPointsOnTheGlobe) {
  constexpr TypeId kType = TypeId::Geography;
  EXPECT_EQ(bounds_text(kType, {"POINT (170 0)", "MULTIPOINT (-170 1, 175 2)"}), "170 0 .. -170 2");
  EXPECT_EQ(bounds_text(kType, {"POINT (10 0)", "POINT (-10 1)"}), "-10 0 .. 10 1");
  EXPECT_EQ(bounds_text(kType, {"POINT (0 0)", "LINESTRING (0 50, 90 50)"}), "none");
  EXPECT_EQ(bounds_text(kType, {"POINT (190 0)"}), "none");
}

TEST(Shapes, BoxesMeetInThePlaneOrAroundTheGlobe) {
  constexpr std::string_view kLine = "LINESTRING (170 0, -170 10)";
  EXPECT_TRUE(meets(TypeId::Geometry, kLine, {0, 10, 0, 20}));
  EXPECT_FALSE(meets(TypeId::Geometry, kLine, {175, 0, 179, 10}));
  EXPECT_FALSE(meets(TypeId::Geography, kLine, {0, 0, 1, 10}));
  EXPECT_TRUE(meets(TypeId::Geography, kLine, {175, 0, 179, 10}));
  EXPECT_TRUE(meets(TypeId::Geography, "POINT (180 0)", {-180, 0, -179, 0}));
  EXPECT_TRUE(meets(TypeId::Geography, "POINT (-175 0)", {170, 0, -170, 0}));
  EXPECT_FALSE(meets(TypeId::Geography, "MULTIPOINT (-5 0, 5 0)", {-1, -1, 1, 1}));
  EXPECT_FALSE(meets(TypeId::Geometry, "POINT EMPTY", {-1e308, -1e308, 1e308, 1e308}));
}

TEST(Shapes, TypesCarryTheirReferenceSystem) {
  EXPECT_EQ(crs_of(Type::parse("geometry")), "OGC:CRS84");
  EXPECT_EQ(Type::parse("GEOMETRY('EPSG:3857')").to_string(), "geometry(EPSG:3857)");
  const Type type = Type::parse("geography(srid:4269, Karney)");
  EXPECT_EQ(crs_of(type) + "|" + edges_of(type), "srid:4269|karney");
  EXPECT_FAILS(Type::parse("geography('a', straight)"), Invalid, "not 'straight'");
  EXPECT_FAILS(Type::parse("geometry('{}')"), Invalid, "not the name of a CRS");
}

}  // namespace
}  // namespace serac::test
