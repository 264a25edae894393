"""JSON and WKT into variant and spatial columns, by `serac ingest` and `serac load`, and out."""

import json

import pytest

from tests.ingesters import ingest, lines, piped, refusal, rows, types

VERSION_3 = "TBLPROPERTIES ('format-version' = '3')"
RECORDS = [
    '{"id":1,"v":{"a":[1.10,null,12345678901234567890123],"b":{}},"g":"POINT Z (1 2.5 3)"}',
    '{"id":2,"v":"","g":"MULTIPOINT ((1 2), EMPTY)"}',
    '{"id":3,"v":"[1]","g":null}',
    '{"id":4,"v":null,"g":null}',
]


def create_spatial(serac):
    serac.sql(f"CREATE NAMESPACE db; CREATE TABLE db.t (id int, v variant, g geometry) {VERSION_3}")


def followed(serac):
    done = serac.run("follow", "db.t", "--with-existing", "--stop-at-end")
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def put_file(serac, command, file):
    if command == "ingest":
        return ingest(serac, file)
    done = serac.run("load", file, "--into", "db.t")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("command", ["ingest", "load"])
def test_json_comes_out_as_it_went_in(serac, tmp_path, command):
    create_spatial(serac)
    file = tmp_path / "in.jsonl"
    file.write_text(lines(*RECORDS))
    put_file(serac, command, file)
    assert followed(serac) == RECORDS


@pytest.mark.parametrize("command", ["ingest", "load"])
def test_printed_csv_reads_back(serac, tmp_path, command):
    create_spatial(serac)
    piped(serac, RECORDS)
    file = tmp_path / "out.csv"
    file.write_text(serac.run("sql", "--format", "csv", "FROM db.t").stdout)
    serac.sql("DROP TABLE db.t; DROP NAMESPACE db")
    create_spatial(serac)
    put_file(serac, command, file)
    assert followed(serac) == RECORDS


def test_a_data_file_loads_with_its_variants(serac):
    create_spatial(serac)
    piped(serac, RECORDS)
    [file] = (serac.warehouse / "db/t/data").glob("*.parquet")
    done = serac.run("load", file, "--into", "db.copy", "--property", "format-version=3")
    assert done.returncode == 0, done.stderr
    assert serac.sql("FROM db.copy") == serac.sql("FROM db.t")
    serac.sql(f"CREATE TABLE db.other (id int, v variant, g geometry(EPSG:3857)) {VERSION_3}")
    assert "is a geometry(EPSG:3857)" in serac.run("load", file, "--into", "db.other").stderr


def test_bad_values_are_dead_letters(serac):
    create_spatial(serac)
    bad = ['{"id":5,"v":{"a":1,"a":2}}', '{"id":6,"g":"POINT (1)"}']
    piped(serac, [*bad, RECORDS[0]], "--dead-letters", "db.dead")
    assert followed(serac) == RECORDS[:1]
    letters = json.dumps(serac.sql("FROM db.dead"))
    assert "two members named 'a'" in letters
    assert "is not of type geometry" in letters


def test_whole_records_add_no_other_columns(serac):
    records = [{"id": 1, "at": "2026-03-01", "x": {"y": 1}}, {"id": 2, "raw": True}, {}, [1]]
    piped(serac, records, "--whole-record", "raw", "--type", "at=date")
    assert types(serac) == {"at": "date", "raw": "variant"}
    days = ["2026-03-01", None, None, None]
    assert serac.tuples("FROM db.t") == list(zip(days, records, strict=True))

    serac.sql("ALTER TABLE db.t ADD COLUMN id int")
    piped(serac, [{"id": 3, "more": 1}], "--whole-record", "raw")
    assert rows(serac, "SELECT id, raw.more FROM db.t WHERE id > 0") == [(3, 1)]
    assert "takes a variant column" in refusal(serac, "-", "--whole-record", "id", input="{}\n")


def test_whole_records_replace_each_other_by_key(serac):
    records = [{"id": 1, "a": 1}, {"id": 2}, {"id": 1, "b": 2}]
    piped(serac, records, "--whole-record", "raw", "--key", "id")
    assert serac.tuples("FROM db.t ORDER BY id") == [(1, records[2]), (2, records[1])]


def test_variants_with_names_out_of_order_can_be_rewritten(serac, tmp_path):
    """DuckDB writes such files, and says that they are sorted."""
    (tmp_path / "hive").mkdir()
    serac.sql("""COPY (SELECT id,
                         CASE WHEN id < 3 THEN 1::variant ELSE {b: id, a: 2}::variant END AS v
                       FROM range(5) r(id)) TO 'hive/a.parquet'""")
    done = serac.run("migrate", "hive", "--into=db.t", "--property=format-version=3")
    assert done.returncode == 0, done.stderr
    serac.sql("DELETE FROM db.t WHERE id = 0")
    found = serac.tuples("SELECT v FROM db.t ORDER BY id")
    assert found == [(1,), (1,), ({"a": 2, "b": 3},), ({"a": 2, "b": 4},)]


def test_load_and_ingest_agree_on_a_null_with_spaces(serac, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"id": 1, "v": " N/A "}\n')
    flags = ["--null=N/A", "--type=v=variant", "--property=format-version=3", "--into=db.t"]
    assert serac.run("load", "in.jsonl", *flags).returncode == 0
    assert serac.run("ingest", "--from=in.jsonl", *flags).returncode == 0
    assert serac.tuples("SELECT count(*), count(v) FROM db.t") == [(2, 0)]
