#include "loading.h"

namespace serac::test {
namespace {

class LoadJson : public Loading {
 protected:
  std::string rows() {
    std::ostringstream out;
    session.run("FROM db.t ORDER BY id", out, OutputFormat::Jsonl);
    return out.str();
  }
};

TEST_F(LoadJson, NestedRecordsComeBack) {
  const std::string records =
      R"({"id":1,"day":"2024-01-31","zip":"01067","tags":["a",null],"pos":{"n":[{"x":1.5}]}})"
      "\n"
      R"({"id":2,"day":null,"zip":"","tags":[],"pos":null})"
      "\n"
      R"({"id":3,"day":null,"zip":"a\nb","tags":null,"pos":{"n":[null,{"x":null}]}})"
      "\n";
  load_text(records);
  EXPECT_THAT(columns(), testing::StartsWith("id long, day date, zip string, tags list<string>"));
  EXPECT_EQ(rows(), records);
}

TEST_F(LoadJson, LongListsComeBack) {
  std::string items = "{\"a\":0}";
  for (int item = 1; item < 10'000; ++item) items += item % 7 == 0 ? ",null" : ",{\"a\":1}";
  const std::string records =
      "{\"id\":1,\"l\":[" + items + "]}\n{\"id\":2,\"l\":[" + items + "]}\n";
  load_text(records);
  EXPECT_TRUE(rows() == records);
}

TEST_F(LoadJson, ALateFieldJoinsANewTableAndStopsAnExistingOne) {
  const std::string usual = R"({"id":1,"pos":{"x":1}})";
  load_text(with_late_row(usual, usual, R"({"ID":2.5,"pos":{"y":true},"note":"late"})"));
  EXPECT_EQ(sql("SELECT id, pos.y, note FROM db.t WHERE id > 1"), "id,y,note\n2.5,true,late\n");
  EXPECT_FAILS(load_text(with_late_row(usual, usual, R"({"id":2,"extra":null})")), Invalid,
               "in, line 30002: the table has no column 'extra'");
  EXPECT_FAILS(load_text(with_late_row(usual, usual, R"({"pos":{"z":1}})")), Invalid,
               "line 30002: the table has no column 'pos.z'");
  EXPECT_EQ(snapshots(), 1U);
}

TEST_F(LoadJson, ValuesTakeTheTablesTypes) {
  create("id int not null, d decimal(30,10), m map<int, date>, raw string, c string default 'US'");
  load_text(
      R"({"id":"1","d":12345678901234567890.0123456789,"m":{"7":"31.01.2024"},"raw":{"a": 1}})"
      "\n"
      R"({"id":2.0,"c":null})");
  EXPECT_EQ(sql("SELECT id, d, m[7] AS m, raw[2:4] = '\"a\"' AS raw, c FROM db.t ORDER BY id"),
            "id,d,m,raw,c\n1,12345678901234567890.0123456789,2024-01-31,true,US\n2,,,,\n");
  EXPECT_FAILS(load_text(R"({"id":1.5})"), Invalid, "column id: '1.5' is not of type int");
  EXPECT_FAILS(load_text(R"({"d":1})"), Invalid, "column id: there is no value");
  EXPECT_FAILS(load_text(R"({"id":1,"ID":2})"), Invalid, "this field twice");
  EXPECT_FAILS(load_text(R"({"id":1,"m":[1]})"), Invalid, "column m: '[1]' is not of type map");
  EXPECT_FAILS(load_text(R"({"id":1,"m":{"7":null,"7":null}})"), Invalid, "the key '7' twice");
  EXPECT_FAILS(load_text(R"({"id":1,"m":{"7":null,"07":null}})"), Invalid, "the key '07' twice");
}

TEST_F(LoadJson, KeysThatAreDataNeedAMap) {
  std::string records;
  for (int key = 0; key <= 10'000; ++key)
    records += "{\"m\":{\"k" + std::to_string(key) + "\":1}}\n";
  EXPECT_FAILS(load_text(records), Invalid, "--type 'm=map<string,string>'");
  load_text(records, {.types = {{"m", "map<string,int>"}}});
  EXPECT_EQ(sql("SELECT sum(m['k77']) AS n FROM db.t"), "n\n1\n");
}

TEST_F(LoadJson, ABrokenRecordNamesItsLine) {
  const std::string usual = R"({"id":1})";
  EXPECT_FAILS(load_text(usual + "\n{\"id\":\n"), Invalid, "line 2: this is not valid JSON");
  EXPECT_FAILS(load_text(with_late_row(usual, usual, R"({"id":1,})")), Invalid,
               "line 30002: this is not valid JSON");
  EXPECT_FAILS(load_text(with_late_row(usual, usual, R"({"id":"n/a"})")), Invalid,
               "line 30002, column id: 'n/a' is not a number");
  EXPECT_FAILS(load_text("{\"id\":" + std::string(100'000, '[')), Invalid, "limit of 32 levels");
  EXPECT_FAILS(load_text("{}\n"), Invalid, "has no columns");
  expect_nothing_left();
}

}  // namespace
}  // namespace serac::test
