#include "net/aws.h"
#include "net/secrets.h"
#include "net/url.h"
#include "net/xml.h"
#include "support/errors.h"

namespace serac::net {
namespace {

std::string aws_signature_for(std::string_view service) {
  constexpr int64_t kNoonOfFirstMarch2026 = 1'772'366'400'000;
  Request request{"POST", "https://host.example:8443/v1/a%20b/p%3Da%252Fb?z=%2B%20&a=&m=1",
                  Properties{{"content-type", "application/json"}}, "{}"};
  sign_for_aws(request, {"AKID", "secret", "session"}, "eu-west-1", service, kNoonOfFirstMarch2026);
  const std::string& header = request.headers.at("authorization");
  return header.substr(header.rfind('=') + 1);
}

// The signatures are botocore's.
TEST(AwsSignature, EscapesThePathTwiceExceptForS3) {
  EXPECT_EQ(aws_signature_for("glue"),
            "93107d9ffde45197dbe9962bd0a215be7eb2d0de2c0b9f88743769d19f39f0c4");
  EXPECT_EQ(aws_signature_for("s3"),
            "121c25f3456ba92d21d7965a962d2ca7ec71cbbba6facae4bf0af900e31bfec5");
}

TEST(Urls, EscapesComeBackAndStrayPercentSignsStay) {
  EXPECT_EQ(url_escape_path("p=a%2Fb/ü +~"), "p%3Da%252Fb/%C3%BC%20%2B~");
  EXPECT_EQ(url_unescape("a+%2B%2f%41"), "a++/A");
  EXPECT_EQ(url_unescape("100% %zz %4"), "100% %zz %4");
  const Properties form{{"a b", "1+1=2&"}, {"empty", ""}};
  EXPECT_EQ(parse_form(form_text(form)), form);
}

TEST(Urls, AnEndpointIsPlainHttp) {
  EXPECT_EQ(endpoint_url("uri", " https://host:1/path// "), "https://host:1/path");
  for (const char* url : {"host", "ftp://host", "http://", "http://a:b@host", "http://host?x"}) {
    EXPECT_FAILS(endpoint_url("uri", url), Invalid, "uri must be a URL");
  }
}

TEST(Xml, ReadsEscapedTextAndRefusesWhatCouldGrow) {
  const std::string text = "<&>\"'\r\n ü";
  const Xml root =
      parse_xml(" <?xml version='1.0'?><a><b>" + xml_escape(text) + "</b></a>").value();
  EXPECT_EQ(root["b"].text, text);
  EXPECT_EQ(root["missing"]["too"].text, "");
  EXPECT_FALSE(parse_xml(""));
  EXPECT_FALSE(parse_xml("<a><b></a>"));
  EXPECT_FALSE(parse_xml("<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>"));
  std::string deep = "<a/>";
  for (int level = 0; level < 32; ++level) deep = std::format("<a>{}</a>", deep);
  EXPECT_FALSE(parse_xml(deep));
}

TEST(Secrets, AreHiddenInEachSpelling) {
  const Properties settings{{"credential", "client:first"},
                            {"adls.sas-token.host", "sv=1&sig=se%2Fcond&sp=r"},
                            {"adls.connection-string", "AccountName=shop;AccountKey=third==;"},
                            {"s3.region", "north"}};
  EXPECT_EQ(quotable("first se/cond\nse%2Fcond third== shop north", settings),
            "*** *** *** *** shop north");
}

TEST(Retries, WaitLongerEachTimeAndOnlyForWhatMayPass) {
  Runtime runtime;
  std::vector<int64_t> waits;
  runtime.sleep = [&](int64_t ms) { waits.push_back(ms); };
  runtime.random = [] { return 0; };
  const auto waits_for = [&](const Response& response, int64_t retries) {
    with_retries(runtime, retries, [&] { return response; });
    return std::exchange(waits, {});
  };
  EXPECT_THAT(waits_for({503}, 3), testing::ElementsAre(50, 100, 200));
  EXPECT_EQ(waits_for({0}, 70).back(), 20'000);
  EXPECT_THAT(waits_for({429, Properties{{"retry-after", "2"}}}, 1), testing::ElementsAre(2000));
  EXPECT_THAT(waits_for({404}, 3), testing::IsEmpty());
  EXPECT_THAT(waits_for({.is_hopeless = true}, 3), testing::IsEmpty());
}

TEST(Renewed, RenewsEarlyAndKeepsAValidValueWhileThatFails) {
  constexpr int64_t kMinute = 60'000;
  Runtime runtime;
  int64_t now = 0;
  runtime.now_ms = [&] { return now; };
  bool is_down = false;
  Renewed<int> token(runtime, [&](const int* old) {
    if (is_down) throw Error(ErrorKind::Io, "down");
    return Lease<int>{old != nullptr ? *old + 1 : 1, now + 60 * kMinute};
  });
  EXPECT_EQ(token.get(), 1);
  now = 54 * kMinute;
  EXPECT_EQ(token.get(), 1);
  now = 56 * kMinute;
  EXPECT_EQ(token.get(), 2);
  EXPECT_TRUE(token.replace(2));
  EXPECT_TRUE(token.replace(2));
  is_down = true;
  now += 59 * kMinute;
  EXPECT_EQ(token.get(), 3);
  now += kMinute;
  EXPECT_FAILS(token.get(), Io, "down");
}

}  // namespace
}  // namespace serac::net
