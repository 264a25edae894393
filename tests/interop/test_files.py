"""How files are written: codecs, bloom filters, sort orders and metrics."""

import struct
from itertools import product

import duckdb
import pyarrow.parquet as pq
import pytest

from tests.interop.directions import both_ways
from tests.interop.model import struct_of
from tests.interop.samples import (
    NESTED,
    NESTED_ROWS,
    SIMPLE,
    numbered,
    rows_of,
    schema_of,
    simple_rows,
    types_of,
)
from tests.interop.warehouse import local_path, metadata_file

MANY = 50_000
WIDE = struct_of(id="int", few="string", many="string", sparse="long", price="decimal(9,2)")
# In the SQL of both engines. `many` outgrows its dictionary, and `sparse` has pages of only NULLs.
MANY_ROWS = (
    "SELECT CAST(id AS int), 'kind ' || (id % 5), md5(CAST(id AS string)), "
    "CASE WHEN id % 10000 < 3000 THEN id * id END, CAST(id * 0.01 AS decimal(9, 2)) "
    f"FROM range({MANY}) AS numbers(id)"
)
SMALL_PAGES = {
    "write.parquet.row-group-size-bytes": "400000",
    "write.parquet.page-row-limit": "1000",
    "write.parquet.dict-size-bytes": "20000",
}
TOTALS = (
    "count(DISTINCT few) AS few, count(DISTINCT many) AS many, min(many) AS least, "
    "CAST(sum(sparse) AS bigint) AS sparse, CAST(sum(price * id) AS string) AS price"
)


def footers(java, table):
    return [pq.read_metadata(local_path(file["location"])) for file in java.files(table)]


@both_ways(versions=[2])
@pytest.mark.parametrize("codec", ["zstd", "snappy", "gzip", "lz4", "uncompressed"])
def test_parquet_codecs(writer, reader, version, codec, java, table):
    writer.create(table, SIMPLE, version, properties={"write.parquet.compression-codec": codec})
    writer.append(table, simple_rows(*range(100)))
    assert reader.read(table) == simple_rows(*range(100))
    file = local_path(java.files(table)[0]["location"])
    codecs = duckdb.execute("SELECT compression FROM parquet_metadata(?)", [str(file)]).fetchall()
    assert all(found.lower().startswith(codec) for (found,) in codecs)


@pytest.mark.parametrize(
    "peer, codec",
    [*product(["java"], ["gzip", "zstd", "snappy", "uncompressed"]), ("pyiceberg", "zstd")],
    indirect=["peer"],
)
def test_manifest_codecs(serac, peer, codec, table):
    keys = ["write.avro.compression-codec", "write.manifest.compression-codec"]
    serac.create(table, SIMPLE, properties=dict.fromkeys(keys, codec))
    peer.append(table, simple_rows(1))
    serac.append(table, simple_rows(2))
    assert serac.read(table) == peer.read(table) == simple_rows(1, 2)


def test_gzip_metadata(serac, spark, pyiceberg, warehouse, table):
    serac.create(table, SIMPLE, properties={"write.metadata.compression-codec": "gzip"})
    for last, writer in enumerate([serac, spark, serac], 1):
        writer.append(table, simple_rows(last))
        assert metadata_file(warehouse, table).read_bytes()[:2] == b"\x1f\x8b"
        for reader in (serac, spark, pyiceberg):
            assert reader.read(table) == simple_rows(*range(1, last + 1))


@both_ways(peers=["spark"], versions=[2])
@pytest.mark.parametrize("pages", ["v1", "v2"])
def test_many_row_groups_and_pages(writer, reader, version, pages, java, pyiceberg, table):
    properties = SMALL_PAGES | {"write.parquet.page-version": pages}
    writer.create(table, WIDE, version, properties=properties)
    writer.sql(f"INSERT INTO {table} {MANY_ROWS}")
    assert sum(footer.num_row_groups for footer in footers(java, table)) > 2
    names = "id, few, many, sparse, price"
    assert reader.read(table, TOTALS) == writer.sql(
        f"SELECT {TOTALS} FROM ({MANY_ROWS}) AS t({names})"
    )
    expected = {
        ("id", "=", 31_234): [31_234],
        ("sparse", "=", 42_999**2): [42_999],
        ("sparse", "=", 43_000**2): [],
        ("price", ">=", "499.98"): [49_998, 49_999],
        ("many", "=", "827ccb0eea8a706c4c34a16891f84e7b"): [12_345],
    }
    for engine in (reader, pyiceberg):
        assert engine.matching_ids(table, list(expected)) == expected


