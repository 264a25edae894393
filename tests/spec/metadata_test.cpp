#include "spec/metadata_json.h"
#include "spec/table_update.h"
#include "support/errors.h"
#include "support/folders.h"

namespace serac {
namespace {

using testing::HasSubstr;

/// A small table's metadata, with more members.
std::string metadata_json(int version, const std::string& more) {
  return R"({"format-version": )" + std::to_string(version) + R"json(, "table-uuid": "u",
    "location": "/t", "last-updated-ms": 5, "last-column-id": 3, "last-sequence-number": 1,
    "next-row-id": 0, "current-schema-id": 0, "schemas": [{"type": "struct", "schema-id": 0, "fields": [
      {"id": 1, "name": "a", "required": false, "type": "long"},
      {"id": 2, "name": "g", "required": false, "type": "geography(srid:4326, karney)"},
      {"id": 3, "name": "v", "required": false, "type": "variant"}]}],
    "default-spec-id": 0, "last-partition-id": 1000, "partition-specs": [{"spec-id": 0, "fields": [
      {"source-ids": [1, 2], "field-id": 1000, "name": "z", "transform": "zorder"}]}],
    "default-sort-order-id": 0, "sort-orders": [{"order-id": 0, "fields": []}])json" +
         more + "}";
}

Snapshot snapshot(int64_t id, int64_t timestamp_ms) {
  return {.id = id, .sequence_number = id, .timestamp_ms = timestamp_ms, .manifest_list = "list"};
}

TEST(Metadata, HasNoCurrentSnapshotHoweverThatIsWritten) {
  for (const char* more :
       {"", R"(, "current-snapshot-id": null)", R"(, "current-snapshot-id": -1)"}) {
    EXPECT_EQ(metadata_from_json(metadata_json(2, more)).current_snapshot(), nullptr) << more;
  }
}

TEST(Metadata, RefusesALaterVersionByName) {
  EXPECT_FAILS(metadata_from_json(metadata_json(4, "")), Unsupported, "format version 4");
}

TEST(Metadata, CarriesWhatItDoesNotUseThroughAChange) {
  const TableMetadata base = metadata_from_json(metadata_json(3, R"(,
    "statistics": [{"snapshot-id": 7, "statistics-path": "s"}], "encryption-keys": [{"key-id": "k"}],
    "from-the-future": {"x": [1]}, "properties": {"theirs": "1"},
    "snapshots": [{"snapshot-id": 7, "timestamp-ms": 1, "manifest-list": "l", "key-id": "k"}],
    "refs": {"old": {"snapshot-id": 7, "type": "tag", "max-ref-age-ms": 9}})"));
  const std::vector<TableUpdate> updates{update::SetProperties{{{"ours", "2"}}}};
  const std::string json = metadata_to_json(apply_updates(&base, "v1", updates, 10));
  for (const char* kept :
       {R"("statistics":[{"snapshot-id":7,"statistics-path":"s"}])",
        R"("encryption-keys":[{"key-id":"k"}])", R"("from-the-future":{"x":[1]})",
        R"({"ours":"2","theirs":"1"})", R"("manifest-list":"l","key-id":"k")",
        R"("max-ref-age-ms":9)", R"("transform":"zorder","source-ids":[1,2])",
        "geography(srid:4326, karney)",
        R"("metadata-log":[{"timestamp-ms":5,"metadata-file":"v1"}])"}) {
    EXPECT_THAT(json, HasSubstr(kept));
  }
}

TEST(Metadata, NeverHandsOutANumberTwice) {
  std::string json = metadata_json(2, R"(, "snapshots": [
    {"snapshot-id": 7, "sequence-number": 8, "timestamp-ms": 1, "manifest-list": "l"}])");
  for (const std::string counter : {R"("last-column-id": )", R"("last-partition-id": )"}) {
    const size_t number = json.find(counter) + counter.size();
    json.replace(number, json.find(',', number) - number, "1");
  }
  const TableMetadata metadata = metadata_from_json(json);
  EXPECT_EQ(metadata.last_column_id, 3);
  EXPECT_EQ(metadata.last_partition_id, 1000);
  EXPECT_EQ(metadata.last_sequence_number, 8);
}

TEST(Metadata, TakesChoicesInAnyLetterCaseAndGuessesNone) {
  const auto read = [](const std::string& type, const std::string& direction,
                       const std::string& nulls) {
    std::string json = metadata_json(2, R"(,
      "snapshots": [{"snapshot-id": 7, "timestamp-ms": 1, "manifest-list": "l"}],
      "refs": {"old": {"snapshot-id": 7, "type": ")" +
                                            type + R"("}})");
    json.insert(
        json.find(R"({"order-id")"),
        R"({"order-id": 1, "fields": [{"source-id": 1, "transform": "identity", "direction": ")" +
            direction + R"(", "null-order": ")" + nulls + R"("}]},)");
    return metadata_from_json(json);
  };
  const TableMetadata metadata = read("TAG", "DESC", "NULLS-FIRST");
  EXPECT_TRUE(metadata.refs.at("old").is_tag);
  EXPECT_TRUE(metadata.sort_order(1).fields.at(0).descending);
  EXPECT_TRUE(metadata.sort_order(1).fields.at(0).nulls_first);
  EXPECT_FAILS(read("tug", "asc", "nulls-last"), Invalid, "'type' must be tag or branch");
  EXPECT_FAILS(read("tag", "up", "nulls-last"), Invalid, "'direction'");
  EXPECT_FAILS(read("tag", "asc", "last"), Invalid, "'null-order'");
}

