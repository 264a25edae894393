"""Input beyond a limit of docs/limits.md is refused by name, in little memory and time."""

import gzip
import json
import os
import resource
import struct
import subprocess

import fastavro
import pytest

from tests.cli.forged_files import (
    avro_bomb,
    avro_file,
    bomb,
    lz4_bomb,
    parquet_file,
    puffin_footer,
    sequence_file,
    varint,
    zigzag,
)
from tests.servers import serving

DEEP = 100_000
HUGE = 1 << 60
MEMORY_BYTES = 3 << 30
CPU_SECONDS = 60


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def refusal(serac, subcommand, *arguments, **options):
    done = serac.run(subcommand, "--conf=serac.threads=2", *arguments, preexec_fn=cap, **options)
    assert done.returncode == 1, done.stderr[:1000]
    assert len(done.stderr) < 2000, done.stderr[:1000]
    return done.stderr


def nested(opening, middle, closing, depth=DEEP):
    return opening * depth + middle + closing * depth


DEEP_ARRAY = nested("[", "", "]")
DEEP_OBJECT = nested('{"a":', "1", "}")
DEEP_AVRO = nested('{"type":"array","items":', '"long"', "}")
LONGS = {"type": "array", "items": "long"}

COMMANDS = {
    "load": lambda path: ["load", path, "--into", "db.new"],
    "ingest": lambda path: ["ingest", "--from", path, "--into", "db.new"],
    "migrate": lambda path: ["migrate", path.parent, "--into", "db.new", "--rewrite"],
    "migrate text": lambda path: [*COMMANDS["migrate"](path), "--columns", "a string"],
    "load variant": lambda path: [*COMMANDS["load"](path), *AS_VARIANT],
    "ingest variant": lambda path: [*COMMANDS["ingest"](path), *AS_VARIANT],
}
AS_VARIANT = ["--type", "a=variant", "--property", "format-version=3"]
TEXT = ["load", "ingest"]
JSON = [*TEXT, "load variant", "ingest variant"]
AVRO = ["migrate", "ingest"]
PARQUET = ["migrate", "load"]
HIVE = ["migrate text"]

# By the file's name: its content, what reads it, and the cause.
FILES = {
    "line.csv": (lambda: b"a\n" + b"a" * 20_000_000, TEXT, "8 MB"),
    "line.csv.gz": (lambda: gzip.compress(b"a\n") + bomb("gzip"), TEXT, "8 MB"),
    "quote.csv.gz": (lambda: gzip.compress(b'a\n"') + bomb("gzip"), TEXT, "8 MB"),
    "header.csv.zst": (lambda: bomb("zstd"), TEXT, "8 MB"),
    "line.jsonl.gz": (lambda: gzip.compress(b'{"a": "') + bomb("gzip"), TEXT, "8 MB"),
    "wide.csv": (lambda: b",".join(b"c%d" % n for n in range(DEEP)) + b"\n", TEXT, "10000 columns"),
    "wide.jsonl": (lambda: json.dumps(dict.fromkeys(range(DEEP), 1)).encode(), TEXT, "10000"),
    "objects.jsonl": (DEEP_OBJECT.encode, JSON, "32 levels"),
    "arrays.jsonl": (f'{{"a": {DEEP_ARRAY}}}'.encode, JSON, "32 levels"),
    "deflate.avro": (lambda: avro_bomb("deflate"), AVRO, "limit of 1 GiB"),
    "zstd.avro": (lambda: avro_bomb("zstd"), ["migrate"], "limit of 1 GiB"),
    "snappy.avro": (lambda: avro_bomb("snappy"), ["migrate"], "limit of 1 GiB"),
    "rows.avro": (lambda: avro_file(b"\0", rows=HUGE), AVRO, "damaged"),
    "block.avro": (lambda: avro_file(b"\0", length=HUGE), AVRO, "damaged"),
    "string.avro": (lambda: avro_file(zigzag(HUGE), kind="string"), AVRO, "damaged"),
    "items.avro": (lambda: avro_file(zigzag(HUGE), kind=LONGS), AVRO, "damaged"),
    "schema.avro": (lambda: avro_file(b"\0", schema=DEEP_AVRO), AVRO, "512"),
    "gzip.parquet": (lambda: parquet_file(bomb("gzip"), "gzip"), PARQUET, "compress"),
    "zstd.parquet": (lambda: parquet_file(bomb("zstd"), "zstd"), PARQUET, "compress"),
    "snappy.parquet": (lambda: parquet_file(varint(2**32 - 1), "snappy"), PARQUET, "compress"),
    "page.parquet": (lambda: parquet_file(codec="zstd", size=1 << 29), PARQUET, "page"),
    "rows.parquet": (lambda: parquet_file(rows=1 << 40), PARQUET, "code"),
    "list.parquet": (
        lambda: parquet_file(footer={2: (9, b"\xfc" + varint(2**31 - 1))}),
        PARQUET,
        "malformed",
    ),
    "footer.parquet": (lambda: parquet_file()[:-8] + b"\xff\xff\xff\x7fPAR1", PARQUET, "footer"),
    "schema.parquet": (lambda: parquet_file(depth=DEEP), PARQUET, "nests more than"),
    "structs.parquet": (
        lambda: parquet_file(footer={99: (12, b"\x1c" * DEEP)}),
        PARQUET,
        "malformed",
    ),
    "line.gz": (lambda: bomb("gzip"), HIVE, "256 MiB"),
    "block.snappy": (lambda: struct.pack(">ii", 2**31 - 1, 1) + b"\0", HIVE, "256 MiB"),
    "length.seq": (lambda: sequence_file(b"\1a", length=2**31 - 1), HIVE, "256 MiB"),
    "record.seq": (
        lambda: sequence_file(gzip.compress(b"\x8c\xff\xff\xff\xff") + bomb("gzip"), "GzipCodec"),
        HIVE,
        "256 MiB",
    ),
}


