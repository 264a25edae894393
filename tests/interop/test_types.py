import pytest

from tests.interop.directions import both_ways
from tests.interop.model import columns, list_of, struct_of, without_ids
from tests.interop.samples import (
    NESTED,
    NESTED_ROWS,
    VALUES,
    column_name,
    expected_matches,
    numbered,
    rows_of,
    schema_of,
    types_of,
)
from tests.interop.warehouse import current_schema, metadata


@both_ways()
def test_edge_values_of_every_primitive_type(writer, reader, version, table, warehouse):
    types = types_of(version, writer, reader)
    writer.create(table, schema_of(types), version)
    writer.append(table, rows_of(types))
    assert metadata(warehouse, table)["format-version"] == version
    assert without_ids(current_schema(warehouse, table)) == schema_of(types)
    assert reader.read(table) == rows_of(types)


@both_ways()
def test_nested_types_with_nulls_and_empties(writer, reader, version, pyiceberg, table, warehouse):
    rows = numbered(NESTED_ROWS)
    if pyiceberg in (writer, reader):
        rows[2]["deep"] = []  # PyIceberg turns a NULL list of structs into an empty one.
    schema = NESTED | {"fields": struct_of(id="int")["fields"] + NESTED["fields"]}
    writer.create(table, schema, version)
    writer.append(table, rows)
    assert without_ids(current_schema(warehouse, table)) == schema
    assert reader.read(table) == rows
    expected = {("point.label", "=", "a"): [0], ("point.label", "IS NULL", None): [1, 2]}
    assert reader.matching_ids(table, list(expected)) == expected


@both_ways(versions=[2, 3])
def test_every_primitive_type_inside_lists_and_structs(writer, reader, version, table):
    types = [type_ for type_ in types_of(version, writer, reader) if type_ != "unknown"]
    lists = {column_name(type_): list_of(type_) for type_ in types}
    writer.create(table, struct_of(id="int", one=schema_of(types), many=columns(lists)), version)
    many = {column_name(type_): [*VALUES[type_], None] for type_ in types}
    rows = numbered({"one": row, "many": many} for row in rows_of(types))
    writer.append(table, rows)
    assert reader.read(table) == rows


@both_ways(versions=[2])
def test_nan_and_negative_zero(writer, reader, version, table):
    writer.create(table, struct_of(id="int", f="float", d="double"), version)
    files = [["3.0", "nan"], ["nan"], ["-0.0"], ["0.0", "-0.0", None]]
    rows = []
    for values in files:
        rows += (new := numbered([{"f": value, "d": value} for value in values], len(rows)))
        writer.append(table, new)
    assert reader.read(table) == rows


def test_filters_on_nan_and_zero_agree_with_spark(serac, spark, new_table):
    """Bounds leave NaN out, and each engine skips files by the other's."""
    files = [["3.0", "nan"], ["nan"], ["-0.0"], ["0.0"]]
    expected = {("d", "!=", "3.0"): [1, 2, 3, 4]}
    for writer, reader in ((serac, spark), (spark, serac)):
        writer.create(table := new_table(), struct_of(id="int", d="double"))
        for first, values in zip([0, 2, 3, 4], files, strict=True):
            writer.append(table, numbered([{"d": value} for value in values], first))
        assert reader.matching_ids(table, list(expected)) == expected
    # SQL holds both zeros equal, and NaN above all numbers.
    expected = {("d", "=", "0.0"): [3, 4], ("d", "=", "-0.0"): [3, 4], ("d", ">=", "4.0"): [1, 2]}
    expected["d", "=", "nan"] = [1, 2]
    assert serac.matching_ids(table, list(expected)) == expected


@pytest.mark.parametrize(
    "writer, reader, version",
    [
        ("serac", "java", 3),
        ("java", "serac", 3),
        ("serac", "spark", 2),
        ("spark", "serac", 2),
        ("serac", "pyiceberg", 2),
        ("pyiceberg", "serac", 2),
    ],
    indirect=["writer", "reader"],
)
def test_filters_use_the_other_engines_statistics(writer, reader, version, table):
    types = [type_ for type_ in types_of(version, writer, reader) if type_ != "unknown"]
    writer.create(table, schema_of(types), version, [("truncate[2]", "id")])
    writer.append(table, rows_of(types))
    expected = expected_matches(reader, types, positions=[2, 5])
    assert reader.matching_ids(table, list(expected)) == expected


def test_required_fields_are_enforced_on_a_peers_table(serac, java, table):
    inner = columns({"x": "int"}, required={"x"})
    java.create(table, columns({"id": "int", "s": inner}, required={"id"}))
    assert "id" in serac.program.error(f"INSERT INTO {table} VALUES (NULL, {{'x': 1}})")
    assert "s.x" in serac.program.error(f"INSERT INTO {table} VALUES (1, {{'x': NULL}})")
    rows = [{"id": 1, "s": {"x": 1}}, {"id": 2, "s": None}]
    serac.append(table, rows)
    assert java.read(table) == rows
