#include <atomic>

#include "base/compression.h"
#include "base/json.h"
#include "base/lexer.h"
#include "base/properties.h"
#include "base/runtime.h"
#include "base/text.h"
#include "support/errors.h"

namespace serac {
namespace {

using testing::ElementsAre;

std::vector<std::string> texts_of(std::string_view source) {
  std::vector<std::string> texts;
  for (const Token& token : tokenize(source)) {
    if (token.kind != Token::Kind::End) texts.push_back(token.text);
  }
  return texts;
}

TEST(Lexer, KeepsQuotedTextWholeAndDropsComments) {
  EXPECT_THAT(texts_of(R"(a."b;""c" /* x /* y */ ; */ 'it''s' -- ; no
                          E'\'\n' $t$ $$ ; $t$ `d e` 1.5e-3<=.5)"),
              ElementsAre("a", ".", "b;\"c", "it's", "'\n", " $$ ; ", "d e", "1.5e-3", "<=", ".5"));
}

TEST(Lexer, MarksWhatIsNeverClosed) {
  for (const char* source : {"a 'b", "a \"b", "a /* b", "a $$ b", "a E'b\\'"}) {
    EXPECT_EQ(tokenize(source).at(1).kind, Token::Kind::Unfinished) << source;
  }
}

TEST(Lexer, QuotedNamesReadBack) {
  const std::vector<std::string> parts = {"plain", "a.b", "say \"hi\"", "1st"};
  const std::string text = dotted_name(parts);
  EXPECT_EQ(Tokens(text).dotted_name(), parts);
}

TEST(Json, WrittenTextReadsBack) {
  const std::string awkward("a\"\\\n\0{[:", 8);
  JsonWriter out;
  out.begin_object().key(awkward).begin_array().string(awkward).number(INT64_MIN).end_array();
  const JsonDocument document(out.key("none").raw("null").end_object().take());
  EXPECT_EQ(document.root()[awkward].items().at(0).as_string(), awkward);
  EXPECT_EQ(document.root()[awkward].items().at(1).as_long(), INT64_MIN);
  EXPECT_FAILS(document.root()["none"], Invalid, "'none' is missing");
}

TEST(Json, RefusesDeepNesting) {
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  EXPECT_FAILS(JsonDocument{deep}, Invalid, "nested more than 512");
  EXPECT_FAILS(JsonDocument{""}, Invalid, "malformed");
}

TEST(Text, EscapesPathSegments) {
  EXPECT_EQ(escape_path_segment("a/b c%é"), "a%2Fb+c%25%C3%A9");
  EXPECT_EQ(escape_path_segment(".."), "%2E%2E");
  EXPECT_EQ(to_base64("ab\xff\x01"), "YWL/AQ==");
}

TEST(Properties, ReadsSizesAndNamesTheKeyOfABadValue) {
  const Properties properties{{"a", "2GiB"}, {"b", "1.5 kb"}, {"c", "lots"}};
  EXPECT_EQ(size_property(properties, "a", 0), int64_t{2} << 30);
  EXPECT_EQ(size_property(properties, "b", 0), 1500);
  EXPECT_FAILS(size_property(properties, "c", 0), Invalid, "c must be a size");
  EXPECT_FAILS(Runtime(Properties{{"serac.thread", "1"}}), Invalid, "no setting serac.thread;");
}

TEST(Compression, GrowsItsScratchAndNoticesDamage) {
  const std::string data(3'000'000, 'x');
  for (const auto codec :
       {Compression::Deflate, Compression::Gzip, Compression::Zstd, Compression::Snappy}) {
    std::string scratch;
    const std::string packed = compress(codec, data, 1);
    EXPECT_TRUE(decompress(codec, packed, scratch) == data);
    EXPECT_FAILS(decompress(codec, packed.substr(0, packed.size() / 2), scratch), Corrupt, "");
  }
}

TEST(ThreadPool, RunsNestedWorkAndPassesOnFailures) {
  for (const int size : {1, 4}) {
    ThreadPool pool(size);
    std::atomic<size_t> sum = 0;
    pool.for_each(20, [&](size_t i) { pool.for_each(20, [&](size_t j) { sum += i * j; }); });
    EXPECT_EQ(sum, 190 * 190);

    TaskGroup group(pool);
    for (int i = 0; i < 10; ++i) group.run([] { throw Error(ErrorKind::Io, "broken"); });
    EXPECT_FAILS(group.wait(), Io, "broken");
  }
}

TEST(ObjectCache, EvictsTheLeastRecentlyUsed) {
  ObjectCache cache(2500);
  cache.put("a", std::make_shared<const int>(1), 1000);
  cache.put("b", std::make_shared<const int>(2), 1000);
  EXPECT_EQ(*cache.find<int>("a"), 1);
  cache.put("c", std::make_shared<const int>(3), 1000);
  EXPECT_EQ(cache.find<int>("b"), nullptr);
  EXPECT_NE(cache.find<int>("a"), nullptr);
  EXPECT_EQ(cache.find<long>("a"), nullptr);
}

}  // namespace
}  // namespace serac