def put(serac, name, content):
    path = serac.warehouse.parent / "in" / name
    path.parent.mkdir()
    path.write_bytes(content)
    # Or migrate would take it for one that is still being written.
    os.utime(path, (0, 0))
    return path


@pytest.mark.parametrize(
    ("name", "command"), [(name, command) for name in FILES for command in FILES[name][1]]
)
def test_a_file(serac, name, command):
    content, _, cause = FILES[name]
    path = put(serac, name, content())
    message = refusal(serac, *COMMANDS[command](path))
    path.unlink()
    assert name in message
    assert cause in message.replace(name, "")


@pytest.mark.parametrize(
    ("content", "command"),
    [(avro_file(b"\0"), "ingest"), (parquet_file(), "load"), (sequence_file(b"\1a"), *HIVE)],
    ids=["avro", "parquet", "sequence"],
)
def test_a_forged_file_without_a_lie_is_read(serac, content, command):
    done = serac.run(*COMMANDS[command](put(serac, "file", content)), preexec_fn=cap)
    assert done.returncode == 0, done.stderr
    assert len(serac.sql("FROM db.new")) == 1


@pytest.fixture(scope="module")
def table(new_serac):
    serac = new_serac()
    serac.sql("""CREATE NAMESPACE db;
        CREATE TABLE db.t (id long, v variant, g geometry) TBLPROPERTIES ('format-version' = '3');
        INSERT INTO db.t (id) VALUES (1)""")
    return serac


def schema_of(path):
    with path.open("rb") as file:
        return fastavro.reader(file).metadata["avro.schema"]


def with_deep_type(path):
    deep = nested(
        '{"type":"list","element-id":9,"element-required":true,"element":', '"int"', "}", 400
    )
    return path.read_text().replace('"variant"', deep).encode()


@pytest.mark.parametrize(
    ("pattern", "forge", "cause"),
    [
        ("*.json", lambda _: bomb("gzip"), "limit of 1 GiB"),
        ("*.json", lambda _: DEEP_OBJECT.encode(), "more than 512"),
        ("*.json", with_deep_type, "more than 100"),
        ("snap-*", lambda path: avro_bomb("zstd", schema_of(path)), "limit of 1 GiB"),
        ("snap-*", lambda path: avro_file(b"\0", rows=HUGE, schema=schema_of(path)), "damaged"),
        ("snap-*", lambda path: avro_file(zigzag(HUGE), schema=schema_of(path)), "damaged"),
        ("snap-*", lambda _: avro_file(b"\0", schema=DEEP_AVRO), "more than 512"),
    ],
    ids=["gzip", "json", "type", "block", "rows", "path", "schema"],
)
def test_metadata(table, pattern, forge, cause):
    path = max((table.warehouse / "db/t/metadata").glob(pattern))
    content = path.read_bytes()
    try:
        path.write_bytes(forge(path))
        message = refusal(table, "sql", "FROM db.t")
    finally:
        path.write_bytes(content)
    assert path.name in message
    assert cause in message


