"""serac inspect, maintain and verify."""

import json
import os
import re
import signal
import subprocess

import pytest

MERGE_ON_READ = "TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')"


@pytest.fixture
def untidy(serac):
    """Six small files in one partition and one in another, a delete, a tag and a branch."""
    inserts = [f"INSERT INTO db.t VALUES ({n}, 'a'), ({n + 10}, 'a')" for n in range(6)]
    serac.sql(
        "CREATE NAMESPACE db; CREATE TABLE db.empty (id int);"
        f"CREATE TABLE db.t (id int, part string) PARTITIONED BY (part) {MERGE_ON_READ};"
        + ";".join(inserts)
        + "; ALTER TABLE db.t CREATE BRANCH trial; ALTER TABLE db.t CREATE TAG six;"
        "INSERT INTO db.t.branch_trial VALUES (99, 'c'); INSERT INTO db.t VALUES (20, 'b');"
        "DELETE FROM db.t WHERE id = 10"
    )
    return serac


def lines(serac, *arguments):
    done = serac.run(*arguments, "--format", "jsonl")
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def of_type(found, type_):
    return [line for line in found if line["type"] == type_]


def test_inspect_draws_history_and_files(untidy):
    text = untidy.run("inspect", "db.t").stdout
    graph = text.split("Snapshots (9)\n")[1].split("\n\n")[0].splitlines()
    assert [re.sub(r" *\d.*", "", line[2:]) for line in graph[:5]] == ["●", "●", "│ ●", "├─╯", "●"]
    assert graph[0].endswith("(main)") and graph[2].endswith("(trial)") and "(tag six)" in graph[4]
    for words in ["13 rows in 7 files", "<   16 KiB  ███", "part=a  6 files", "7.7% of rows"]:
        assert words in text
    assert "The table is healthy" in untidy.run("inspect", "db.empty").stdout


def test_the_statement_of_a_finding_mends_it(untidy):
    found = lines(untidy, "inspect", "db.t")
    assert len(of_type(found, "snapshot")) == 9
    assert [(p["name"], p["files"]) for p in of_type(found, "partition")] == [
        ("part=a", 6),
        ("part=b", 1),
    ]
    (finding,) = of_type(found, "finding")
    untidy.sql(finding["statement"])
    found = lines(untidy, "inspect", "db.t")
    assert of_type(found, "finding") == []
    assert (found[0]["files"], found[0]["rows"], found[0]["delete_ratio"]) == (2, 12, 0)


def test_maintain_does_only_what_is_needed(untidy):
    rows = untidy.tuples("FROM db.t ORDER BY id")
    assert (
        "would run: CALL system.rewrite_data_files"
        in untidy.run("maintain", "db.t", "--dry-run").stdout
    )
    assert [(line["table"], line.get("mended")) for line in lines(untidy, "maintain", "--all")] == [
        ("db.empty", None),
        ("db.t", True),
    ]
    files = sorted(untidy.warehouse.rglob("*.json"))
    done = untidy.run("maintain", "db.t")
    assert done.stdout == "db.t: nothing to do\n"
    assert "once a partition has five" in done.stderr
    assert sorted(untidy.warehouse.rglob("*.json")) == files
    assert untidy.tuples("FROM db.t ORDER BY id") == rows


def test_a_damaged_table_does_not_hold_up_the_others(untidy):
    for file in (untidy.warehouse / "db/empty/metadata").iterdir():
        file.write_text("{")
    done = untidy.run("maintain", "--all")
    assert done.returncode == 1
    assert "db.empty" in done.stderr and "1 table could not be maintained" in done.stderr
    assert "ran: CALL" in done.stdout


def test_maintain_goes_on_until_it_is_stopped(untidy):
    command = untidy.command("maintain", "db.t", "--every", "1s", "--format", "jsonl")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert json.loads(process.stdout.readline())["kind"] == "data-files"
            untidy.sql(";".join(["INSERT INTO db.t VALUES (1, 'b')"] * 4))
            assert json.loads(process.stdout.readline())["kind"] == "data-files"
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode in (0, 130)
    assert untidy.tuples("SELECT count(*) FROM db.t.files") == [(2,)]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "name one table"),
        (["db.t", "--all"], "name one table"),
        (["db.t", "--every", "soon"], "--every takes a time"),
    ],
)
def test_maintain_refuses(serac, arguments, words):
    done = serac.run("maintain", *arguments)
    assert done.returncode == 2 and words in done.stderr


def test_maintain_fails_where_it_cannot_do_its_job(serac):
    assert "no tables" in serac.run("maintain", "--all").stderr
    assert "there is no table db.t" in serac.run("maintain", "db.t", "--every", "10m").stderr
    create = "CREATE TABLE db.t AS SELECT 1 AS a"
    serac.sql(f"CREATE NAMESPACE db; {create}; DROP TABLE db.t; {create}")
    for file in serac.warehouse.rglob("*.parquet"):
        os.utime(file, (0, 0))
    done = serac.run("maintain", "db.t")
    assert done.returncode == 1 and "cannot run: CALL system.remove_orphan_files" in done.stdout


def test_verify_names_each_bad_file(untidy):
    assert untidy.run("verify", "db.t", "--deep").stdout.startswith("No problems in 9 files")
    (gone,) = (untidy.warehouse / "db/t/data/part=c").iterdir()
    (cut,) = (untidy.warehouse / "db/t/data/part=b").iterdir()
    gone.unlink()
    cut.write_bytes(cut.read_bytes()[:-1])
    done = untidy.run("verify", "db.t")
    assert done.returncode == 1 and "2 problems in 9 files" in done.stderr
    assert f"{gone}: it is missing" in done.stdout
    assert f"{cut}: it has {cut.stat().st_size} bytes" in done.stdout
