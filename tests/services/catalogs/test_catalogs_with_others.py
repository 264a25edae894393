"""PyIceberg and Spark use the same catalogs as Serac."""

import pyarrow as pa
import pytest

from tests.services.harness.processes import fresh_name


@pytest.fixture
def pyiceberg(kind):
    if kind.pyiceberg is None:
        pytest.skip("PyIceberg cannot use this catalog")
    return kind.open_pyiceberg()


@pytest.fixture
def in_spark(kind, request):
    """Runs a statement in Spark, where `{c}` is the catalog."""
    if kind.spark is None:
        pytest.skip("Spark cannot use this catalog")
    spark = request.getfixturevalue("spark")
    spark.add_catalog(kind.spark, kind.name)
    return lambda sql: [tuple(row.values()) for row in spark.query(sql.replace("{c}", kind.name))]


def ids(*values):
    return pa.table({"id": pa.array(values, pa.int64())})


def test_pyiceberg_goes_on_from_serac(program, pyiceberg):
    db = fresh_name("db")
    program.sql(f"""CREATE NAMESPACE {db} WITH PROPERTIES ('team' = 'a');
                    CREATE TABLE {db}.t AS FROM range(2) r(id)""")
    assert pyiceberg.load_namespace_properties(db)["team"] == "a"
    assert pyiceberg.list_tables(db) == [(db, "t")]
    pyiceberg.load_table(f"{db}.t").append(ids(2))
    assert program.tuples(f"FROM {db}.t ORDER BY id") == [(0,), (1,), (2,)]


def test_serac_goes_on_from_pyiceberg(program, pyiceberg):
    db = fresh_name("db")
    pyiceberg.create_namespace(db, {"team": "a"})
    pyiceberg.create_table(f"{db}.t", ids().schema).append(ids(1, 2))
    assert ("team", "a") in program.tuples(f"DESCRIBE NAMESPACE {db}")
    program.sql(f"UPDATE {db}.t SET id = 3 WHERE id = 1; ALTER TABLE {db}.t RENAME TO u")
    assert pyiceberg.load_table(f"{db}.u").scan().to_arrow().sort_by("id") == ids(2, 3)


def test_spark_and_serac_take_turns(program, db, in_spark):
    program.sql(f"CREATE TABLE {db}.ours PARTITIONED BY (bucket(2, id)) AS FROM range(2) r(id)")
    in_spark(f"CREATE TABLE {{c}}.{db}.theirs AS SELECT id + 2 AS id FROM {{c}}.{db}.ours")
    in_spark(f"INSERT INTO {{c}}.{db}.ours VALUES (9)")
    program.sql(f"INSERT INTO {db}.theirs FROM {db}.ours WHERE id > 0")
    assert in_spark(f"SELECT id FROM {{c}}.{db}.theirs ORDER BY id") == [(1,), (2,), (3,), (9,)]


def test_spark_and_serac_read_each_others_views(client, program, kind, db, in_spark):
    if not kind.has_views:
        pytest.skip("this catalog has no views")
    program.sql(f"""CREATE TABLE {db}.t AS FROM range(4) r(id);
                    CREATE VIEW {db}.ours AS SELECT id FROM t WHERE id > 1""")
    in_spark(f"CREATE VIEW {{c}}.{db}.theirs AS SELECT id FROM {{c}}.{db}.ours WHERE id < 3")
    assert in_spark(f"SELECT * FROM {{c}}.{db}.theirs") == [(2,)]
    # Its query names the catalog.
    alike = client(kind.serac, **{kind.name: kind.serac})
    assert alike.tuples(f"FROM {db}.theirs", "--catalog", kind.name) == [(2,)]
