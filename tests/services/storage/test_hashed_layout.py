"""write.object-storage.enabled, against Java's location provider."""

import pytest


@pytest.mark.parametrize("shows_partitions", ["true", "false"])
@pytest.mark.parametrize("data_path", [None, "wh/db/t/other", "shared"])
def test_paths_are_those_of_java(lake, store, spark, shows_partitions, data_path):
    properties = {
        "write.object-storage.enabled": "true",
        "write.object-storage.partitioned-paths": shows_partitions,
    }
    if data_path:
        properties["write.data.path"] = f"{store.root}/{data_path}"
    listed = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
    lake.serac.sql(f"""
        CREATE TABLE db.t PARTITIONED BY (p) TBLPROPERTIES ({listed})
          AS SELECT i AS p FROM range(8) r(i)""")
    java = spark.session._jvm.org.apache.iceberg.LocationProviders.locationsFor(
        f"{lake.warehouse}/db/t", properties
    )
    files = lake.serac.tuples("SELECT partition.p, file_path FROM db.t.files")
    assert len(files) == 8
    for partition, path in files:
        name = path[-len("00000-00000000-0000-0000-0000-000000000000.parquet") :]
        folder = f"p={partition}/" if shows_partitions == "true" else ""
        assert path == java.newDataLocation(folder + name)
        assert lake.key(path) in store.sizes()


@pytest.mark.parametrize("name", ["enabled", "partitioned-paths"])
def test_a_bad_value_is_refused_when_it_is_set(lake, name):
    key = f"write.object-storage.{name}"
    assert key in lake.serac.error(f"CREATE TABLE db.t (id long) TBLPROPERTIES ('{key}' = 'maybe')")
