#include "text/json_tree.h"

#include <gtest/gtest.h>

#include "support/errors.h"
#include "text/input_limits.h"

namespace serac::text {
namespace {

TEST(JsonTree, KeepsNumbersAsWrittenAndUnescapesStrings) {
  JsonTree tree;
  const JsonNode& root = tree.parse(
      R"( {"n": [1.10, 123456789012345678901234567890], "a\tb": "\"\ud83d\ude00\u00e9"} )");
  ASSERT_EQ(root.size, 5U);
  const JsonNode& numbers = *root.first_child();
  EXPECT_EQ(numbers.text, "[1.10, 123456789012345678901234567890]");
  EXPECT_EQ(numbers.first_child()->text, "1.10");
  EXPECT_EQ(numbers.next_sibling()->key, "a\tb");
  EXPECT_EQ(numbers.next_sibling()->text, "\"😀é");
}

TEST(JsonTree, RefusesWhatIsNotJson) {
  for (const char* json :
       {"", "[1,]", R"({"a":1,})", "{a:1}", "[01]", "[1.]", "[+1]", "[1e]", "[tru]", R"(["\x"])",
        R"(["\u12"])", R"(["\ud800"])", "[\"\t\"]", "{} {}"}) {
    EXPECT_FAILS(JsonTree().parse(json), Invalid, "JSON") << json;
  }
}

TEST(JsonTree, RefusesEveryTruncation) {
  const std::string json = R"({"a":[1,-2.5e3,{"b":"x\u00e9\n"}],"c":null,"d":true})";
  EXPECT_EQ(JsonTree().parse(json).size, 8U);
  for (size_t size = 0; size < json.size(); ++size) {
    EXPECT_FAILS(JsonTree().parse(json.substr(0, size)), Invalid, "not valid JSON") << size;
  }
}

TEST(JsonTree, LimitsNesting) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(JsonTree().parse(nested(kMaxJsonDepth)).size, uint32_t{kMaxJsonDepth});
  EXPECT_FAILS(JsonTree().parse(nested(kMaxJsonDepth + 1)), Invalid, "limit of 32 levels");
  EXPECT_FAILS(JsonTree().parse(nested(1'000'000)), Invalid, "limit of 32 levels");
}

}  // namespace
}  // namespace serac::text