@pytest.mark.parametrize(
    ("footer", "cause"),
    [
        (lambda: puffin_footer(DEEP_OBJECT.encode()), "more than 512"),
        (lambda: puffin_footer(lz4_bomb(), flags=1), "limit of 1 GiB"),
        (lambda: puffin_footer(b"{}", length=2**32 - 1), "outside a file"),
    ],
    ids=["json", "lz4", "length"],
)
def test_a_puffin_footer(serac, tmp_path, footer, cause):
    serac.sql("""CREATE NAMESPACE db; CREATE TABLE db.t
        TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read')
        AS FROM range(2); DELETE FROM db.t WHERE range = 0""")
    (path,) = serac.warehouse.rglob("*.puffin")
    path.write_bytes(b"PFA1" + footer())
    move = f"CALL system.rewrite_table_path('db.t', '{tmp_path.as_uri()}', 'file:///elsewhere')"
    message = refusal(serac, "sql", move)
    assert path.name in message
    assert cause in message


STATEMENTS = {
    "parentheses": ("SELECT " + nested("(", "1", ")"), "nested too deep"),
    "subqueries": (nested("FROM (", "FROM db.t", ")"), "nested too deep"),
    "filter": ("DELETE FROM db.t WHERE " + nested("id = 1 OR (", "true", ")"), "nested too deep"),
    "view": ("CREATE VIEW db.v AS SELECT " + nested("abs(", "1", ")"), "nested too deep"),
    "sum": ("SELECT 1" + " + 1" * DEEP, "limit of 1000"),
    "members": ("SELECT v" + ".a" * DEEP + " FROM db.t", "more than 1000 parts"),
    "table's name": ("FROM " + "a." * DEEP + "t", "more than 1000 parts"),
    "argument": (f"CALL system.ancestors_of({nested('map(', '1', ')')})", "map()"),
    "column's type": (f"CREATE TABLE db.u (a {nested('list<', 'int', '>')})", "more than 100"),
    "query's type": ("CREATE TABLE db.u AS SELECT NULL::int" + "[]" * 101, "more than 100"),
    "variant": (f"INSERT INTO db.t (v) SELECT '{DEEP_ARRAY}'::json::variant", "1000 levels"),
    "shape": (
        f"INSERT INTO db.t (g) SELECT '{nested('GEOMETRYCOLLECTION(', 'POINT(1 1)', ')')}'",
        "16",
    ),
    "json_structure": (f"SELECT json_structure('{DEEP_OBJECT}')", "1000 levels"),
    "json_contains": (f"SELECT json_contains('{DEEP_OBJECT}', '2')", "1000 levels"),
    "json_pretty": (f"SELECT json_pretty('{DEEP_OBJECT}')", "1000 levels"),
    "json_merge_patch": (f"SELECT json_merge_patch('1', '{DEEP_OBJECT}')", "1000 levels"),
}


@pytest.mark.parametrize("name", STATEMENTS)
def test_a_statement(table, name):
    statement, cause = STATEMENTS[name]
    assert cause in refusal(table, "sql", input=statement)


def test_a_filter_in_a_flag(table):
    deep = nested("(", "id = 1", ")", 50_000)
    assert "more than 200" in refusal(table, "follow", "db.t", "--where", deep)


def test_a_script_without_an_end(table):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        assert "over 1 GiB" in refusal(table, "sql", stdin=endless.stdout)


def test_requests(table):
    def plan(depth):
        return f'{{"filter": {nested('{"type": "not", "child": ', "true", "}", depth)}}}'

    with serving(table, preexec_fn=cap) as server:
        for path, body, status, cause in [
            ("namespaces", DEEP_OBJECT, 400, "400 deep"),
            ("namespaces/db/tables/t", DEEP_ARRAY, 400, "400 deep"),
            ("namespaces/db/tables/t/plan", plan(DEEP), 400, "400 deep"),
            ("namespaces", " " * (17 << 20), 413, "16 MiB"),
            ("namespaces/" + "a" * DEEP, "", 431, "32 KiB"),
            ("namespaces/db/tables/t/plan", plan(398), 200, "completed"),
        ]:
            answer = server.post(path, body)
            assert answer[0] == status
            assert cause in answer[1]
