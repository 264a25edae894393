#include "storage/locations.h"
#include "storage/remote/azure_account.h"
#include "storage/remote/object_store.h"
#include "support/errors.h"

namespace serac::remote {
namespace {

TEST(RemoteLocations, KeysStayAsWritten) {
  const RemoteLocation parsed = parse_remote_location("S3A://bucket/p=a%2Fb//c d?#");
  EXPECT_EQ(parsed.kind, StoreKind::S3);
  EXPECT_EQ(parsed.authority, "bucket");
  EXPECT_EQ(parsed.key, "p=a%2Fb//c d?#");
  EXPECT_EQ(parse_remote_location("hdfs:/a/b").key, "a/b");
  EXPECT_FAILS(parse_remote_location("oss://bucket/a"), Unsupported, "oss://");
  EXPECT_FAILS(parse_remote_location("s3:///a"), Invalid, "bucket");
  EXPECT_FAILS(parse_remote_location("s3://bucket/a/../../other/b"), Invalid, "'..'");
}

TEST(RemoteLocations, SpellingsOfOnePlaceCompareEqual) {
  EXPECT_EQ(comparable_location("s3a://b/k/"), "s3://b/k");
  EXPECT_EQ(comparable_location("abfs://c@a/k"), "abfss://c@a/k");
  EXPECT_EQ(comparable_location("hdfs:/a"), comparable_location("hdfs:///a"));
  EXPECT_NE(comparable_location("s3://b//k"), comparable_location("s3://b/k"));
}

TEST(StoreTimes, AreReadInEachFormatOrRefused) {
  constexpr int64_t kNoon = 1'772'366'400'000;
  EXPECT_EQ(parse_store_time("2026-03-01T12:00:00Z"), kNoon);
  EXPECT_EQ(parse_store_time("2026-03-01T12:00:00.250Z"), kNoon + 250);
  EXPECT_EQ(parse_store_time("2026-03-01T13:30:00.250999+01:30"), kNoon + 250);
  EXPECT_EQ(parse_store_time("Sun, 01 Mar 2026 12:00:00 GMT"), kNoon);
  EXPECT_FAILS(parse_store_time(""), Io, "as a time");
}

TEST(AzureAccounts, CredentialsGoOnlyToTheirOwnHost) {
  const Properties settings{
      {"adls.connection-string", "AccountName=one;AccountKey=a2V5;BlobEndpoint=http://local/one"},
      {"adls.sas-token.two.dfs.core.windows.net", "?sig=x"}};
  const auto account_of = [&](std::string_view location) {
    return find_azure_account(parse_remote_location(location), settings);
  };
  EXPECT_EQ(account_of("abfs://box/k").url, "http://local/one/box");
  EXPECT_EQ(account_of("abfs://box/k").key, "a2V5");
  const AzureAccount two = account_of("abfss://box@two.dfs.core.windows.net/k");
  EXPECT_EQ(two.url, "https://two.blob.core.windows.net/box");
  EXPECT_EQ(two.sas_token, "sig=x");
  EXPECT_EQ(two.key, "");
  EXPECT_FAILS(account_of("abfss://box@three.example.com/k"), Invalid, "not one of Azure's hosts");
}

}  // namespace
}  // namespace serac::remote
