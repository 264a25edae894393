"""Spark, Trino, Flink, PyIceberg and Serac share tables on MinIO through `serac serve`.

Each has the settings that docs/server.md gives, and a session zone of its own that is not UTC.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyiceberg.catalog import load_catalog

from tests.services.clients import new_client
from tests.services.harness.flink import start_flink
from tests.services.harness.serac_server import start_serac_server

# Every engine writes noon in its own zone, as an instant and as a wall-clock time.
NOON = "2026-07-01 12:00:00.123456"
ZONES = {
    "serac": "Asia/Kolkata",
    "spark": "America/Los_Angeles",
    "trino": "Europe/Berlin",
    "flink": "Asia/Tokyo",
    "pyiceberg": "Australia/Sydney",
}
UTC_TIMES = {
    "serac": "06:30",
    "spark": "19:00",
    "trino": "10:00",
    "flink": "03:00",
    "pyiceberg": "02:00",
}
EXPECTED = sorted(
    (engine, datetime.fromisoformat(NOON), datetime.fromisoformat(f"2026-07-01 {time}:00.123456Z"))
    for engine, time in UTC_TIMES.items()
)


@dataclass(frozen=True)
class Lakehouse:
    properties: dict
    serac: object
    spark: str
    trino: str
    flink: str


@pytest.fixture(scope="module")
def flink():
    with start_flink({"table.local-time-zone": ZONES["flink"]}) as service:
        yield service


@pytest.fixture(scope="module")
def house(minio, postgres, spark, trino, flink, tmp_path_factory):
    settings = minio.properties() | {"uri": postgres.new_database().uri}
    with start_serac_server(f"s3://{minio.new_bucket()}/lake", settings, token="secret") as server:
        # Where the store is, they hear from the server.
        properties = server.properties() | minio.credentials.properties()
        serac = new_client(tmp_path_factory.mktemp("house"), properties)
        serac.sql("CREATE NAMESPACE db")
        spark.query(f"SET TIME ZONE '{ZONES['spark']}'")
        yield Lakehouse(
            properties,
            serac,
            spark.add_catalog(properties),
            trino.add_catalog(server.uri, minio, server.token),
            flink.add_catalog(properties),
        )
        spark.query("SET TIME ZONE 'UTC'")
        assert not [one for one in server.events() if one.get("status", 0) >= 500]


def moment(value):
    return (
        value if isinstance(value, datetime) else datetime.fromisoformat(value.replace(" UTC", "Z"))
    )


def as_rows(rows):
    return sorted(
        (row["engine"], moment(row["wall"]), moment(row["instant"]).astimezone(UTC)) for row in rows
    )


def test_each_writes_and_all_read_the_same(house, spark, trino, flink):
    in_zone = f"SET TimeZone = '{ZONES['serac']}';"
    house.serac.sql(
        f"""{in_zone}
        CREATE TABLE db.events (engine STRING, wall TIMESTAMP_NTZ, instant TIMESTAMPTZ)
          PARTITIONED BY (hour(instant)) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
        INSERT INTO db.events
          SELECT unnest(['serac', 'by spark', 'by trino', 'by serac']), '{NOON}', '{NOON}'"""
    )
    in_spark, in_trino, in_flink = (
        f"{name}.db.events" for name in (house.spark, house.trino, house.flink)
    )
    spark.query(
        f"INSERT INTO {in_spark} VALUES ('spark', TIMESTAMP_NTZ '{NOON}', TIMESTAMP '{NOON}')"
    )
    trino.query(
        f"INSERT INTO {in_trino} VALUES ('trino', TIMESTAMP '{NOON}', TIMESTAMP '{NOON}')",
        ZONES["trino"],
    )
    flink.query(
        f"INSERT INTO {in_flink} VALUES ('flink', TIMESTAMP '{NOON}',"
        f" CAST(TIMESTAMP '{NOON}' AS TIMESTAMP_LTZ(6)))"
    )
    table = load_catalog("rest", **house.properties).load_table("db.events")
    wall = pa.array([datetime.fromisoformat(NOON)])
    instant = pc.assume_timezone(wall, ZONES["pyiceberg"]).cast(pa.timestamp("us", "UTC"))
    table.append(pa.table({"engine": ["pyiceberg"], "wall": wall, "instant": instant}))
    spark.query(f"DELETE FROM {in_spark} WHERE engine = 'by spark'")
    trino.query(f"DELETE FROM {in_trino} WHERE engine = 'by trino'")
    house.serac.sql("DELETE FROM db.events WHERE engine = 'by serac'")

    def check_all_read_it():
        assert as_rows(house.serac.sql(f"{in_zone} FROM db.events")) == EXPECTED
        assert as_rows(spark.query(f"SELECT * FROM {in_spark}")) == EXPECTED
        assert as_rows(trino.query(f"SELECT * FROM {in_trino}", ZONES["trino"])) == EXPECTED
        assert as_rows(flink.query(f"SELECT * FROM {in_flink}")) == EXPECTED
        assert as_rows(table.refresh().scan().to_arrow().to_pylist()) == EXPECTED

    check_all_read_it()
    house.serac.sql(
        "CALL system.rewrite_data_files('db.events', options => map('rewrite-all', 'true'))"
    )
    check_all_read_it()
    assert house.serac.tuples(
        f"{in_zone} SELECT engine FROM db.events WHERE instant = '{NOON}'"
    ) == [("serac",)]


def test_flinks_upserts_read_right(house, spark, flink):
    stock = f"{house.flink}.db.stock"
    flink.query(
        f"CREATE TABLE {stock} (item STRING, amount BIGINT, PRIMARY KEY (item) NOT ENFORCED)"
        " WITH ('format-version' = '2', 'write.upsert.enabled' = 'true')"
    )
    flink.query(f"INSERT INTO {stock} VALUES ('a', 1), ('b', 2), ('c', 3), ('a', 4)")
    flink.query(f"INSERT INTO {stock} VALUES ('b', 5), ('d', 6), ('b', 7)")
    expected = [("a", 4), ("b", 7), ("c", 3), ("d", 6)]
    assert house.serac.tuples("FROM db.stock ORDER BY item") == expected
    assert house.serac.tuples("SELECT DISTINCT content FROM db.stock.delete_files ORDER BY 1") == [
        (1,),
        (2,),
    ]

    planned = spark.add_catalog(house.properties | {"scan-planning-mode": "server"})
    rows = spark.query(f"SELECT * FROM {planned}.db.stock ORDER BY item")
    assert [tuple(row.values()) for row in rows] == expected
