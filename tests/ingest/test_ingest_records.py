"""What becomes of fields, values and bad records."""

import datetime
import decimal
import uuid
from itertools import product

import fastavro
import pytest

from tests.ingesters import ingest, lines, piped, refusal, rows, summaries, types

DEAD = ("--dead-letters", "db.dead")


def create(serac, columns, rest=""):
    serac.sql(f"CREATE NAMESPACE db; CREATE TABLE db.t ({columns}) {rest}")


def test_new_fields_at_any_depth_become_columns_with_their_rows(serac):
    piped(serac, [{"id": 1, "home": {"city": "Oslo"}, "tags": [], "note": None}])
    assert list(types(serac)) == ["id", "home"]
    later = {"ID": 2, "home": {"zip": "007"}, "tags": [{"k": 1.5}], "note": "", "on": "2026-03-01"}
    assert "Added the column home.zip string" in piped(serac, [later])
    assert rows(serac) == [
        (1, {"city": "Oslo", "zip": None}, None, None, None),
        (2, {"city": None, "zip": "007"}, [{"k": 1.5}], "", "2026-03-01"),
    ]
    assert len(summaries(serac)) == 2


def test_wider_values_widen_their_columns(serac):
    create(serac, "i int, f float, d decimal(4,2), l list<int>")
    before = types(serac)
    piped(serac, [{"i": 1, "f": 0.1, "d": 1.5, "l": [1]}, {"f": 0.10000000149011612}])
    assert types(serac) == before
    log = piped(serac, ['{"i": 3000000000, "f": 0.123456789012, "d": 12345.67, "l": [5000000000]}'])
    for change in ("i to long", "f to double", "d to decimal(18, 2)", "l.element to long"):
        assert f"Widened the column {change}" in log
    assert rows(serac, "FROM db.t WHERE i > 1") == [(3 * 10**9, 0.123456789012, 12345.67, [5e9])]


@pytest.mark.parametrize(
    "record, complaint",
    [({"i": 2, "x": 1}, "no column 'x'"), ({"i": 2**31}, "needs the type long in place of int")],
)
def test_or_they_stop_the_job(serac, tmp_path, record, complaint):
    create(serac, "i int")
    (tmp_path / "in.jsonl").write_text(lines({"i": 1}, record, {"i": 3}))
    message = refusal(serac, "in.jsonl", "--schema-changes", "stop", *DEAD)
    assert "in.jsonl, line 2" in message
    assert complaint in message
    assert rows(serac) == [(1,)]
    ingest(serac, "in.jsonl")
    assert len(rows(serac)) == 3


def test_a_bad_record_stops_the_job_until_it_is_mended(serac, tmp_path):
    create(serac, "i int")
    (tmp_path / "in.jsonl").write_text(lines({"i": 1}, "", {"i": "x"}, {"i": 3}))
    for _ in range(2):
        assert "line 3: column i: 'x' is not of type int" in refusal(serac, "in.jsonl")
    (tmp_path / "in.jsonl").write_text(lines({"i": 1}, {"i": 2}, {"i": 3}))
    ingest(serac, "in.jsonl")
    assert rows(serac) == [(1,), (2,), (3,)]


BAD = {
    b'{"i": 1, "l": [1, 2': "not valid JSON",
    b"[1]": "expected an object",
    b'{"l": [1]}': "column i: there is no value",
    b'{"i": 1.5}': "not of type int",
    b'{"i": 1, "i": 2}': "twice",
    b'{"m": {"a": 1, "a": 2}, "i": 1}': "twice",
    b'{"l": [7, 8, "x"], "i": 1}': "l.element",
    b'{"m": {"a": 7}, "s": {"on": "2026-02-30"}, "i": 1}': "s.on",
    b'{"i": 1, "s": {"on": 1772323200000}}': "--read-as s.on=millis",
    b'{"i": 1, "l": ' + b"[" * 100 + b"]" * 100 + b"}": "nested beyond",
    b'{"i": 1, "m": {"\xff": 1}}': "not UTF-8",
}


