"""serac load: its flags, and what only separate processes and other writers' files can show."""

import datetime
import decimal
import gzip
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def load(serac, *arguments, **options):
    done = serac.run("load", "--into", "db.t", *arguments, **options)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    return done.stderr


def test_every_flag_takes_effect(serac, tmp_path):
    (tmp_path / "[in]").write_bytes("a:b\nday:n:s\n01/02/03:1.234:Ã©\n-:-999:x\n".encode("cp1252"))
    notice = load(
        serac,
        *("--encoding", "Windows-1252", "--delimiter", ":", "--header-line", "2"),
        *("--decimal", "comma", "--date-order", "ymd", "--null", "-", "--null", "-999"),
        *("--type", "n=decimal(6,1)", "--partition-by", "year(day)", "--sort-by", "s desc"),
        *("--property", "owner=a=b", "[in]"),
    )
    assert notice == "Loaded 2 rows into the new table db.t (day date, n decimal(6, 1), s string)\n"
    rows = serac.tuples("SELECT day, n::text, s FROM db.t ORDER BY day")
    assert rows == [("2001-02-03", "1234.0", "Ã©"), (None, None, "x")]
    assert ("owner", "a=b") in serac.tuples("SHOW TBLPROPERTIES db.t")
    assert serac.tuples("SELECT DISTINCT sort_order_id, count(*) FROM db.t.files GROUP BY 1") == [
        (1, 2)
    ]


def test_standard_input_and_concatenated_gzip(serac, tmp_path):
    load(serac, "-", "--delimiter", r"\t", input="id\tname\n1\ta,b\n")
    (tmp_path / "more.JSONL.gz").write_bytes(
        gzip.compress(b'{"id":2}\n') + gzip.compress(b'{"id":3}')
    )
    load(serac, "more.JSONL.gz", "/dev/stdin", input='{"id":4}')
    pq.write_table(pa.table({"id": [5]}), tmp_path / "p")
    with open(tmp_path / "p") as piped:
        load(serac, "-", stdin=piped)
    assert serac.tuples("SELECT list(id ORDER BY id), max(name) FROM db.t") == [
        ([1, 2, 3, 4, 5], "a,b")
    ]


def test_a_failed_load_exits_1_and_creates_nothing(serac, tmp_path):
    (tmp_path / "in.csv").write_text("day\n01/02/2024\n")
    done = serac.run("load", "in.csv", "--into", "db.t")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: in.csv, line 2, column day: ")
    assert not serac.warehouse.exists()


def test_parquet_as_pandas_and_arrow_write_it(serac, tmp_path):
    columns = {
        "ts": pa.array([1_000], pa.timestamp("ns")),
        "tz": pa.array([2_000], pa.timestamp("ns", "Europe/Berlin")),
        "t": pa.array([datetime.time(1, 2, 3)], pa.time32("ms")),
        "category": pa.array(["a"]).dictionary_encode(),
        "large": pa.array([["b"]], pa.large_list(pa.large_string())),
        "unsigned": pa.array([2**64 - 1], pa.uint64()),
        "wide": pa.array([decimal.Decimal("12345678901234567890.5")], pa.decimal256(50, 1)),
        "missing": pa.nulls(1),
    }
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    load(serac, "in.parquet")
    query = (
        "SELECT epoch_us(ts), epoch_us(tz), t::text, category, large, unsigned, wide::text, missing"
    )
    assert serac.tuples(f"{query} FROM db.t") == [
        (1, 2, "01:02:03", "a", ["b"], 2**64 - 1, "12345678901234567890.5", None)
    ]


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_parquet_nanoseconds_are_kept_or_refused(serac, tmp_path, zone):
    pq.write_table(pa.table({"ts": pa.array([1_001], pa.timestamp("ns", zone))}), tmp_path / "in")
    refused = serac.run("load", "in", "--into", "db.t")
    assert refused.returncode == 1
    assert "'ts'" in refused.stderr
    assert "--property format-version=3" in refused.stderr
    load(serac, "in", "--property", "format-version=3")
    assert ":00.000001001" in serac.tuples("FROM db.t")[0][0]


def test_parquet_times_with_nanoseconds_are_refused(serac, tmp_path):
    for name, value, unit in [("micros", 1, "us"), ("whole", 2_000, "ns"), ("finer", 2_001, "ns")]:
        pq.write_table(pa.table({"t": pa.array([value], pa.time64(unit))}), tmp_path / name)
    for files in (["finer"], ["micros", "finer"]):
        refused = serac.run("load", *files, "--into", "db.t")
        assert refused.returncode == 1
        assert "'finer'" in refused.stderr
    load(serac, "micros", "whole")
    assert serac.tuples("FROM db.t ORDER BY t") == [("00:00:00.000001",), ("00:00:00.000002",)]


