"""What every kind of catalog must do, or refuse clearly."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.services.harness.processes import fresh_name

PATIENT = "TBLPROPERTIES ('commit.retry.num-retries' = '100', 'commit.retry.max-wait-ms' = '200')"


def column(program, sql, index=0):
    return [row[index] for row in program.tuples(sql)]


def detail(program, table, title):
    return {row[0]: row[1] for row in program.tuples(f"DESCRIBE EXTENDED {table}")}[f"# {title}"]


def files_of(program, table):
    """A function that lists the files in the table's folder."""
    folder = Path(detail(program, table, "Location").removeprefix("file:"))
    return lambda: sorted(path for path in folder.rglob("[!.]*") if path.is_file())


def test_namespaces_keep_their_properties(program):
    db = fresh_name("db")
    create = f"CREATE NAMESPACE {db} COMMENT 'Für alle' WITH PROPERTIES ('a' = '1', 'b' = '2')"
    described = dict(program.tuples(f"{create}; DESCRIBE NAMESPACE {db}"))
    assert described.items() >= {"comment": "Für alle", "a": "1", "b": "2"}.items()
    assert "already exists" in program.error(create)

    altered = program.tuples(f"""ALTER NAMESPACE {db} SET PROPERTIES ('a' = 'it''s', 'c' = '3');
                                 ALTER NAMESPACE {db} UNSET PROPERTIES ('b');
                                 DESCRIBE NAMESPACE {db}""")
    described.pop("b")
    assert dict(altered) == described | {"a": "it's", "c": "3"}
    show = f"SHOW NAMESPACES LIKE '{db}'"
    assert column(program, f"{show}; DROP NAMESPACE {db}; {show}") == [db]


def test_only_an_empty_namespace_is_dropped(program, db):
    assert "is not empty" in program.error(f"CREATE TABLE {db}.t AS SELECT 1; DROP NAMESPACE {db}")
    assert column(program, f"FROM {db}.t; DROP TABLE {db}.t; DROP NAMESPACE {db}") == [1]


def test_locations_of_namespaces_and_tables(program, kind, tmp_path):
    db = fresh_name("db")
    program.sql(f"""CREATE NAMESPACE {db} LOCATION 'file://{tmp_path}/space';
                    CREATE TABLE {db}.own LOCATION '{tmp_path}/own' AS SELECT 1 AS id;
                    CREATE TABLE {db}.usual AS SELECT 1 AS id""")
    assert len(list(tmp_path.glob("own/data/*.parquet"))) == 1
    # A REST server decides for itself.
    if kind.serac["type"] != "rest":
        assert len(list(tmp_path.glob("space/usual/data/*.parquet"))) == 1


def test_nested_namespaces(program, kind, db):
    if kind.is_metastore:
        assert "no nested namespaces" in program.error(f"CREATE NAMESPACE {db}.a")
        assert column(program, f"SHOW NAMESPACES IN {db}") == []
        return
    program.sql(f"""CREATE NAMESPACE {db}.a; CREATE NAMESPACE {db}.a.b; CREATE NAMESPACE {db}.c;
                    CREATE TABLE {db}.a.b.t AS SELECT 7 AS id""")
    listed = column(program, f"SHOW NAMESPACES IN {db}; SHOW NAMESPACES IN {db}.a")
    assert listed == [f"{db}.a", f"{db}.c", f"{db}.a.b"]
    reads = f"SHOW TABLES IN {db}.a; SELECT operation FROM {db}.a.b.t.snapshots"
    assert column(program, f"{reads}; USE {db}.a.b; FROM t") == ["append", 7]


def test_odd_names(program, kind, db):
    if kind.is_metastore:
        for name in "a b", "Mixed":
            assert "only lower-case" in program.error(f'CREATE TABLE {db}."{name}" (id int)')
        return
    names = ["a b", "a+b", "a%20b", "a/b", "ä?#&=日本", "it's", "Mixed"]

    def for_each(script):
        return ";".join(script.format(f'{db}."{name}"', f'"{name}"') for name in names)

    program.sql(for_each("CREATE NAMESPACE {0}; CREATE TABLE {0}.{1} AS SELECT 1 AS id"))
    program.sql(for_each("INSERT INTO {0}.{1} VALUES (2)"))
    assert column(program, for_each("SHOW TABLES IN {0}"), 1) == names
    assert column(program, for_each("SELECT sum(id) FROM {0}.{1}")) == [3] * len(names)
    drop = for_each("DROP TABLE {0}.{1}; DROP NAMESPACE {0}")
    assert column(program, f"{drop}; SHOW NAMESPACES IN {db}") == []


def test_names_match_in_any_letter_case(program, db):
    other = f"{db.upper()}.T"
    script = f"CREATE TABLE {db}.t (id int); INSERT INTO {other} VALUES (1); FROM {other}"
    assert column(program, script) == [1]