def test_bad_records_are_set_aside_once_even_after_a_rollback(serac, tmp_path):
    create(serac, "i int NOT NULL, l list<int>, m map<string, int>, s struct<on: date>")
    serac.sql("INSERT INTO db.t (i) VALUES (-1)")
    good = [b'{"i": %d, "l": [%d], "m": {"k": %d}}' % (n, n, n) for n in range(len(BAD))]
    records = [record for pair in zip(good, BAD, strict=True) for record in pair]
    (tmp_path / "in.jsonl").write_bytes(b"\n".join(records))
    ((start,),) = serac.tuples("SELECT snapshot_id FROM db.t.snapshots")
    ingest(serac, "in.jsonl", *DEAD)
    serac.sql(f"CALL system.rollback_to_snapshot('db.t', {start})")
    ingest(serac, "in.jsonl", *DEAD, "--commit-size", "300")

    assert rows(serac)[1:] == [(n, [n], {"k": n}, None) for n in range(len(BAD))]
    letters = rows(
        serac,
        "SELECT source_offset, hex(coalesce(encode(value), value_bytes)), reason FROM db.dead",
    )
    assert [letter[:2] for letter in letters] == [
        (2 * place + 2, record.hex().upper()) for place, record in enumerate(BAD)
    ]
    for (_, _, reason), expected in zip(letters, BAD.values(), strict=True):
        assert expected in reason


@pytest.mark.parametrize("exists", [False, True], ids=["new", "existing"])
def test_no_single_record_stops_a_job_that_has_dead_letters(serac, tmp_path, exists):
    flags = (*DEAD, "--key", "id", "--read-as", "t=millis", "--partition-by", "hour(t)")
    if exists:
        piped(serac, [{"id": 1, "t": 0}], *flags)
    bad = [
        {"x": 1},
        {"id": 2, "": 2},
        {"id": 2, "_row_id": 2},
        {"id": 2, "a.b": 2, "a": {"b": 3}},
        {"id": 2} | {f"k{n}": 1 for n in range(12_000)},
        {"id": 2, "t": 9 * 10**15},
        {"id": 2, "x": "long" * 3_000_000},
    ]
    (tmp_path / "in.jsonl").write_text(lines(bad[0], {"id": 1, "t": 1}, *bad[1:], {"id": 3}))
    ingest(serac, "in.jsonl", *flags, "--commit-size", "1")
    assert rows(serac, "SELECT id, epoch_ms(t) FROM db.t") == [(1, 1), (3, None)]
    assert rows(serac, "SELECT source_offset FROM db.dead") == [(1,), *((n,) for n in range(3, 9))]


def test_a_quote_that_is_never_closed_costs_one_row(serac, tmp_path):
    after = "".join(f"{n},{'x' * 1000}\n" for n in range(3, 9000))
    (tmp_path / "in.csv").write_text(f'n,s\n1,a\n2,"open\n{after}')
    ingest(serac, "in.csv", *DEAD, "--header-line", "1")
    assert serac.tuples("SELECT count(*) FROM db.t") == [(8998,)]
    assert serac.tuples("SELECT value FROM db.dead") == [('2,"open',)]


@pytest.mark.parametrize(
    "type_, value, stored", [("long", "007", 7), ("double", 2**53 + 1, 2.0**53)]
)
def test_a_number_loses_nothing_unless_its_type_is_given(serac, type_, value, stored):
    create(serac, f"n {type_}")
    assert f"--type n={type_}" in refusal(serac, "-", input=lines({"n": value}))
    piped(serac, [{"n": value}], "--type", f"n={type_}")
    assert rows(serac) == [(stored,)]


def test_sparse_records_of_many_columns_are_committed_in_parts(serac, tmp_path):
    (tmp_path / "in.jsonl").write_text(lines(*({f"k{n % 1000}": n} for n in range(30_000))))
    assert "Ingested 30,000 records" in ingest(serac, "in.jsonl", "--no-upkeep")
    assert len(summaries(serac)) == 3
    assert serac.tuples("SELECT count(*), count(k999) FROM db.t") == [(30_000, 30)]
    assert "Ingested 0 records" in ingest(serac, "in.jsonl")


