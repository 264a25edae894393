"""Each transform on each type that it accepts: one table, with a partition field for each type."""

from collections import defaultdict

import pytest

from tests.interop.engines import PyIcebergEngine
from tests.interop.model import kind
from tests.interop.samples import column_name, expected_matches, rows_of, schema_of, types_of

TIMESTAMPS = {"timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns"}
TRUNCATED = {"int", "long", "decimal", "string", "binary"}
HASHED = TRUNCATED | TIMESTAMPS | {"date", "time", "uuid", "fixed"}
ANY = HASHED | {"boolean", "float", "double"}
SOURCES = {
    "identity": ANY,
    "bucket[16]": HASHED,
    "bucket[2147483647]": HASHED,
    "truncate[3]": TRUNCATED,
    "year": TIMESTAMPS | {"date"},
    "month": TIMESTAMPS | {"date"},
    "day": TIMESTAMPS | {"date"},
    "hour": TIMESTAMPS,
    "void": ANY,
}
# PyIceberg cannot write these, but for fixed, which Java cannot read from it.
NOT_FROM_PYICEBERG = {
    "identity": {"uuid", "fixed[3]"},
    "bucket": {"time"},
    "truncate": {"binary"},
    "void": {"uuid"},
}


@pytest.fixture(params=SOURCES)
def transform(request):
    return request.param


def sources(transform, version, *engines):
    return [type_ for type_ in types_of(version, *engines) if kind(type_) in SOURCES[transform]]


def rows_for(transform, types):
    """The least int and long have no multiple of 3 below them, so truncate leaves their row out."""
    return rows_of(types)[kind(transform) == "truncate" :]


def write(writer, table, transform, types, version):
    fields = [(transform, column_name(type_)) for type_ in types]
    writer.create(table, schema_of(types), version, fields)
    writer.append(table, rows_for(transform, types))
    return table


def partitions(java, table):
    """The values of each partition, with the least and greatest id in it."""
    bounds = defaultdict(list)
    for file in java.files(table):
        bounds[*file["partition"].values()] += (
            file["lower_bounds"]["id"],
            file["upper_bounds"]["id"],
        )
    return {values: (min(ids), max(ids)) for values, ids in bounds.items()}


def check_reads(reader, table, transform, types, positions):
    rows = rows_for(transform, types)
    assert reader.read(table) == rows
    if transform == "identity" and isinstance(reader, PyIcebergEngine):
        types = [type_ for type_ in types if type_ != "uuid"]  # It compares a UUID with bytes.
    if transform == "void":  # All rows share a file, whose bounds such a reader takes as empty.
        types = [type_ for type_ in types if type_ not in reader.misorders]
    expected = {
        condition: [id_ for id_ in ids if id_ >= rows[0]["id"]]
        for condition, ids in expected_matches(reader, types, positions).items()
    }
    assert reader.matching_ids(table, list(expected)) == expected


def test_with_java(serac, java, transform, version, new_table):
    types = sources(transform, version)
    ours = write(serac, new_table(), transform, types, version)
    theirs = write(java, new_table(), transform, types, version)
    assert partitions(java, ours) == partitions(java, theirs)
    assert list(java.files(ours)[0]["partition"]) == list(java.files(theirs)[0]["partition"])
    check_reads(java, ours, transform, types, positions=[2])
    check_reads(
        serac, theirs, transform, types, positions=[1, 2, 3, 4, 5, 6] if version == 3 else [2]
    )


def test_with_spark(serac, spark, java, transform, new_table):
    types = sources(transform, 2, spark)
    ours = write(serac, new_table(), transform, types, 2)
    theirs = write(spark, new_table(), transform, types, 2)
    assert partitions(java, ours) == partitions(java, theirs)
    check_reads(spark, ours, transform, types, positions=[2])
    check_reads(serac, theirs, transform, types, positions=[2])


def test_with_pyiceberg(serac, pyiceberg, java, transform, new_table):
    types = sources(transform, 2)
    ours = write(serac, new_table(), transform, types, 2)
    check_reads(pyiceberg, ours, transform, types, positions=[2])

    types = [type_ for type_ in types if type_ not in NOT_FROM_PYICEBERG.get(kind(transform), ())]
    ours = write(serac, new_table(), transform, types, 2)
    theirs = write(pyiceberg, new_table(), transform, types, 2)
    assert partitions(java, ours) == partitions(java, theirs)
    check_reads(serac, theirs, transform, types, positions=[2])


@pytest.mark.parametrize("version", [1, 3])
def test_all_at_several_levels_in_the_other_versions(serac, spark, pyiceberg, version, new_table):
    types = ["int", "decimal(9,2)", "date", "timestamp", "timestamptz", "string", "binary"]
    transforms = ["identity", "bucket[4]", "year", "month", "hour", "truncate[2]", "void"]
    fields = [*zip(transforms, map(column_name, types), strict=True), ("bucket[3]", "c_date")]
    for writer, readers in ((serac, [spark, pyiceberg]), (spark, [serac])):
        writer.create(table := new_table(), schema_of(types), version, fields)
        writer.append(table, rows_of(types))
        for reader in readers:
            check_reads(reader, table, "identity", types, positions=[2])
