"""Serac and Spark alter a table in turns, and leave the same metadata."""

import pytest

from tests.interop.model import columns, list_of, map_of, struct_of
from tests.interop.samples import MERGE_ON_READ, SIMPLE, simple_rows
from tests.interop.twins import noted
from tests.interop.warehouse import metadata, metadata_file


def alter(twins, *changes):
    for change in changes:
        twins.run(f"ALTER TABLE $t {change}")


def append(twins, rows):
    twins.serac.append(twins.by_spark, rows)
    twins.spark.append(twins.by_serac, rows)


def test_every_change_of_columns(twins, pyiceberg):
    pair = struct_of(a="int", b="string")
    types = {"id": "int", "code": "string", "f": "float", "d": "decimal(9,2)", "note": "string"}
    nested = {"s": pair, "l": list_of(pair), "m": map_of("string", pair)}
    twins.create(columns(types | nested, required={"id", "code"}), 2, [], MERGE_ON_READ)
    old = {"a": 1, "b": "b"}
    first = {"id": 1, "code": "c", "f": "1.5", "d": "-1.28", "note": "gift"}
    append(twins, [first | {"id": id_, "s": old, "l": [old], "m": [["k", old]]} for id_ in (1, 2)])
    alter(
        twins,
        "ADD COLUMNS (city string COMMENT 'né' AFTER id, rank bigint FIRST)",
        "ADD COLUMN more struct<x: array<int>, y: map<string, struct<z: date>>>",
        "DROP COLUMN note",
        "ADD COLUMN note string",
        "RENAME COLUMN code TO sku",
        "ALTER COLUMN id TYPE bigint",
        "ALTER COLUMN f TYPE double",
        "ALTER COLUMN d TYPE decimal(30, 2)",
        "ALTER COLUMN f COMMENT 'weight'",
        "ALTER COLUMN d FIRST",
        "ALTER COLUMN rank AFTER note",
        "SET IDENTIFIER FIELDS id, sku",
        "DROP IDENTIFIER FIELDS sku",
        "ALTER COLUMN sku DROP NOT NULL",
    )
    for path in ("s", "l.element", "m.value"):
        alter(
            twins,
            f"ADD COLUMN {path}.c int",
            f"ALTER COLUMN {path}.a TYPE bigint",
            f"RENAME COLUMN {path}.a TO z",
            f"ALTER COLUMN {path}.c FIRST",
            f"DROP COLUMN {path}.b",
        )
    was, new = {"c": None, "z": 1}, {"c": 3, "z": 2**40}
    kept = {"d": "-1.28", "id": 1, "city": None, "sku": "c", "f": "1.5", "s": was, "l": [was]}
    kept |= {"m": [["k", was]], "more": None, "note": None, "rank": None}
    added = kept | {"id": 2**40, "sku": None, "s": new, "l": [new], "m": [["k", new]], "note": "x"}
    added["more"] = {"x": [1], "y": [["k", {"z": "1969-12-31"}]]}
    append(twins, [added])
    twins.run("UPDATE $t SET city = 'Oslo' WHERE id = 2")
    for table in twins.tables:
        for reader in (twins.serac, twins.spark, pyiceberg):
            rows = reader.read(table)
            assert rows == [kept, kept | {"id": 2, "city": "Oslo"}, added]
            assert list(rows[0]) == list(kept)


@pytest.mark.parametrize("version", [1, 2])
def test_every_change_of_partitioning_and_order(twins, pyiceberg, version):
    twins.create(struct_of(id="int", name="string", ts="timestamp", s=struct_of(n="int")), version)
    rows = []
    for changes in (
        ["ADD PARTITION FIELD month(ts)", "ADD PARTITION FIELD name", "WRITE ORDERED BY id DESC"],
        [
            "REPLACE PARTITION FIELD ts_month WITH day(ts) AS daily",
            "ADD PARTITION FIELD bucket(4, id)",
            "WRITE LOCALLY ORDERED BY bucket(2, id), s.n ASC NULLS LAST",
        ],
        [
            "DROP PARTITION FIELD name",
            "DROP PARTITION FIELD bucket(4, id)",
            "ADD PARTITION FIELD truncate(10, s.n)",
            "WRITE DISTRIBUTED BY PARTITION ORDERED BY id DESC",
        ],
        [
            "REPLACE PARTITION FIELD daily WITH day(ts) AS by_day",
            "ADD PARTITION FIELD name",
            "WRITE UNORDERED",
        ],
    ):
        alter(twins, *changes)
        new = [
            row | {"ts": f"1969-12-{29 + row['id'] % 3}T23:00:00", "s": {"n": -7 * row["id"]}}
            for row in simple_rows(*range(len(rows), len(rows) + 4))
        ]
        append(twins, new)
        rows += new
        with noted(f"after {changes}"):
            assert twins.read() == pyiceberg.read(twins.by_serac) == rows
    assert twins.read("id, _spec_id, _partition", " WHERE name = 'name 1' AND s.n < -10")


