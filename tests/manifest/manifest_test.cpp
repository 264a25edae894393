#include <random>

#include "avro/container.h"
#include "manifest/manifest_list.h"
#include "manifest/manifest_reader.h"
#include "manifest/manifest_schemas.h"
#include "manifest/path_edits.h"
#include "spec/value_text.h"
#include "support/context.h"
#include "support/errors.h"
#include "support/metadata_fixtures.h"
#include "support/tables.h"

namespace serac {
namespace {

using test::placeholder_file;
using testing::HasSubstr;

std::string first_manifest(const TableState& table) {
  return read_manifest_list(table.context, *table.metadata, table.metadata->current_snapshot())
      ->at(0)
      .path;
}

/// The same table, with nothing cached.
TableState uncached(TableState table) {
  table.context = local_context();
  return table;
}

void replace_in_file(const std::string& location, const std::string& from, const std::string& to) {
  std::string bytes = test::read_file(local_path(location));
  test::overwrite_file(local_path(location), bytes.replace(bytes.find(from), from.size(), to));
}

void expect_field_ids(const avro::Node& node) {
  for (const avro::Node& child : node.children) {
    EXPECT_TRUE(node.kind != avro::Kind::Record || child.field_id >= 0) << child.name;
    expect_field_ids(child);
  }
}

TEST(Manifest, KeepsEveryFieldInEveryVersionAndCodec) {
  const std::pair<const char*, const char*> columns[] = {
      {"boolean", "true"},
      {"int", "-1"},
      {"long", "1"},
      {"float", "0.1"},
      {"double", "-0.0"},
      {"decimal(20,2)", "-1.28"},
      {"date", "1969-12-31"},
      {"time", "01:02:03"},
      {"timestamptz", "2024-01-01"},
      {"string", "é"},
      {"fixed[2]", "00ff"},
      {"binary", "80"},
      {"uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7"}};
  std::string schema;
  std::string spec;
  Partition partition;
  for (const auto& [type, value] : columns) {
    const std::string name = (partition.empty() ? "c" : ", c") + std::to_string(partition.size());
    schema += name + ' ' + type;
    spec += name;
    partition.push_back(parse_value(Type::parse(type), value));
  }
  test::Warehouse warehouse;
  for (const std::string version : {"1", "2", "3"}) {
    for (const std::string codec : {"gzip", "zstd", "snappy", "uncompressed"}) {
      const TableState table =
          warehouse.create(codec + version, schema,
                           {.partition_by = spec,
                            .properties = {{"format-version", version},
                                           {"write.manifest.compression-codec", codec}}});
      DataFile full = placeholder_file(table, "full", 7, partition);
      full.metrics = {{3, 40, 7, 1, std::nullopt, "low", ""},
                      {100'000, 1, 2, 3, 4, std::nullopt, "up"}};
      full.split_offsets = {4, 1000};
      full.sort_order_id = 0;
      full.key_metadata = "key";
      DataFile bare = placeholder_file(table, "bare", 1, Partition(partition.size()));
      bare.metrics = {{.field_id = 100'000, .values = 1}};

      const auto entries = test::live_entries(warehouse.append(table, {full, bare}));
      if (version == "3") {
        full.first_row_id = 0;
        bare.first_row_id = 7;
      }
      ASSERT_EQ(entries.size(), 2);
      EXPECT_TRUE(entries[0].file == full) << version;
      EXPECT_TRUE(entries[1].file == bare) << version;
      EXPECT_EQ(entries[1].sequence_number, version == "1" ? 0 : 1);
    }
  }
}

TEST(Manifest, HasLegalNamesFieldIdsAndDatesForDays) {
  test::Warehouse warehouse;
  const TableState table = warehouse.create("t", R"("a key" int, a_x20key int, "1st" timestamp)",
                                            {.partition_by = R"("a key", a_x20key, day("1st"))"});
  const Type type = manifest_entry_type(3, table.metadata->partition_type(table.metadata->spec()));
  const std::string json = to_avro_schema(type, "manifest_entry");
  EXPECT_THAT(json, HasSubstr(R"("name":"a_x20key",)"));
  EXPECT_THAT(json, HasSubstr(R"("name":"a_x20key_",)"));
  EXPECT_THAT(
      json, HasSubstr(R"("name":"_1st_day","type":["null",{"type":"int","logicalType":"date"}])"));
  expect_field_ids(avro::parse_schema(json));
  expect_field_ids(avro::parse_schema(to_avro_schema(manifest_file_type(3), "manifest_file")));
}

TEST(ManifestList, TakesAnEmptyKeyAsNoneAndIsNamedForAnUnknownSpec) {
  test::Warehouse warehouse;
  TableState table = warehouse.create("t", "id long");
  table = warehouse.append(table, {placeholder_file(table, "a", 7)});
  const SnapshotPtr snapshot = table.metadata->current_snapshot();
  ManifestList manifests = *read_manifest_list(table.context, *table.metadata, snapshot);
  const auto rewrite = [&](const TableMetadata& metadata) {
    table.context.io->remove(snapshot->manifest_list);
    Snapshot same = *snapshot;
    write_manifest_list(table.context, metadata, same, manifests);
  };
  manifests[0].key_metadata = "";
  rewrite(*table.metadata);
  EXPECT_EQ(test::live_entries(uncached(table)).at(0).file.record_count, 7);

  TableMetadata other = *table.metadata;
  other.specs[0].id = manifests[0].spec_id = 5;
  rewrite(other);
  EXPECT_FAILS(test::live_entries(uncached(table)), Corrupt, snapshot->manifest_list);
}

TEST(Manifest, ResolvesFieldsByIdAndTakesDaysAsPlainInts) {
  test::Warehouse warehouse;
  TableState table = warehouse.create("t", "ts timestamp", {.partition_by = "day(ts)"});
  table = warehouse.append(table, {placeholder_file(table, "a", 3, {int64_t{-1}})});
  replace_in_file(first_manifest(table), R"("logicalType":"date")", R"("unrelatedTo":"date")");
  replace_in_file(table.metadata->current_snapshot()->manifest_list, "added_files_count",
                  "added_other_count");

  table = uncached(table);
  EXPECT_EQ(test::live_entries(table).at(0).file.partition, Partition{int64_t{-1}});
  EXPECT_EQ(read_manifest_list(table.context, *table.metadata, table.metadata->current_snapshot())
                ->at(0)
                .files.added,
            1);
}

class DamagedManifest : public testing::TestWithParam<const char*> {
 protected:
  DamagedManifest() {
    table = warehouse.create(
        "t", "id long, s string",
        {.partition_by = "s", .properties = {{"write.manifest.compression-codec", GetParam()}}});
    for (const std::string name : {"a", "b"}) {
      DataFile file = placeholder_file(table, name, 3, {name});
      file.metrics = {test::long_metrics(1, 3, 1, 9)};
      table = warehouse.append(table, {file});
    }
    locations = {first_manifest(table), table.metadata->current_snapshot()->manifest_list};
  }

  test::Warehouse warehouse;
  TableState table;
  std::vector<std::string> locations;
};

TEST_P(DamagedManifest, IsNamedWhereverItIsCut) {
  for (const std::string& location : locations) {
    const std::string whole = test::read_file(local_path(location));
    const size_t header_end = whole.find(whole.substr(whole.size() - 16)) + 16;
    for (size_t size = 0; size < whole.size(); size += size + 50 < header_end ? 47 : 1) {
      test::overwrite_file(local_path(location), whole.substr(0, size));
      EXPECT_FAILS(test::live_entries(uncached(table)), Corrupt, location) << size;
    }
    test::overwrite_file(local_path(location), whole);
  }
}

TEST_P(DamagedManifest, IsNotTakenForEmptyWhenOnlyItsHeaderCanBeRead) {
  const std::string whole = test::read_file(local_path(locations[0]));
  std::string bytes = whole.substr(0, whole.find(whole.substr(whole.size() - 16)) + 16);
  // One more member of the header, in a block of its own, keeps the file as long as it was.
  bytes.insert(4, "\x02\x02k\xD0\x0F" + std::string(1000, 'v'));
  test::overwrite_file(local_path(locations[0]), bytes);
  EXPECT_FAILS(test::live_entries(uncached(table)), Corrupt, "it has no entries");
}

TEST_P(DamagedManifest, GivesAnErrorOrEveryEntryWhenBitsFlip) {
  std::mt19937 random(1);
  for (const std::string& location : locations) {
    const std::string whole = test::read_file(local_path(location));
    int refused = 0;
    for (int round = 0; round < 400; ++round) {
      std::string bytes = whole;
      bytes[bytes.size() - 1 - random() % (round % 2 == 0 ? 200 : bytes.size())] ^=
          static_cast<char>(1 << random() % 8);
      test::overwrite_file(local_path(location), bytes);
      try {
        EXPECT_EQ(test::live_entries(uncached(table)).size(), 2) << round;
      } catch (const Error&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 100);
    test::overwrite_file(local_path(location), whole);
  }
}

INSTANTIATE_TEST_SUITE_P(Codecs, DamagedManifest, testing::Values("gzip", "uncompressed"));

TEST(PathEdits, RefuseBoundsThatAreNoArray) {
  const Context context = local_context();
  avro::ContainerWriter writer(*context.runtime, R"({"type": "record", "name": "r", "fields": [
      {"name": "lower_bounds", "field-id": 125, "type": "long"}]})",
                               {}, {});
  writer.add_record().write_long(0);
  const std::string file = std::move(writer).finish();
  EXPECT_FAILS(edit_paths(*context.runtime, file, {}), Corrupt, "damaged");
}

TEST(Avro, SkipsEveryKindOfValue) {
  const avro::Node schema = avro::parse_schema(R"({"type": "record", "name": "r", "fields": [
      {"name": "e", "type": {"type": "enum", "name": "a.e", "symbols": ["x", "y"]}},
      {"name": "m", "type": {"type": "map", "values": ["null", "a.e", "double"]}},
      {"name": "n", "type": {"type": "array", "items": "long"}}]})");
  std::string bytes;
  avro::Encoder out(bytes);
  for (const int64_t number : {1, /* a block with its size */ -1, 3, 0, 1, 1, 0})
    out.write_long(number);
  out.write_items(std::vector<int64_t>(21, INT64_MIN),
                  [&](int64_t number) { out.write_long(number); });
  out.write_long(42);
  avro::Decoder in(bytes);
  in.skip(schema);
  EXPECT_EQ(in.read_long(), 42);
  EXPECT_FAILS(avro::parse_schema(
                   R"({"type": "record", "name": "r", "fields": [{"name": "f", "type": "r"}]})"),
               Unsupported, "'r' holds itself");
}

}  // namespace
}  // namespace serac
