"""Rows to and from pyarrow, Polars, pandas and DuckDB."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import serac

from tests.python.conftest import ids_of, orders

ROWS = pa.Table.from_pylist(
    [
        {
            "id": 1,
            "flag": True,
            "ratio": 0.5,
            "price": Decimal("1.25"),
            "day": date(2026, 1, 2),
            "clock": time(3, 4, 5),
            "local": datetime(2026, 1, 2, 3),
            "instant": datetime(2026, 1, 2, 3, tzinfo=UTC),
            "name": "longer than twelve bytes, é",
            "blob": b"\0\xff",
            "tags": ["a", None],
            "place": {"x": 1.5, "codes": [1, 2]},
        },
        {"id": 2},
    ]
)
SOURCES = {
    "pyarrow": lambda: ROWS,
    "batch": lambda: ROWS.to_batches()[0],
    "reader": lambda: ROWS.to_reader(1),
    "polars": lambda: pl.from_arrow(ROWS),
    "pandas": lambda: ROWS.to_pandas(types_mapper=pd.ArrowDtype),
    "duckdb": lambda: duckdb.connect().from_arrow(ROWS),
}
READERS = {
    "pyarrow": pa.table,
    "batches": lambda rows: rows.to_arrow_batch_reader().read_all(),
    "polars": lambda rows: rows.to_polars().to_arrow(),
    "pandas": lambda rows: pa.table(rows.to_pandas(types_mapper=pd.ArrowDtype)),
    "duckdb": lambda rows: pa.table(rows.to_duckdb("t").sql("FROM t")),
}


@pytest.mark.parametrize("source", SOURCES)
def test_rows_come_from(catalog, pyiceberg, source):
    catalog.create_table("shop.t", SOURCES[source]()).append(SOURCES[source]())
    assert pyiceberg.load_table("shop.t").scan().to_arrow().to_pylist() == ROWS.to_pylist()


@pytest.mark.parametrize("reader", READERS)
def test_rows_go_to(catalog, pyiceberg, reader):
    pyiceberg.create_table("shop.t", ROWS.schema).append(ROWS)
    for rows in catalog.load_table("shop.t").scan(), catalog.sql("FROM shop.t"):
        assert READERS[reader](rows).to_pylist() == ROWS.to_pylist()


def test_arrow_types_become_iceberg_types(catalog):
    kinds = {
        pa.uint16(): "int",
        pa.uint32(): "long",
        pa.dictionary(pa.int8(), pa.string_view()): "string",
        pa.timestamp("ns", "Asia/Tokyo"): "timestamptz_ns",
        pa.uuid(): "uuid",
        pa.binary(3): "fixed[3]",
        pa.map_(pa.string(), pa.list_(pa.float32(), 2)): "map<string, list<float>>",
    }
    schema = pa.schema({f"c{place}": kind for place, kind in enumerate(kinds)})
    table = catalog.create_table("shop.t", schema, properties={"format-version": 3})
    assert [field.field_type for field in table.schema().fields] == list(kinds.values())
    special = catalog.create_table(
        "shop.s", "v variant, g geometry(srid:3857), h geography", properties={"format-version": 3}
    )
    arrow = special.schema().as_arrow()
    assert (
        catalog.create_table("shop.c", arrow, properties={"format-version": 3}).schema()
        == special.schema()
    )


def test_nanoseconds_that_version_2_would_lose_are_refused(catalog):
    frame = pd.DataFrame({"at": pd.to_datetime([1000, 1001], unit="ns")})
    table = catalog.create_table("shop.t", frame)
    assert table.append(frame[:1]).rows_inserted == 1
    with pytest.raises(serac.InvalidError, match="at"):
        table.append(frame)


def test_a_pandas_index_is_a_column_only_with_a_name(table):
    frame = orders(6, 7, 8, 9).to_pandas()
    table.append(frame[frame.id != 7])
    table.append(frame[frame.id == 7].set_index("id"))
    table.append(frame.assign(id=frame.id + 10).set_index("id", append=True))
    table.append(frame.assign(id=frame.id + 20).set_index("id", drop=False))
    assert ids_of(table.scan("id > 5")) == [ten + id for ten in (0, 10, 20) for id in range(6, 10)]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame(), "no columns"),
        (pd.DataFrame({"id": [float(1234567890123456789)]}), "too large to tell"),
        (pd.DataFrame({"id": pd.period_range("2026-01", periods=1, freq="M")}), "periods"),
    ],
)
def test_a_frame_that_has_lost_its_values_replaces_nothing(table, frame, message):
    with pytest.raises(serac.InvalidError, match=message):
        table.overwrite(frame)


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"a": [1], "A": [2]}, "letter case"), ({"a": [None]}, "give it a type")],
)
def test_a_frame_that_makes_no_table(catalog, columns, message):
    with pytest.raises(serac.InvalidError, match=message):
        catalog.create_table("shop.t", pd.DataFrame(columns))


def test_a_read_copies_nothing_and_outlives_its_catalog(tmp_path):
    catalog = serac.load_catalog(warehouse=tmp_path)
    catalog.sql("CREATE NAMESPACE a; CREATE TABLE a.t AS FROM range(1000000) r(id)")
    reader = catalog.load_table("a.t").scan().to_arrow_batch_reader()
    del catalog
    before = pa.total_allocated_bytes()
    batches = list(reader)
    assert pa.total_allocated_bytes() - before < 10_000
    assert len(batches) > 1 and sum(batch.nbytes for batch in batches) >= 8_000_000


def test_a_write_streams(catalog):
    table = catalog.create_table(
        "shop.t", "id long", properties={"write.parquet.row-group-size-bytes": 1 << 20}
    )
    held = []

    def batches():
        for _ in range(200):
            held.append(pa.total_allocated_bytes())
            yield pa.record_batch({"id": pa.array(range(50_000))})

    reader = pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches())
    assert table.append(reader).rows_inserted == 10_000_000
    assert max(held) - held[0] < 40_000_000


def test_a_source_that_fails_commits_nothing(table):
    def batches():
        yield from orders(6).to_batches()
        raise RuntimeError("the source broke")

    with pytest.raises(serac.SeracError, match="the source broke"):
        table.append(pa.RecordBatchReader.from_batches(orders().schema, batches()))
    assert table.refresh().scan().count() == 5


@pytest.mark.parametrize("read", ["to_arrow", "to_polars", "to_pandas", "to_arrow_batch_reader"])
def test_a_failure_in_the_stream_keeps_its_kind(table, tmp_path, read):
    damaged = next(tmp_path.rglob("country=FR/*.parquet"))
    damaged.write_bytes(bytes(damaged.stat().st_size))
    with pytest.raises(serac.CorruptError, match=damaged.name):
        list(getattr(table.scan(), read)())


def test_a_stream_is_read_only_once(catalog):
    rows = catalog.sql("FROM range(3) r(id)")
    assert ids_of(rows) == [0, 1, 2]
    with pytest.raises(serac.InvalidError, match="read already"):
        rows.to_polars()