TEST(Metadata, TimeTravelFollowsTheLogAndNotTheSnapshotsOwnTimes) {
  TableMetadata metadata = metadata_from_json(metadata_json(2, ""));
  const auto commit = [&](int64_t now_ms, const std::vector<TableUpdate>& updates) {
    metadata = apply_updates(&metadata, "previous", updates, now_ms);
  };
  commit(100, {update::AddSnapshot{snapshot(2, 100)}, update::SetRef{"main", {2}}});
  commit(200, {update::AddSnapshot{snapshot(3, 190)}, update::SetRef{"main", {3}},
               update::AddSnapshot{snapshot(4, 200)}, update::SetRef{"main", {4}}});
  commit(300, {update::SetRef{"main", {2}}});
  EXPECT_EQ(version_as_of(metadata, 199).snapshot->id, 2);
  EXPECT_EQ(version_as_of(metadata, 200).snapshot->id, 4);
  EXPECT_EQ(version_as_of(metadata, 300).snapshot->id, 2);
  EXPECT_FAILS(version_as_of(metadata, 99), NotFound,
               "history starts at 1970-01-01T00:00:00.100000");
}

TEST(Metadata, OnlyASnapshotWithoutAParentMayRepeatASequenceNumber) {
  const TableMetadata base = metadata_from_json(metadata_json(2, ""));
  const auto with = [&](const Snapshot& added) {
    const std::vector<TableUpdate> updates{update::AddSnapshot{snapshot(5, 100)},
                                           update::AddSnapshot{added}};
    return apply_updates(&base, "previous", updates, 200);
  };
  Snapshot late = snapshot(3, 100);
  EXPECT_EQ(with(late).last_sequence_number, 5);
  late.parent_id = 1;
  EXPECT_FAILS(with(late), Conflict, "sequence number 3");
  EXPECT_FAILS(with(snapshot(5, 100)), Conflict, "already has snapshot 5");
}

TEST(Metadata, RequirementsNoticeOnlyWhatTheUpdatesDependOn) {
  const TableMetadata base = metadata_from_json(metadata_json(2, ""));
  const std::vector<TableUpdate> append{update::AddSnapshot{snapshot(2, 9)},
                                        update::SetRef{"main", {2}}};
  const std::vector<TableUpdate> tweak{update::SetProperties{{{"k", "v"}}}};
  const TableMetadata moved = apply_updates(&base, "", append, 9);
  EXPECT_NO_THROW(check_requirements(&moved, requirements_for(&base, tweak)));
  EXPECT_FAILS(check_requirements(&moved, requirements_for(&base, append)), Conflict, "snapshot 2");
  EXPECT_FAILS(check_requirements(nullptr, requirements_for(&base, tweak)), Conflict, "dropped");
  EXPECT_FAILS(check_requirements(&base, requirements_for(nullptr, tweak)), Conflict, "created");
}

TEST(Metadata, JudgesJavasTestFilesAsJavaDoes) {
  const auto corpus = test::corpus_folder();
  if (!corpus) GTEST_SKIP() << "no corpus beside the checkout";
  const auto read = [&](const std::string& name) {
    return metadata_from_json(
        test::read_file(*corpus / "java/table" / ("TableMetadata" + name + ".json")));
  };
  for (const char* name : {"V1Valid", "V2Valid", "V2ValidMinimal", "V3ValidMinimal",
                           "StatisticsFiles", "PartitionStatisticsFiles"}) {
    const std::string json = metadata_to_json(read(name));
    EXPECT_EQ(metadata_to_json(metadata_from_json(json)), json) << name;
  }
  const TableMetadata valid = read("V2Valid");
  EXPECT_EQ(valid.current_snapshot()->id, 3055729675574597004);
  EXPECT_EQ(valid.schema().identifier_field_ids, (std::vector{1, 2}));
  EXPECT_EQ(valid.sort_order().fields.at(1).transform.to_string(), "bucket[4]");
  EXPECT_THAT(metadata_to_json(read("StatisticsFiles")), HasSubstr("stats.puffin"));

  EXPECT_FAILS(read("UnsupportedVersion"), Unsupported, "format version");
  EXPECT_FAILS(read("V1MissingSchemaType"), Invalid, "'type' is missing");
  EXPECT_FAILS(read("V2CurrentSchemaNotFound"), Invalid, "no schema with id 2");
  EXPECT_FAILS(read("V2MissingLastPartitionId"), Invalid, "'last-partition-id' is missing");
  EXPECT_FAILS(read("V2MissingPartitionSpecs"), Invalid, "'partition-specs' is missing");
  EXPECT_FAILS(read("V2MissingSchemas"), Invalid, "'schemas' is missing");
  EXPECT_FAILS(read("V2MissingSortOrder"), Invalid, "'sort-orders' is missing");
}

}  // namespace
}  // namespace serac
