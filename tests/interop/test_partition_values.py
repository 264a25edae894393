"""Partition values that need care in paths and manifests."""

from tests.interop.directions import both_ways
from tests.interop.model import struct_of
from tests.interop.samples import VALUES, numbered
from tests.interop.warehouse import local_path, metadata


@both_ways(versions=[2])
def test_awkward_partition_values(writer, reader, version, java, warehouse, table):
    values = ["a/b", "a%2Fb", "100%", "a b", "a+b", "a=b", "..", "", "null", None, "雪?#:*"]
    writer.create(table, struct_of(id="int", p="string"), version, [("identity", "p")])
    rows = numbered({"p": value} for value in values)
    writer.append(table, rows)
    assert reader.read(table) == rows
    expected = {("p", "IS NULL" if v is None else "=", v): [n] for n, v in enumerate(values)}
    assert reader.matching_ids(table, list(expected)) == expected
    data = local_path(metadata(warehouse, table)["location"]) / "data"
    assert {local_path(file["location"]).parent.parent for file in java.files(table)} == {data}


@both_ways(peers=["java"], versions=[2])
def test_uuids_that_java_orders_otherwise_hide_no_manifest(writer, reader, version, table):
    """The second one's lower half is negative as a signed number."""
    rows = numbered({"u": value} for value in VALUES["uuid"][:3])
    writer.create(table, struct_of(id="int", u="uuid"), version, [("identity", "u")])
    writer.append(table, rows)
    expected = {("u", "=", row["u"]): [row["id"]] for row in rows}
    assert reader.matching_ids(table, list(expected)) == expected


def test_a_partition_of_type_fixed_in_each_writers_layout(serac, java, pyiceberg, table):
    """Java writes a length first, 06 in Avro, where PyIceberg writes only the value."""
    properties = {"commit.manifest.min-count-to-merge": "2"}
    serac.create(table, struct_of(id="int", f="fixed[3]"), 2, [("identity", "f")], properties)
    rows = numbered({"f": value} for value in ["060606", "060000", "ffffff", None, "000000"])
    java.append(table, rows[:2])
    serac.append(table, rows[2:3])
    serac.append(table, rows[3:4])
    pyiceberg.append(table, rows[:2])
    serac.append(table, rows[4:])
    for reader in (serac, java, pyiceberg):
        assert reader.read(table) == sorted(rows + rows[:2], key=lambda row: row["id"])