def test_records_in_the_tables_order_read_as_those_in_any_other(serac):
    """The first kind takes a short cut."""
    create(serac, "n int, i int, d decimal(6,2), x double, s string, at timestamptz, b boolean")
    values = [
        *("0", "-0", "-7", "2147483647", "1.5", "-0.05", "1e2", "9999.99", "1.234", "0.10", "1.0"),
        *("null", "true", "false", '""', '" 7 "', '"a\\"}"', '"2026-02-28T01:00:00+01:00"', "[1]"),
        *('"2026-02-29"', '"é}"', "01", "1.", "-", "nul", "truer", '"open', "1 2", ""),
    ]
    columns, records = ("i", "d", "x", "s", "at", "b"), []
    for number, (column, value) in enumerate(product(columns, values)):
        members = [f'"{name}": {value if name == column else "null"}' for name in columns]
        usual = ['{"n":-1,' + ",".join(f'"{name}":null' for name in columns) + "}"] * 3
        records += [*usual, "{" + ", ".join([f'"n": {number}', *members]) + "}"]
        records.append("{" + ", ".join([*members, f'"n": {number}']) + "}")
    piped(serac, records, *DEAD)
    counts = serac.tuples('SELECT count(*) FROM db.t WHERE n >= 0 GROUP BY n, i, d, x, s, "at", b')
    assert set(counts) == {(2,)}
    assert len(counts) > 60
    decimals = serac.tuples("SELECT DISTINCT d::text FROM db.t WHERE d <> 0 ORDER BY d")
    assert {text for (text,) in decimals} >= {"-0.05", "0.10", "1.50", "100.00", "9999.99"}


def test_a_few_odd_values_do_not_decide_a_new_columns_type(serac):
    records = [{"n": n} for n in range(20)] + [{"n": "N/A"}]
    assert "'N/A' is not a number" in refusal(serac, "-", input=lines(*records))
    piped(serac, records, *DEAD)
    assert serac.tuples("SELECT sum(n) FROM db.t") == [(190,)]
    assert serac.tuples("SELECT value FROM db.dead") == [('{"n": "N/A"}',)]


def test_defaults_nulls_and_numbers_that_are_times(serac):
    create(serac, "s string DEFAULT 'none', n int", "TBLPROPERTIES ('format-version' = '3')")
    units = [f"--read-as={pair}" for pair in ("ms=millis", "d=days", "b=base64")]
    piped(serac, [{"n": "-", "ms": -1, "d": 1, "b": "/wA="}, {"s": None}], "--null=-", *units)
    assert serac.tuples("SELECT s, n, epoch_ms(ms), d, hex(b) FROM db.t") == [
        ("none", None, -1, "1970-01-02", "FF00"),
        (None,) * 5,
    ]


def test_times_as_logs_write_them(serac):
    records = ['{"a": 1772417385.1234567, "b": "2026-03-02T02:09:45.123456789Z"}']
    create(serac, "a timestamptz, b timestamptz")
    assert "b=cut-nanos" in refusal(serac, "-", "--read-as=a=seconds", input=lines(*records))
    piped(serac, records, "--read-as=a=seconds", "--read-as=b=cut-nanos")
    assert serac.tuples("SELECT epoch_us(a), a = b FROM db.t") == [(1772417385123456, True)]


CSV = 'id,name,price,day\n1,"Zoë, ""Z""",1234.5,2026-03-14\n2,"two\nlines",,2026-03-01\n'
GERMAN = (
    'Report\n\nID;Name;Price;Day\n1;"Zoë, ""Z""";1.234,5;14.03.2026\n2;"two\nlines";;01.03.2026'
)
JSON = (
    '[\n {"id": 1, "name": "Zoë, \\"Z\\"", "price": 1234.5,\n  "day": "2026-03-14"},\n'
    ' {"id": 2, "name": "two\\nlines", "day": "2026-03-01"}\n]'
)