@pytest.mark.parametrize("version", [1, 3])
def test_the_life_of_a_table(program, db, version):
    t = f"{db}.t"
    program.sql(f"""
        CREATE TABLE {t} (id bigint NOT NULL, seen timestamptz, tags list<string> COMMENT 'Any',
                          place struct<x: double, y: double>)
        PARTITIONED BY (day(seen)) TBLPROPERTIES ('format-version' = '{version}', 'a' = '1');
        INSERT INTO {t} (id, seen) SELECT range, '2026-03-01' FROM range(5);
        DELETE FROM {t} WHERE id = 1;
        ALTER TABLE {t} ADD COLUMN note string;
        ALTER TABLE {t} ADD PARTITION FIELD bucket(2, id);
        ALTER TABLE {t} WRITE ORDERED BY id;
        ALTER TABLE {t} UNSET TBLPROPERTIES ('a');
        ALTER TABLE {t} CREATE TAG before;
        ALTER TABLE {t} CREATE BRANCH side;
        UPDATE {t} SET note = 'even' WHERE id % 2 = 0;
        INSERT INTO {t}.branch_side (id) VALUES (9);
        CALL system.rewrite_data_files('{t}', options => map('rewrite-all', 'true'));
        CALL system.compute_table_stats('{t}');
        CALL system.expire_snapshots('{t}', now());
    """)
    rows = program.tuples(f"""SELECT id, note FROM {t} ORDER BY id;
                              SELECT count(*) FROM {t} VERSION AS OF 'side';
                              SELECT count(*) FROM {t}.snapshots; SHOW TBLPROPERTIES {t}""")
    assert rows[:6] == [(0, "even"), (2, "even"), (3, None), (4, "even"), (5,), (3,)]
    properties = dict(rows[6:])
    assert (properties["format-version"], properties.get("a")) == (str(version), None)
    assert program.run("verify", t).returncode == 0


def test_columns_change_in_ways_that_hive_forbids(program, kind, db):
    t = f"{db}.t"
    script = f"""CREATE TABLE {t} AS SELECT 'x' AS a, 1 AS b, [1] AS c;
                 ALTER TABLE {t} DROP COLUMN a; ALTER TABLE {t} ALTER COLUMN c FIRST; FROM {t}"""
    if kind.moves_columns:
        assert program.tuples(script) == [([1], 1)]
    else:
        assert "disallow.incompatible.col.type.changes=false" in program.error(script)


def test_a_table_is_created_with_its_rows_or_not_at_all(program, db):
    query = "SELECT if(range = 9, error('a bad row'), range) AS id FROM range(10)"
    assert "a bad row" in program.error(f"CREATE TABLE {db}.t AS {query}")
    create = f"CREATE TABLE {db}.t AS FROM range(3)"
    assert column(program, f"{create}; SELECT count(*) FROM {db}.t.metadata_log_entries") == [1]


def test_replacing_keeps_the_history(program, db):
    t = f"{db}.t"
    rows = program.sql(f"""
        CREATE TABLE {t} AS SELECT 1 AS id; ALTER TABLE {t} CREATE TAG first;
        CREATE OR REPLACE TABLE {t} PARTITIONED BY (name) AS SELECT 'n' || id AS name FROM {t};
        FROM {t}; FROM {t} VERSION AS OF 'first';
        REPLACE TABLE {t} (id string); REPLACE TABLE {t} (id string); FROM {t}""")
    assert rows == [{"name": "n1"}, {"id": 1}]


def test_renaming_leaves_the_files_where_they_are(program, db):
    other = fresh_name("db")
    assert "already exists" in program.error(f"""
        CREATE NAMESPACE {other}; CREATE TABLE {db}.t AS SELECT 1 AS id;
        CREATE TABLE {db}.taken (id int); ALTER TABLE {db}.t RENAME TO taken""")
    files = files_of(program, f"{db}.t")
    before = files()
    listed = program.tuples(f"""
        ALTER TABLE {db}.t RENAME TO u; ALTER TABLE {db}.u RENAME TO {other}.v;
        SHOW TABLES IN {db}; SHOW TABLES IN {other}""")
    assert (listed, files()) == ([(db, "taken", False), (other, "v", False)], before)
    program.sql(f"INSERT INTO {other}.v VALUES (2)")
    assert column(program, f"FROM {other}.v ORDER BY id") == [1, 2]


def test_dropping_registering_and_purging(program, db):
    program.sql(f"CREATE TABLE {db}.t AS SELECT 1 AS id")
    metadata, files = detail(program, f"{db}.t", "Metadata"), files_of(program, f"{db}.t")
    before = files()
    assert (program.sql(f"DROP TABLE {db}.t; SHOW TABLES IN {db}"), files()) == ([], before)

    register = f"CALL system.register_table('{db}.u', '{metadata}')"
    assert "already exists" in program.error(
        f"{register}; INSERT INTO {db}.u VALUES (2); {register}"
    )
    purge = f"DROP TABLE {db}.u PURGE; SHOW TABLES IN {db}"
    assert (column(program, f"FROM {db}.u ORDER BY id; {purge}"), files()) == ([1, 2], [])


