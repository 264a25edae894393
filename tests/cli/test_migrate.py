"""serac migrate and its procedures, on folders that PyArrow and plain Python wrote."""

import bz2
import gzip
import os
import shutil
import zlib
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

BOTH_WAYS = pytest.mark.parametrize("way", [(), ("--rewrite",)], ids=["adopt", "rewrite"])


@pytest.fixture
def hive(tmp_path):
    (tmp_path / "hive").mkdir()
    return tmp_path / "hive"


def put(path, content=None, write=pq.write_table, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is None:
        write(pa.table(columns), path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def migrate(serac, *arguments, source="hive"):
    done = serac.run("migrate", source, "--into", "db.t", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def refusal(serac, *arguments, source="hive"):
    done = serac.run("migrate", source, "--into", "db.t", *arguments)
    assert done.returncode == 1, done.stderr
    return done.stderr


def rows(serac, columns="*"):
    return serac.tuples(f"SELECT {columns} FROM db.t ORDER BY ALL")


def types(serac):
    return ", ".join(f"{row[0]} {row[1]}" for row in serac.tuples("DESCRIBE SELECT * FROM db.t"))


def contents(folder):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*") if p.is_file()}


@BOTH_WAYS
def test_a_real_folder(serac, hive, way):
    put(hive / "day=2026-03-01/k=a%2Fb%3Ac+%25 é/000000_0", id=[1, 2])
    put(hive / "day=2026-03-01/k=__HIVE_DEFAULT_PARTITION__/HIVE_UNION_SUBDIR_1/0", id=[3])
    put(hive / "day=__HIVE_DEFAULT_PARTITION__/K=100%/part.orc", id=[4], write=orc.write_table)
    put(hive / "day=2026-03-02/k=x/no_rows", id=pa.array([], pa.string()))
    put(hive / "day=2026-03-02/k=x/no_bytes", "")
    put(hive / "day=2026-03-02/k=x/empty_bucket", "ORC")
    for hidden in ("_SUCCESS", ".x.crc", "day=2026-03-02/k=x/f._COPYING_"):
        put(hive / hidden, "no rows")
    for staging in ("_temporary/0", ".hive-staging_1/_tmp.-ext-10000"):
        put(hive / staging / "day=2026-03-02/k=x/0", id=[99])
    before = contents(hive)

    report = migrate(serac, *way, "--deep")
    assert "3 files with 4 rows into the new table db.t" in report
    assert "Row counts and checksums agree in 3 partitions" in report
    assert ["day=2026-03-01/k=a%2Fb%3Ac+%25", "é", "1", "2"] in map(str.split, report.split("\n"))
    assert types(serac) == "id BIGINT, day DATE, k VARCHAR"
    assert rows(serac) == [
        (1, "2026-03-01", "a/b:c+% é"),
        (2, "2026-03-01", "a/b:c+% é"),
        (3, "2026-03-01", None),
        (4, None, "100%"),
    ]
    files = serac.tuples("SELECT count(*), bool_and(file_path LIKE '%/hive/%') FROM db.t.files")
    assert files == [(3, not way)]
    assert contents(hive) == before


@pytest.mark.parametrize(
    ("values", "declared", "type_"),
    [
        (["1", "-2"], "", "INTEGER"),
        (["1", "3000000000"], "", "BIGINT"),
        (["01", "12"], "", "VARCHAR"),
        (["01", "12"], "p bigint", "BIGINT"),
        (["2026-03-01 10%3A00%3A00.5"], "p timestamp", "TIMESTAMP"),
    ],
)
def test_types_of_partition_columns(serac, hive, values, declared, type_):
    for value in values:
        put(hive / f"p={value}/0", id=[1])
    migrate(serac, "--columns", declared, "--deep")
    assert types(serac) == f"id BIGINT, p {type_}"


@BOTH_WAYS
def test_schemas_that_differ(serac, hive, way):
    small = pa.array([Decimal("1.5")], pa.decimal128(4, 1))
    put(hive / "a", id=pa.array([1], pa.int32()), x=pa.array([0.5], pa.float32()), d=small)
    put(hive / "b", s=[{"a": 1}], ID=pa.array([2], pa.int32()), x=pa.nulls(1))
    migrate(serac, *way, "--deep")
    serac.sql("ALTER TABLE db.t RENAME COLUMN x TO y")
    large = pa.array([Decimal("123456.5")], pa.decimal128(20, 1))
    put(hive / "c", Id=[2**40], X=[0.1], d=large, S=[{"b": ["z"], "A": 2}], more=["m"])
    report = migrate(serac, *way, "--deep")
    assert "Widened the column id to long" in report
    assert "Added the column s.b list<string>" in report
    assert rows(serac, "id, y, d::text, s, more") == [
        (1, 0.5, "1.5", None, None),
        (2, None, None, {"a": 1, "b": None}, None),
        (2**40, 0.1, "123456.5", {"a": 2, "b": ["z"]}, "m"),
    ]
    assert serac.tuples("SELECT id FROM db.t WHERE id < 3 AND (y = 0.5 OR s.a = 1)") == [(1,), (2,)]

    serac.sql("ALTER TABLE db.t DROP COLUMN more")
    put(hive / "d", id=[4], more=["m"])
    assert "Left out the column more" in migrate(serac, *way, "--deep")
    put(hive / "e", id=["five"])
    assert "its column 'id' is string, which cannot be read as" in refusal(serac, *way)


@BOTH_WAYS
def test_positional_orc(serac, hive, way):
    put(hive / "p=1/0", _col0=[1], write=orc.write_table)
    put(hive / "p=2/0", _col0=[2], _col1=["b"], write=orc.write_table)
    put(hive / "p=3/0", id=[3], name=["c"], write=orc.write_table)
    assert "name them all with --columns" in refusal(serac, *way)
    report = migrate(serac, *way, "--deep", "--columns", "id bigint, name string")
    assert ("Spark reads wrong columns" in report) == (not way)
    serac.sql("ALTER TABLE db.t ALTER COLUMN name FIRST")
    put(hive / "p=4/0", _col0=[4], _col1=["d"], write=orc.write_table)
    migrate(serac, *way, "--deep")
    assert rows(serac, "id, name, p") == [(1, None, 1), (2, "b", 2), (3, "c", 3), (4, "d", 4)]


def test_metrics_follow_the_modes(serac, hive):
    columns = {"n": [5, None, 9], "s": [b"a" * 30, b"b", b"z" * 30], "f": [0.0, 1.0, 2.0]}
    columns |= {"off": [1, 2, 3], "counted": [1, 2, None]}
    pq.write_table(pa.table(columns), hive / "0", row_group_size=1)
    mode = "write.metadata.metrics.column."
    migrate(
        serac,
        *("--columns", "s string"),
        *("--property", f"{mode}off=none", "--property", f"{mode}counted=counts"),
    )
    [(metrics, splits)] = serac.tuples("SELECT readable_metrics, split_offsets FROM db.t.files")
    found = {
        name: (one["null_value_count"], one["lower_bound"], one["upper_bound"])
        for name, one in metrics.items()
    }
    assert found == {
        "n": (1, 5, 9),
        "s": (0, "a" * 16, "z" * 15 + "{"),
        "f": (0, 0.0, 2.0),
        "off": (None, None, None),
        "counted": (1, None, None),
    }
    assert len(splits) == 3


def test_files_with_field_ids_of_their_own(serac, hive):
    ids = [pa.field(n, pa.int64(), metadata={"PARQUET:field_id": i}) for n, i in ["a2", "b1"]]
    pq.write_table(pa.table([[1], [2]], schema=pa.schema(ids)), hive / "0")
    assert "gives column 'a' the field id 2" in refusal(serac)
    migrate(serac, "--rewrite", "--deep")
    assert serac.sql("FROM db.t") == [{"a": 1, "b": 2}]


@BOTH_WAYS
def test_a_file_is_taken_once(serac, hive, tmp_path, way):
    put(hive / "p=1/a", id=[1])
    (hive / "p=1/alias").symlink_to("a")
    (hive / "p=1/loop").symlink_to(hive)
    (hive / "p=2").symlink_to(put(tmp_path / "elsewhere/b", id=[2]).parent)
    (tmp_path / "link").symlink_to(hive)
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda _: migrate(serac, *way), range(4)))
    assert sum("2 files with 2 rows" in report for report in reports) == 1
    serac.sql("INSERT OVERWRITE db.t FROM db.t")
    put(hive / "p=1/c", id=[3])
    for spelling in ("link/", f"file:{hive}", "elsewhere/../hive", "hive/p=1"):
        migrate(serac, *way, source=spelling)
    assert rows(serac) == [(1, 1), (2, 2), (3, 1)]
    assert serac.tuples("SELECT count(*) FROM db.t.snapshots") == [(3,)]


def test_a_file_that_is_still_being_written(serac, hive):
    put(hive / "a", id=[1])
    whole = put(hive / "b", id=[2]).read_bytes()
    put(hive / "b", whole[:-10])
    assert "b' for the next run" in migrate(serac)
    os.utime(hive / "b", (0, 0))
    assert "b': it is truncated" in refusal(serac)
    put(hive / "b", whole)
    migrate(serac)
    assert rows(serac) == [(1,), (2,)]


@BOTH_WAYS
@pytest.mark.parametrize("new_name", ["0", "other"])
def test_a_partition_that_hive_overwrote(serac, hive, way, new_name):
    put(hive / "p=1/0", id=[1])
    put(hive / "p=2/0", id=[2])
    migrate(serac, *way)
    shutil.rmtree(hive / "p=2")
    put(hive / "p=2" / new_name, id=[2, 3])
    complaint = refusal(serac, *way)
    assert "p=2" in complaint and "--again" in complaint
    serac.sql("DELETE FROM db.t WHERE p = 2")
    migrate(serac, *way, "--partition", "p=2", "--again")
    assert "0 files" in migrate(serac, *way)
    assert rows(serac) == [(1, 1), (2, 2), (3, 2)]


@BOTH_WAYS
def test_changes_can_be_ignored(serac, hive, way):
    os.utime(put(hive / "a", id=[1]), (0, 0))
    migrate(serac, *way)
    os.utime(hive / "a")
    put(hive / "b", id=[2])
    assert "a' has changed since db.t took it" in refusal(serac, *way)
    assert "Going on although" in migrate(serac, *way, "--ignore-changes")
    assert "Passed over 2 files" in migrate(serac, *way)
    assert rows(serac) == [(1,), (2,)]


@BOTH_WAYS
def test_a_folder_that_has_moved(serac, hive, tmp_path, way):
    put(hive / "p=1/0", id=[1])
    migrate(serac, *way)
    hive.rename(tmp_path / "moved")
    assert "0' seems to have been moved" in refusal(serac, *way, source="moved")


@BOTH_WAYS
def test_a_run_that_was_rolled_back(serac, hive, way):
    put(hive / "p=1/0", id=[1])
    migrate(serac, *way)
    [(first,)] = serac.tuples("SELECT snapshot_id FROM db.t.snapshots")
    put(hive / "p=2/0", id=[2])
    assert "rolled back" not in migrate(serac, *way)
    serac.sql(f"CALL system.rollback_to_snapshot('db.t', {first})")
    assert "was rolled back" in migrate(serac, *way)
    migrate(serac, *way, "--partition", "p=2", "--again")
    assert "rolled back" not in migrate(serac, *way)
    assert rows(serac) == [(1, 1), (2, 2)]


def test_what_spark_could_not_read_is_only_copied(serac, hive):
    put(hive / "0", n=pa.array([1], pa.int16()), write=orc.write_table)
    assert "Spark could not read its column 'n'" in refusal(serac, "--columns", "n bigint")
    migrate(serac, "--rewrite", "--columns", "n bigint")
    assert rows(serac) == [(1,)]


@pytest.mark.parametrize("form", ["int96", "orc"])
def test_a_copy_can_keep_nanoseconds(serac, hive, form):
    table = pa.table({"t": pa.array([1_000_000_123], pa.timestamp("ns"))})
    if form == "orc":
        orc.write_table(table, hive / "0")
    else:
        pq.write_table(table, hive / "0", use_deprecated_int96_timestamps=True)
    flags = ("--columns", "t timestamp_ns", "--property", "format-version=3", "--deep")
    assert "cannot be read as" in refusal(serac, *flags)
    migrate(serac, "--rewrite", *flags)
    assert rows(serac, "epoch_ns(t)") == [(1_000_000_123,)]


def test_a_copy_can_cut_nanoseconds(serac, hive):
    put(hive / "0", t=pa.array([-1_000_000_123], pa.timestamp("ns")))
    assert "without --rewrite" in refusal(serac, "--columns", "t timestamp")
    report = migrate(serac, "--rewrite", "--deep", "--columns", "t timestamp")
    assert "Cut the column t to microseconds" in report
    assert rows(serac, "epoch_us(t)") == [(-1_000_001,)]


@pytest.mark.parametrize(
    ("columns", "order"), [("t timestamp", "atbp"), ("b long, t timestamp, a long", "btap")]
)
def test_columns_keep_the_files_order_unless_all_are_declared(serac, hive, columns, order):
    put(hive / "p=1/0", a=[1], t=pa.array([0], pa.timestamp("ns")), b=[2])
    assert "Spark cannot open" in refusal(serac)
    migrate(serac, "--rewrite", "--deep", "--columns", columns)
    assert "".join(serac.sql("FROM db.t")[0]) == order
    assert rows(serac, "a, b, p") == [(1, 2, 1)]


def test_what_other_engines_would_misread_is_only_copied(serac, hive):
    put(hive / "k=1/0", id=[1], k=[2])
    assert "holds other values of k" in refusal(serac)
    put(hive / "k=1/0", id=pa.array([1], pa.uint64()), k=[1])
    assert "Spark could not read its column 'id'" in refusal(serac)
    put(hive / "k=1/0", id=[1], k=[2])
    migrate(serac, "--rewrite")
    assert rows(serac) == [(1, 1)]


def test_columns_that_the_files_do_not_bear_out(serac, hive):
    put(hive / "day=1/0", id=[1])
    report = migrate(serac, "--columns", "id int, dya string")
    assert "The column id is long, wider than --columns says" in report
    assert "No file or folder has the column dya" in report


def test_choosing_partitions(serac, hive):
    for number, value in enumerate(["a%2Fb", "c"]):
        put(hive / f"k={value}/0", id=[number])
    done = serac.run("migrate", "hive", "--into", "db.t", "--partition=k=a/b", "--partition=k=c")
    assert done.returncode == 2 and "k can have only one value" in done.stderr
    migrate(serac, "--rewrite", "--partition", "k=a%2Fb")
    assert "Took 1 file again" in migrate(serac, "--rewrite", "--partition", "k=a/b", "--again")
    assert rows(serac) == [(0, "a/b")] * 2


def test_a_later_run_takes_no_stray_text(serac, hive):
    put(hive / "0", name=["a"])
    migrate(serac, "--rewrite")
    put(hive / "README.txt", "see the wiki\n")
    assert "README.txt' is not Parquet, ORC or Avro" in refusal(serac, "--rewrite")


def test_text_from_before_a_second_column(serac, hive):
    put(hive / "0", "1\n")
    put(hive / "1", "2\1b\n")
    flags = ("--rewrite", "--columns", "a int, b string")
    assert "no line has the delimiter" in refusal(serac, *flags)
    migrate(serac, *flags, "--serde", r"field.delim=\001")
    assert rows(serac) == [(1, None), (2, "b")]


def test_text_does_not_follow_columns_that_moved(serac, hive):
    put(hive / "0", "a0\1b0\n")
    columns = ("--columns", "a string, b string")
    migrate(serac, "--rewrite", *columns)
    serac.sql("ALTER TABLE db.t ALTER COLUMN b FIRST")
    put(hive / "1", "a1\1b1\n")
    assert "give --columns" in refusal(serac, "--rewrite")
    migrate(serac, "--rewrite", *columns)
    assert rows(serac, "a, b") == [("a0", "b0"), ("a1", "b1")]


def test_rewrite_takes_a_new_layout(serac, hive):
    put(hive / "p=a/0", id=[3, 2])
    put(hive / "p=b/0", id=[1, 14])
    layout = ("--partition-by", "truncate(10, id)", "--sort-by", "id")
    assert "--partition-by needs --rewrite" in refusal(serac, *layout)
    report = migrate(serac, "--rewrite", "--deep", *layout)
    [(size,)] = serac.tuples("SELECT sum(file_size_in_bytes) FROM db.t.files")
    assert f"before, {size} B after" in report or f"{size / 1024:.1f} KiB after" in report
    assert serac.tuples("FROM db.t WHERE id < 10") == [(1, "b"), (2, "a"), (3, "a")]
    file = next(serac.warehouse.rglob("*.parquet"))
    assert pq.read_metadata(file).row_group(0).column(0).compression == "ZSTD"
    assert "disagrees with table db.t" in refusal(serac, "--rewrite", "--partition-by", "")
    put(hive / "p=c/0", id=[5])
    assert "so only `serac migrate --rewrite`" in refusal(serac)


def test_only_a_table_that_owns_adopted_files_deletes_them(serac, hive):
    file = put(hive / "0", id=[1])
    assert "now has gc.enabled=false" in migrate(serac)
    serac.sql("CALL system.snapshot('hive', 'db.s', properties => map('gc.enabled', 'true'))")
    for table in ("db.t", "db.s"):
        assert "gc.enabled is false" in serac.error(f"DROP TABLE {table} PURGE")
    serac.sql("USE db; CALL system.migrate('hive')")
    assert file.exists()
    serac.sql("DROP TABLE db.t")
    assert "may delete the source's files" in migrate(serac, "--property", "gc.enabled=true")
    serac.sql("DROP TABLE db.t")
    serac.sql("DELETE FROM db.hive; CALL system.expire_snapshots('db.hive', now(), 1)")
    serac.sql("CALL system.migrate('hive', into => 'db.u'); DROP TABLE db.u PURGE")
    assert serac.tuples("FROM db.s") == [(1,)]
    serac.sql("DROP TABLE db.s; CALL system.migrate('hive', into => 'db.u'); DROP TABLE db.u PURGE")
    assert not file.exists()


def test_adopted_folders_hold_no_orphans(serac):
    inside = serac.warehouse / "db/home/import"
    serac.sql("CREATE NAMESPACE db; CREATE TABLE db.home (id long, p int) PARTITIONED BY (p)")
    for value in (1, 2):
        os.utime(put(inside / f"p={value}/0", id=[value]), (0, 0))
    serac.sql(f"CALL system.add_files('db.home', '{inside}', map('p', 1))")
    assert serac.sql("CALL system.remove_orphan_files('db.home')") == []
    migrate(serac, source=inside)
    assert "db.t has adopted files there" in serac.error(
        "CALL system.remove_orphan_files('db.home')"
    )


def test_procedures(serac, tmp_path):
    folder = tmp_path / "db.db/orders"
    put(folder / "m=01/0", id=[1, 2], extra=["x", "y"])
    put(folder / "m=02/0", id=[3])
    source = f"'`parquet`.`{folder}`'"
    serac.sql("CREATE NAMESPACE db; CREATE TABLE db.t (id long NOT NULL, m int) PARTITIONED BY (m)")
    serac.sql(f"BEGIN; CALL system.add_files('db.t', {source}); ROLLBACK")
    assert rows(serac) == []
    for more, count in [(", map('m', 1)", 1), ("", 1), (", check_duplicate_files => false", 0)]:
        assert serac.sql(f"CALL system.add_files('db.t', {source}{more})") == [
            {"added_files_count": count, "changed_partition_count": count}
        ]
    assert rows(serac) == [(1, 1), (2, 1), (3, 2)]
    assert serac.sql(f"CALL system.migrate({source}, map('a', 'b'))") == [
        {"migrated_files_count": 2}
    ]
    assert {("a", "b"), ("migrated", "true")} < set(serac.tuples("SHOW TBLPROPERTIES db.orders"))
    assert serac.sql(f"CALL system.snapshot({source}, 'db.s', 'there', parallelism => 2)") == [
        {"imported_files_count": 2}
    ]
    assert list(tmp_path.glob("there/metadata/*.json"))

    put(folder / "m=03/0", id=[4, None])
    for call, complaint in [
        (f"add_files('db.t', {source})", "column 'id' is required"),
        (f"add_files('db.t', {source}, map('m', 9))", "no partition of"),
        (f"add_files('db.t', {source}, map('x', 9))", "is not partitioned by x"),
        (f"add_files('db.t', '`orc`.`{folder}`')", "it is not ORC"),
        ("add_files('db.t', 'db.nowhere')", "there is no folder"),
        (f"snapshot({source}, 'db.s')", "already exists"),
        (f"snapshot({source}, 'db.u', '{folder}/inside')", "overlaps the source"),
        (f"snapshot({source}, 'db.u', '{tmp_path}')", "overlaps the source"),
    ]:
        assert complaint in serac.error(f"CALL system.{call}")


@pytest.mark.parametrize(
    ("other", "complaint"),
    [
        ("p=1/delta_0000001_0000001_0000/bucket_00000", "Hive ACID"),
        ("p=1/base_0000005/bucket_00000", "Hive ACID"),
        ("_delta_log/0.json", "Delta Lake"),
        ("_spark_metadata/0", "Spark stream"),
        ("metadata/v1.metadata.json", "register_table"),
        ("q=1/0", "not partitioned by the same columns"),
        ("copy/p=1/0", "hive/copy'"),
        ("p=1/README", "is not Parquet, ORC or Avro"),
    ],
)
@BOTH_WAYS
def test_what_is_no_plain_table_is_refused(serac, hive, other, complaint, way):
    put(hive / "p=1/0", id=[1])
    put(hive / other, "text")
    assert complaint in refusal(serac, *way)
    assert serac.tuples("SHOW NAMESPACES") == []


def test_the_warehouse_cannot_lie_in_the_source(serac, tmp_path):
    put(tmp_path / "0", id=[1])
    assert "overlaps the source" in refusal(serac, source=".")
    assert not serac.warehouse.exists()


def test_text_with_hives_delimiters(serac, hive):
    columns = (
        "id int, s string, b binary, tags array<string>, m map<string, array<int>>, "
        "st struct<x: double, ok: boolean>, at timestamp, d decimal(5,2)"
    )
    lines = [
        r"1|é|aGk=|a,\N,|k>1;2,e>,n,k>9|1.5,TRUE|2026-03-01 10:00:00.25|-1.5",
        r"2|\N|\N|\N|\N|\N|\N|\N",
        "3||||||||",
        "4",
    ]
    put(hive / "p=1/000000_0", "\n".join(lines).translate(str.maketrans("|,>;", "\1\2\3\4")))
    assert "give --columns" in refusal(serac, "--rewrite")
    migrate(serac, "--rewrite", "--deep", "--columns", columns)
    assert rows(serac, 'id, s, b, tags, m, st, "at"::text, d::text') == [
        (
            *(1, "é", "hi", ["a", None, ""], {"k": [1, 2], "e": [], "n": None}),
            *({"x": 1.5, "ok": True}, "2026-03-01 10:00:00.25", "-1.50"),
        ),
        (2, *[None] * 7),
        (3, "", "", [], {}, {"x": None, "ok": None}, None, None),
        (4, *[None] * 7),
    ]


def test_text_with_other_delimiters(serac, hive):
    put(hive / "0", b"id,s,m\r\n1,a\\,b\\n\xe9,x:1|y:2\r\n2,NULL,NULL\r")
    serde = {
        "field.delim": ",",
        "collection.delim": "|",
        "mapkey.delim": ":",
        "escape.delim": "\\",
        "serialization.null.format": "NULL",
        "serialization.encoding": "ISO-8859-1",
        "skip.header.line.count": "1",
    }
    flags = [f"--serde={key}={value}" for key, value in serde.items()]
    migrate(serac, "--rewrite", "--columns", "id int, s string, m map<string, int>", *flags)
    assert rows(serac) == [(1, "a,b\né", {"x": 1, "y": 2}), (2, None, None)]


def test_compressed_text(serac, hive):
    lines = 70_000
    text = "".join(f"ORCHID {n}\1{n}\r\n" for n in range(lines)).encode()
    files = {
        "plain": text,
        "marked": b"\xef\xbb\xbf" + text,
        "a.gz": gzip.compress(text[:999], 1) + gzip.compress(text[999:], 1),
        "gzip_without_extension": gzip.compress(text, 1),
        "a.deflate": zlib.compress(text, 1),
        "a.bz2": bz2.compress(text, 1),
        "a.zst": pa.compress(text, "zstd", asbytes=True),
    }
    for name, content in files.items():
        put(hive / f"f={name}" / name, content)
    migrate(serac, "--rewrite", "--columns", "s string, n int")
    assert serac.tuples(
        "SELECT f, count(DISTINCT n), count(*), bool_and(s = 'ORCHID ' || n) FROM db.t "
        "GROUP BY f ORDER BY f"
    ) == [(name, lines, lines, True) for name in sorted(files)]

    for name in ("a.gz", "a.deflate", "a.bz2", "a.zst"):
        cut = put(hive / "f=cut" / name, files[name][:-5])
        assert f"{name}': it is truncated" in refusal(serac, "--rewrite")
        cut.unlink()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (b"a\0011\nb\1x\n", "line 2: column 'n': 'x' is not a value of the type int"),
        (b"a\0011\1more\n", "line 1: 'more' comes after the last of 2 columns"),
        (b"a,1\nb,2\n", "no line has the delimiter \\001"),
        (b"\xe9\0011\n", "column 's' is not UTF-8"),
        (b"SEQ\6\1k\1v", "a SequenceFile of v"),
    ],
)
def test_text_that_hive_would_misread_is_refused(serac, hive, text, complaint):
    put(hive / "0", text)
    assert complaint in refusal(serac, "--rewrite", "--columns", "s string, n int")
    assert not list(serac.warehouse.rglob("*.parquet"))


@BOTH_WAYS
def test_csv_with_headers_is_told_the_statement_that_takes_it(serac, hive, way):
    put(hive / "year=2026/a.csv", "id,note\n1,first\n")
    statement = refusal(serac, *way).partition("with headers, use ")[2]
    serac.sql(f"CREATE NAMESPACE IF NOT EXISTS db; USE db; {statement}")
    assert serac.tuples("FROM db.t") == [(1, "first", 2026)]