@both_ways(peers=["java"], versions=[3])
def test_bloom_filters_of_every_type_find_every_value(writer, reader, version, table):
    types = [type_ for type_ in types_of(version) if type_ not in ("boolean", "unknown")]
    rows = rows_of(types)
    properties = {f"write.parquet.bloom-filter-enabled.column.{name}": "true" for name in rows[0]}
    writer.create(table, schema_of(types), version, properties=properties)
    # In each of these files, Java's order of the UUIDs is the specification's.
    for ids in ((0, 2, 3), (1,), (4, 5, 6, 7)):
        writer.append(table, [rows[id_] for id_ in ids])
    expected = {(name, "=", row[name]): [row["id"]] for row in rows[:-1] for name in row}
    assert reader.matching_ids(table, list(expected)) == expected


@both_ways(peers=["spark"], versions=[2])
def test_bloom_filters_in_many_row_groups(writer, reader, version, java, table):
    properties = SMALL_PAGES | {"write.parquet.bloom-filter-enabled.column.many": "true"}
    writer.create(table, WIDE, version, properties=properties)
    writer.sql(f"INSERT INTO {table} {MANY_ROWS}")
    for footer in footers(java, table):
        assert all(
            footer.row_group(n).column(2).bloom_filter_offset for n in range(footer.num_row_groups)
        )
    expected = {
        ("many", "=", "827ccb0eea8a706c4c34a16891f84e7b"): [12_345],
        ("many", "=", "827ccb0eea8a706c4c34a16891f84e7c"): [],
    }
    assert reader.matching_ids(table, list(expected)) == expected


@pytest.mark.parametrize(
    "order",
    [
        "c_string DESC NULLS LAST, id",
        "c_double ASC NULLS LAST, id DESC",
        "c_binary DESC",
        "bucket(2, id), c_timestamp DESC NULLS FIRST",
        "truncate(2, c_string) DESC, day(c_timestamp)",
    ],
)
def test_sort_orders_set_by_either_give_the_same_files(serac, spark, java, order, new_table):
    types = ["string", "double", "binary", "timestamp"]
    rows = [rows_of(types)[index] for index in (5, 0, 7, 3, 6, 1, 4, 2)]
    files = []
    for orderer, writer in ((serac, spark), (spark, serac)):
        orderer.create(table := new_table(), schema_of(types))
        orderer.sql(f"ALTER TABLE {table} WRITE ORDERED BY {order}")
        writer.append(table, rows)
        (file,) = java.files(table)
        ids = pq.read_table(local_path(file["location"]))["id"].to_pylist()
        files.append((java.load(table).sortOrder().toString(), ids))
    assert files[0] == files[1]
    assert file["sort_order_id"] == 1


METRICS = ["value_counts", "null_value_counts", "nan_value_counts", "lower_bounds", "upper_bounds"]


def metrics(writer, java, table, schema, rows, properties):
    writer.create(table, schema, 3, properties=properties)
    writer.append(table, rows)
    (file,) = java.files(table)
    assert file["bytes"] == local_path(file["location"]).stat().st_size
    return {name: file[name] for name in ["record_count", *METRICS]}


@pytest.mark.parametrize("mode", ["none", "counts", "truncate(2)", "truncate(16)", "full"])
@pytest.mark.parametrize("part", [slice(0, 8), slice(2, 4), slice(3, 5), slice(7, 8)], ids=str)
def test_metrics_equal_javas(serac, java, mode, part, new_table):
    types = types_of(3)
    properties = {
        "write.metadata.metrics.default": mode,
        "write.metadata.metrics.column.id": "full",
    }
    given = (schema_of(types), rows_of(types)[part], properties)
    assert metrics(serac, java, new_table(), *given) == metrics(java, java, new_table(), *given)


def test_metrics_of_nested_fields_equal_javas(serac, java, new_table):
    given = (NESTED, NESTED_ROWS, {})
    assert metrics(serac, java, new_table(), *given) == metrics(java, java, new_table(), *given)


def test_metrics_of_nan_and_zeros(serac, java, new_table):
    def of(writer, *values):
        rows = numbered({"d": value} for value in values)
        return metrics(writer, java, new_table(), struct_of(id="int", d="double"), rows, {})

    for values in (["nan", "3.0", None], ["nan", "nan"], ["0.0", "-0.0"]):
        assert of(serac, *values) == of(java, *values)
    for zero in ("0.0", "-0.0"):
        found = of(serac, zero)
        bounds = [bytes.fromhex(found[side]["d"]) for side in ("lower_bounds", "upper_bounds")]
        exact = struct.pack("<d", float(zero))
        assert bounds[0] in (exact, struct.pack("<d", -0.0))
        assert bounds[1] in (exact, struct.pack("<d", 0.0))