def test_views(program, kind, db):
    query = "SELECT id FROM t WHERE id > 2"
    create = f"CREATE TABLE {db}.t AS FROM range(4) r(id); CREATE VIEW {db}.v AS {query}"
    if not kind.has_views:
        assert "has no Iceberg views" in program.error(create)
        assert program.sql(f"SHOW VIEWS IN {db}") == []
        return
    rows = program.tuples(f"{create}; FROM {db}.v; SHOW TABLES IN {db}; SHOW VIEWS IN {db}")
    assert rows == [(3,), (db, "t", False), (db, "v")]
    for clash in f"CREATE TABLE {db}.v (id int)", f"CREATE VIEW {db}.t AS SELECT 1":
        assert "already exists" in program.error(clash)

    rows = program.tuples(f"""
        CREATE OR REPLACE VIEW {db}.v AS SELECT 'n' || max(id) AS name FROM t;
        ALTER VIEW {db}.v SET TBLPROPERTIES ('a' = '1', 'b' = '2');
        ALTER VIEW {db}.v UNSET TBLPROPERTIES ('a');
        ALTER VIEW {db}.v RENAME TO w; FROM {db}.w; SHOW TBLPROPERTIES {db}.w""")
    assert rows[0] == ("n3",) and ("b", "2") in rows and ("a", "1") not in rows
    rows = program.tuples(f"""
        CREATE OR REPLACE VIEW {db}.w AS SELECT 'n' || min(id) AS name FROM t; FROM {db}.w;
        CREATE OR REPLACE VIEW {db}.w AS SELECT 'n' || max(id) AS name FROM t; FROM {db}.w;
        DROP VIEW {db}.w; SHOW VIEWS IN {db}""")
    assert rows == [("n0",), ("n3",)]


def test_concurrent_writers_lose_nothing(program, db):
    program.sql(f"CREATE TABLE {db}.t (id int, n int) {PATIENT}; INSERT INTO {db}.t VALUES (-1, 0)")

    def write(writer):
        inserts = [f"INSERT INTO {db}.t VALUES ({writer * 3 + i}, 0)" for i in range(3)]
        program.sql(";".join([*inserts, f"UPDATE {db}.t SET n = n + 1 WHERE id = -1"]))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert program.tuples(f"FROM {db}.t ORDER BY id") == [(-1, 4), *((i, 0) for i in range(12))]


def test_of_writers_that_create_one_table_one_wins(program, db):
    def create(writer):
        return program.run("sql", f"CREATE TABLE {db}.t AS SELECT {writer} AS id")

    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(create, range(4)))
    winners = [writer for writer, run in enumerate(runs) if run.returncode == 0]
    assert column(program, f"FROM {db}.t") == winners
    assert all("already exists" in run.stderr for run in runs if run.returncode != 0)


def test_a_transaction_on_two_tables(program, kind, db):
    program.sql(f"CREATE TABLE {db}.a AS FROM range(2) r(id); CREATE TABLE {db}.b (id bigint)")
    move = f"BEGIN; INSERT INTO {db}.b FROM {db}.a; DELETE FROM {db}.a; COMMIT"
    counts = f"SELECT (SELECT count(*) FROM {db}.a), (SELECT count(*) FROM {db}.b)"
    if kind.commits_together:
        assert program.tuples(f"{move}; {counts}")[-1] == (0, 2)
    else:
        assert "cannot commit tables together" in program.error(move)
        assert program.tuples(counts) == [(2, 0)]


def test_a_transaction_that_reads_one_table_and_changes_another(program, db):
    program.sql(f"""CREATE TABLE {db}.a AS FROM range(2) r(id);
                    BEGIN; CREATE TABLE {db}.b AS FROM {db}.a; INSERT INTO {db}.b FROM {db}.a;
                    DELETE FROM {db}.a WHERE id = 7; COMMIT""")
    assert column(program, f"FROM {db}.b ORDER BY id") == [0, 0, 1, 1]


def test_errors_name_what_is_missing_or_taken(program, db):
    create = f"CREATE TABLE {db}.t (id int)"
    for statement, complaint in {
        f"{create}; {create}": f"table {db}.t already exists",
        f"INSERT INTO {db}.nothing VALUES (1)": "nothing does not exist",
        f"DROP VIEW {db}.t": "is a table, not a view",
        f"ALTER TABLE {db}.t RENAME TO nowhere.t": "namespace nowhere does not exist",
    }.items():
        assert complaint in program.error(statement)
