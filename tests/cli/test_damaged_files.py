"""A truncated, corrupt or missing file gives an error that names it, and no result."""

import random

import pytest

QUERY = "SELECT count(*), sum(id), max(md5(s)) FROM db.t"
FILES = {
    "metadata": "metadata/*.metadata.json",
    "manifest list": "metadata/snap-*.avro",
    "manifest": "metadata/*-m*.avro",
    "data": "data/**/*.parquet",
}


def overwrite_middle(content):
    middle = len(content) // 2
    return content[:middle] + b"\xff" * 40 + content[middle + 40 :]


DAMAGE = {
    "missing": lambda _: None,
    "empty": lambda _: b"",
    "half": lambda content: content[: len(content) // 2],
    "last byte cut": lambda content: content.rstrip(b"\n")[:-1],
    "zeros": lambda content: bytes(len(content)),
    "noise": lambda content: (
        content[:4] + random.Random(1).randbytes(len(content) - 8) + content[-4:]
    ),
    "overwritten": overwrite_middle,
}


@pytest.fixture(scope="module")
def table(new_serac):
    serac = new_serac()
    serac.sql(
        "CREATE NAMESPACE db; CREATE TABLE db.t PARTITIONED BY (bucket(40, id)) AS "
        "SELECT range AS id, md5(range::text) AS s FROM range(20000)"
    )
    assert serac.tuples(QUERY)[0][0] == 20000
    return serac


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("kind", FILES)
def test_the_error_names_the_file(table, kind, damage):
    path = max((table.warehouse / "db" / "t").glob(FILES[kind]))
    content = path.read_bytes()
    damaged = DAMAGE[damage](content)
    try:
        path.unlink()
        if damaged is not None:
            path.write_bytes(damaged)
        done = table.run("sql", "--format", "jsonl", QUERY)
    finally:
        path.write_bytes(content)
    assert (done.returncode, done.stdout) == (1, "")
    assert path.name in done.stderr