@pytest.mark.parametrize("use_dictionary", [False, True])
@pytest.mark.parametrize("data_page_version", ["1.0", "2.0"])
def test_parquet_checksums_are_verified(serac, tmp_path, use_dictionary, data_page_version):
    path = tmp_path / "in"
    pq.write_table(
        pa.table({"l": [[i, None] for i in range(5000)], "n": range(5000, 10000)}),
        path,
        row_group_size=3000,
        data_page_size=1000,
        compression="none",
        write_page_checksum=True,
        use_dictionary=use_dictionary,
        data_page_version=data_page_version,
    )
    load(serac, "in")
    path.write_bytes(path.read_bytes().replace((9900).to_bytes(8, "little"), bytes(8)))
    refused = serac.run("load", "in", "--into", "db.t")
    assert refused.returncode == 1
    assert "'in': a page of column 'n' fails its checksum" in refused.stderr
    assert serac.tuples("SELECT count(*), min(n) FROM db.t") == [(5000, 5000)]


def test_processes_that_create_and_append_at_once_all_succeed(serac, tmp_path):
    writers, rounds = 6, 3

    def append(writer):
        for turn in range(rounds):
            row = writer * rounds + turn
            if turn == 1:
                serac.sql(f"INSERT INTO db.t VALUES ({row})")
            else:
                load(serac, "-", input=f"id\n{row}\n")

    with ThreadPoolExecutor(writers) as pool:
        list(pool.map(append, range(writers)))
    total = writers * rounds
    assert serac.tuples("FROM db.t ORDER BY id") == [(row,) for row in range(total)]
    assert serac.tuples("SELECT count(*) FROM db.t.history WHERE is_current_ancestor") == [(total,)]
    assert len(list(serac.warehouse.rglob("*.parquet"))) == total


def test_columns_in_folder_names_are_never_lost_silently(serac, tmp_path):
    (tmp_path / "country=DE").mkdir()
    pq.write_table(pa.table({"id": [1]}), tmp_path / "country=DE/a.parquet")
    assert "Left out country" in load(serac, "country=DE/a.parquet")
    serac.sql("CREATE TABLE db.whole (id long, country string)")
    done = serac.run("load", "country=DE/a.parquet", "--into", "db.whole")
    assert done.returncode == 1
    assert "country is only in a folder's name" in done.stderr
    serac.sql("INSERT INTO db.whole BY NAME FROM read_parquet('country=DE/a.parquet')")
    assert serac.tuples("FROM db.whole") == [(1, "DE")]


def test_codes_that_look_like_exponents_stay_text(serac):
    load(serac, "-", input="seat,size\n12E3,1E+03\n1234,2.5E1\n")
    assert serac.tuples("FROM db.t") == [("12E3", 1000.0), ("1234", 25.0)]


def test_a_total_in_a_column_of_numbers_is_not_offered_as_null(serac):
    done = serac.run("load", "-", "--into", "db.t", input="id,n\n1,1\n2,1\n3,1\nTotal,3\n")
    assert done.returncode == 1
    assert "row of totals" in done.stderr
    assert "--null" not in done.stderr


def test_columns_that_differ_only_in_case_go_by_their_spelling(serac, tmp_path):
    serac.sql("CREATE NAMESPACE db; CREATE TABLE db.t (a int, other int)")
    (metadata,) = serac.warehouse.rglob("*.metadata.json")
    metadata.write_text(metadata.read_text().replace('"other"', '"A"'))
    for name, text in {"1.csv": "A\n1\n", "2.csv": "A,a\n2,20\n", "3.jsonl": '{"A": 3}'}.items():
        (tmp_path / name).write_text(text)
        assert serac.run("load", name, "--into", "db.t").returncode == 0
        assert serac.run("ingest", "--from", name, "--into", "db.t").returncode == 0
    assert serac.tuples("SELECT a_1, A_2 FROM db.t ORDER BY 2") == (
        [(None, 1)] * 2 + [(20, 2)] * 2 + [(None, 3)] * 2
    )


def test_a_number_that_does_not_fit_is_told_how_to_widen_its_column(serac):
    load(serac, "-", input="c\n1\n")
    refusal = serac.run("load", "--into", "db.t", "-", input="c\n11.50\n").stderr
    assert "--null" not in refusal
    way_out = "fill it with UPDATE, drop the old one and take its name"
    assert way_out in refusal
    assert way_out in serac.error("ALTER TABLE db.t ALTER COLUMN c TYPE double")
    serac.sql(
        "USE db; ALTER TABLE t ADD COLUMN d double; UPDATE t SET d = c;"
        "ALTER TABLE t DROP COLUMN c; ALTER TABLE t RENAME COLUMN d TO c"
    )
    load(serac, "-", input="c\n11.50\n")
    assert serac.tuples("FROM db.t ORDER BY c") == [(1.0,), (11.5,)]


@pytest.mark.parametrize(("cell", "unit"), [("$2,704.15", "$"), ("3 €", "€"), ("12%", "%")])
def test_an_amount_with_a_unit_is_not_taken_for_no_value(serac, cell, unit):
    load(serac, "-", input="id,c\n1,1.5\n")
    refusal = serac.run("load", "--into", "db.t", "-", input=f'id,c\n2,"{cell}"\n').stderr
    assert refusal.endswith(f"save the column as plain numbers, without {unit}\n")


def test_the_types_of_a_wide_new_table_are_cut_short(serac):
    header = ",".join(f"c{n}" for n in range(23))
    notice = load(serac, "-", input=f"{header}\n{','.join('1' * 23)}\n")
    assert notice.endswith("c19 long, and 3 more)\n")