def test_defaults_that_serac_adds(serac, spark, java, table):
    """Spark cannot add a column with a default."""
    serac.create(table, struct_of(id="int", s=struct_of(n="int")), 3)
    spark.append(table, [{"id": 1, "s": {"n": 1}}, {"id": 2, "s": {"n": 2}}])
    serac.sql(
        f"ALTER TABLE {table} ADD COLUMNS (country string NOT NULL DEFAULT 'US', "
        "since date DEFAULT DATE '1969-12-31', s.fee decimal(9, 2) DEFAULT -1.28);"
        f"ALTER TABLE {table} ALTER COLUMN country SET DEFAULT 'DE';"
        f"ALTER TABLE {table} ALTER COLUMN since DROP DEFAULT;"
        f"INSERT INTO {table} (id) VALUES (3)"
    )
    spark.sql(f"INSERT INTO {table} (id) VALUES (4)")
    old = [
        {"id": id_, "s": {"n": id_, "fee": "-1.28"}, "country": "US", "since": "1969-12-31"}
        for id_ in (1, 2)
    ]
    new = [{"id": id_, "s": None, "country": "DE", "since": None} for id_ in (3, 4)]
    assert serac.read(table) == spark.read(table) == java.read(table) == old + new
    serac.sql(f"DELETE FROM {table} WHERE id = 1 AND country = 'US'")
    assert spark.read(table) == old[1:] + new


def test_a_table_is_renamed_and_registered_by_either(serac, spark, pyiceberg, warehouse, new_table):
    serac.create(table := new_table(), SIMPLE, 2, [("identity", "name")])
    results = []
    for turn, (engine, other) in enumerate([(serac, spark), (spark, serac)]):
        engine.sql(f"ALTER TABLE {table} RENAME TO {(renamed := new_table())}")
        assert not pyiceberg.catalog.table_exists(table)
        other.append(renamed, simple_rows(turn))
        file = metadata_file(warehouse, renamed)
        other.sql(f"DROP TABLE {renamed}")
        results += engine.sql(f"CALL system.register_table('{(table := new_table())}', '{file}')")
        assert list(results[-1].items()) == [
            ("current_snapshot_id", metadata(warehouse, table)["current-snapshot-id"]),
            ("total_records_count", turn + 1),
            ("total_data_files_count", turn + 1),
        ]
        assert other.read(table) == pyiceberg.read(table) == simple_rows(*range(turn + 1))


def test_a_transaction_over_several_tables(serac, spark, pyiceberg, new_table):
    stock, sold, log = new_table(), new_table(), new_table()
    spark.create(stock, SIMPLE, 3, [], MERGE_ON_READ)
    spark.create(sold, SIMPLE, 2)
    spark.append(stock, simple_rows(*range(8)))
    changes = (
        f"BEGIN; INSERT INTO {sold} FROM {stock} WHERE id IN (1, 2, 5);"
        f"DELETE FROM {stock} WHERE id IN (1, 5);"
        f"DELETE FROM {stock} WHERE id IN (FROM {sold} SELECT id);"
        f"ALTER TABLE {sold} ADD COLUMN price int; UPDATE {sold} SET price = id WHERE id > 1;"
        f"CREATE TABLE {log} AS SELECT count(*) AS remaining FROM {stock};"
    )
    serac.sql(changes + "ROLLBACK")
    assert (spark.read(stock), spark.read(sold)) == (simple_rows(*range(8)), [])
    assert not pyiceberg.catalog.table_exists(log)

    serac.sql(changes + "COMMIT")
    priced = [row | {"price": row["id"] if row["id"] > 1 else None} for row in simple_rows(1, 2, 5)]
    for reader in (spark, pyiceberg):
        assert reader.read(stock) == simple_rows(0, 3, 4, 6, 7)
        assert reader.read(sold) == priced
        assert reader.read(log) == [{"remaining": 5}]
    spark.sql(f"DELETE FROM {stock} WHERE id IN (0, 6)")
    lineage = "id, _row_id, _last_updated_sequence_number"
    assert serac.read(stock, lineage) == spark.read(stock, lineage)
    assert serac.read(stock) == simple_rows(3, 4, 7)