@pytest.mark.parametrize("is_piped", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize(
    "saved",
    [
        CSV.encode(),
        CSV.replace("\n", "\r\n").encode("utf-16"),
        GERMAN.encode("cp1252"),
        JSON.encode(),
    ],
    ids=["clean", "utf16", "german", "array"],
)
def test_files_as_people_save_them(serac, tmp_path, saved, is_piped):
    (tmp_path / "in").write_bytes(saved)
    if is_piped:
        ingest(serac, "-", input=saved.decode("latin-1"), encoding="latin-1")
    else:
        ingest(serac, "in")
    assert serac.sql("FROM db.t") == [
        {"id": 1, "name": 'Zoë, "Z"', "price": 1234.5, "day": "2026-03-14"},
        {"id": 2, "name": "two\nlines", "price": None, "day": "2026-03-01"},
    ]


def test_csv_with_broken_rows_and_with_no_header(serac, tmp_path):
    (tmp_path / "a.csv").write_text('a,b,c\n1,x,\n2\n3,"y"z,\n4,"",\n5,w,\n6,v,\n')
    ingest(serac, "a.csv", *DEAD)
    (tmp_path / "b.csv").write_text("u,7\n")
    ingest(serac, "b.csv", "--columns", "b,a")
    assert [row[:2] for row in rows(serac)] == [(1, "x"), (4, ""), (5, "w"), (6, "v"), (7, "u")]
    assert list(types(serac)) == ["a", "b", "c"]
    assert rows(serac, "SELECT source_offset FROM db.dead") == [(3,), (4,)]


def test_an_ambiguous_date_is_asked_about(serac, tmp_path):
    (tmp_path / "a.csv").write_text("n,day\n1,01/02/2026\n")
    assert "--date-order dmy" in refusal(serac, "a.csv")
    ingest(serac, "a.csv", "--date-order", "dmy")
    assert rows(serac) == [(1, "2026-02-01")]


def logical(base, name, **more):
    return {"type": base, "logicalType": name, **more}


BEFORE_1970 = datetime.datetime(1969, 12, 31, 23, 59, 59, 999000)
ID = "f79c3e09-677c-4bbd-a479-3f349cb785e7"
# An Avro type, a value, the Iceberg type, and the value as DuckDB casts it to text.
AVRO = [
    ("int", -7, "int", "-7"),
    ("float", 0.1, "float", "0.1"),
    ("double", float("-inf"), "double", "-inf"),
    ("bytes", b"\xff", "binary", "\\xFF"),
    ("bytes", b"", "binary", ""),
    (["null", "string"], None, "string", None),
    (["long", "string"], 12, "string", "12"),
    ({"type": "enum", "name": "e", "symbols": ["A", "B"]}, "B", "string", "B"),
    ({"type": "fixed", "name": "f", "size": 2}, b"ab", "fixed[2]", "ab"),
    (logical("bytes", "decimal", precision=9, scale=3), decimal.Decimal("-0.128"),
     "decimal(9, 3)", "-0.128"),
    (logical("bytes", "decimal", precision=50), decimal.Decimal(-(10**45)),
     "string", str(-(10**45))),
    (logical("int", "date"), BEFORE_1970.date(), "date", "1969-12-31"),
    (logical("int", "time-millis"), BEFORE_1970.time(), "time", "23:59:59.999"),
    (logical("long", "timestamp-millis"), -1, "timestamptz", "1969-12-31 23:59:59.999+00"),
    (logical("long", "local-timestamp-micros"), -1000, "timestamp", "1969-12-31 23:59:59.999"),
    (logical("string", "uuid"), uuid.UUID(ID), "uuid", ID),
    ({"type": "array", "items": ["null", "long"]}, [1, None], None, "[1, NULL]"),
    ({"type": "map", "values": "boolean"}, {"k": True}, None, "{k=true}"),
]  # fmt: skip


def test_an_avro_file_keeps_its_types_and_is_resumed(serac, tmp_path):
    fields = [{"name": f"c{at}", "type": case[0]} for at, case in enumerate(AVRO)]
    record = {f"c{at}": case[1] for at, case in enumerate(AVRO)}
    for count in (1, 2):
        with (tmp_path / "in.avro").open("wb") as file:
            schema = {"type": "record", "name": "r", "fields": fields}
            fastavro.writer(file, schema, [record] * count, codec="deflate")
        ingest(serac, "in.avro")
    texts = serac.tuples("SET TimeZone = 'UTC'; SELECT COLUMNS(*)::text FROM db.t")
    assert texts == [tuple(case[3] for case in AVRO)] * 2
    for found, (_, _, expected, _) in zip(types(serac).values(), AVRO, strict=True):
        assert expected is None or found == expected
