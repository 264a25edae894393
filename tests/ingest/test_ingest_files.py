"""Files and pipes are read exactly once, and the table is kept healthy meanwhile."""

import gzip
import subprocess
import time
from itertools import accumulate
from pathlib import Path

import pytest

from tests.followers import SECONDS, wait_until
from tests.ingesters import ingest, ingesting, lines, piped, refusal, rows, summaries

EXPIRE = "CALL system.expire_snapshots('db.t', older_than => TIMESTAMP '2200-01-01 00:00:00')"


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.jsonl").touch()
    return tmp_path / "log.jsonl"


def add(log, *numbers):
    with log.open("a") as file:
        file.write(lines(*({"n": number} for number in numbers)))


def numbers(serac):
    return [number for (number,) in rows(serac, "SELECT n FROM db.t")]


def snapshot_ids(serac):
    return [id_ for (id_,) in serac.tuples("SELECT snapshot_id FROM db.t.history")]


def test_a_second_run_reads_only_what_is_new(serac, log):
    assert "db.t was not created" in ingest(serac, log)
    log.write_text('{"n": 1}\n\n{"n": 2}')
    ingest(serac, log)
    assert "Ingested 0 records" in ingest(serac, log.name)
    assert len(summaries(serac)) == 1
    log.write_text('{"n": 1}\r\n{"n": 2}\r\n{"n": 3}\r\n')
    assert "Ingested 1 record " in ingest(serac, log)
    assert numbers(serac) == [1, 2, 3]


@pytest.mark.parametrize("changed", [[1], [1, 7], [7, 2, 3], []])
def test_a_file_that_was_replaced_is_not_resumed(serac, log, changed):
    add(log, 1, 2)
    ingest(serac, log)
    log.write_text("")
    add(log, *changed)
    assert "no longer starts with the 2 records" in refusal(serac, log)
    ingest(serac, log, "--name", "second")
    assert numbers(serac) == sorted([1, 2, *changed])


def test_offsets_survive_compaction_and_expiry(serac, log):
    for number in range(3):
        add(log, number)
        ingest(serac, log)
    serac.sql(
        "INSERT INTO db.t VALUES (9);"
        f"CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true')); {EXPIRE};"
        "ALTER TABLE db.t UNSET TBLPROPERTIES ('history.expire.min-snapshots-to-keep');"
        f"{EXPIRE}"
    )
    assert len(summaries(serac)) == 1
    add(log, 3)
    ingest(serac, log)
    assert numbers(serac) == [0, 1, 2, 3, 9]


def test_after_a_rollback_it_resumes_from_that_snapshot(serac, log):
    serac.sql("CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 0::bigint AS n")
    for number in (1, 2, 3):
        add(log, number)
        ingest(serac, log)
    before_ingest, first = snapshot_ids(serac)[:2]
    for snapshot, repeated in [(first, 2), (before_ingest, 3)]:
        serac.sql(f"CALL system.rollback_to_snapshot('db.t', {snapshot})")
        assert f"Ingested {repeated} records" in ingest(serac, log)
        assert numbers(serac) == [0, 1, 2, 3]


def test_a_rollback_or_a_replacement_is_remembered_after_expiry(serac, log):
    serac.sql("CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 0::bigint AS n")
    add(log, 1, 2)
    ingest(serac, log)
    rollback = f"CALL system.rollback_to_snapshot('db.t', {snapshot_ids(serac)[0]})"
    serac.sql(f"{rollback}; INSERT INTO db.t VALUES (9); {EXPIRE}")
    ingest(serac, log)
    assert numbers(serac) == [0, 1, 2, 9]
    replaced = serac.run("sql", f"CREATE OR REPLACE TABLE db.t AS SELECT 7::bigint AS n; {EXPIRE}")
    assert "ingest will read its sources from the start" in replaced.stderr
    ingest(serac, log)
    assert numbers(serac) == [1, 2, 7]


def test_a_pipe_that_never_pauses_is_committed_in_time(serac):
    with ingesting(serac, "-", stdin=subprocess.PIPE, bufsize=0) as job:
        for number in range(20_000):
            job.process.stdin.write(lines({"n": number}).encode())
            if "Committed" in job.log():
                break
            time.sleep(0.005)
        assert job.committed() > 0


def test_pipes_have_watermarks_of_their_own(serac):
    flags = ("--watermark", "at")
    with ingesting(serac, "-", *flags, stdin=subprocess.PIPE, bufsize=0) as slow:
        slow.process.stdin.write(lines({"at": "2026-03-01"}).encode())
        slow.wait_for_records(1)
        piped(serac, [{"at": "2026-03-09"}], *flags, "--name", "fast")
        assert summaries(serac)[-1]["serac.watermark"].startswith("2026-03-01")
        piped(serac, [], *flags)
        assert slow.process.wait(SECONDS) == 1
        assert "fenced off" in slow.log()


def test_a_running_job_follows_a_file_and_a_rollback(serac, log):
    with ingesting(serac, log, "--follow") as job:
        add(log, 1)
        job.wait_for_records(1)
        with log.open("a", buffering=1) as file:
            file.write('{"n": 2}\n{"n":')
            job.wait_for_records(2)
            file.write(" 3}\n")
        job.wait_for_records(3)
        serac.sql(f"CALL system.rollback_to_snapshot('db.t', {snapshot_ids(serac)[0]})")
        job.wait_for_records(5)
        log.rename(log.with_suffix(".old"))
        log.touch()
        assert job.process.wait(SECONDS) == 1
        assert "was replaced" in job.log()
    assert numbers(serac) == [1, 2, 3]


def test_a_followed_file_that_is_rewritten_in_place_stops_the_job(serac, log):
    add(log, 1)
    with ingesting(serac, log, "--follow") as job:
        job.wait_for_records(1)
        with log.open("r+") as file:
            file.write(lines({"n": 2}, {"n": 3}))
        assert job.process.wait(SECONDS) == 1
        assert "rewritten" in job.log()
    assert numbers(serac) == [1]


def test_a_file_that_is_being_written_is_read_up_to_its_last_whole_line(serac, tmp_path):
    for text, expected in [("n\n100\n25", [100]), ("n\n100\n2500\n7", [100, 2500])]:
        (tmp_path / "live.csv").write_text(text)
        ingest(serac, "live.csv", "--follow", "--stop-at-end")
        assert numbers(serac) == expected
    assert "has no end" in ingest(serac, "live.csv")
    assert numbers(serac) == [7, 100, 2500]


def test_a_resumed_file_keeps_its_decimal_mark_and_date_order(serac, tmp_path):
    first = 'n,day\n"1.234,50",13/01/2026\n'
    for text in accumulate([first, "1.500,01/02/2026\n", "2,01/25/2026\n"]):
        (tmp_path / "in.csv").write_text(text)
        ingest(serac, "in.csv", "--dead-letters", "db.dead")
    assert rows(serac) == [(1234.5, "2026-01-13"), (1500, "2026-02-01")]
    assert serac.tuples("SELECT source_offset FROM db.dead") == [(4,)]


def test_a_second_copy_fences_the_first_off(serac, log):
    add(log, 1)
    with ingesting(serac, log, "--follow") as first:
        first.wait_for_records(1)
        with ingesting(serac, log, "--follow") as second:
            add(log, 2)
            assert first.process.wait(SECONDS) == 1
            assert "fenced off" in first.log()
            second.wait_for_records(1)
    assert numbers(serac) == [1, 2]


def test_a_signal_commits_what_a_pipe_gave(serac):
    with ingesting(serac, "-", interval="1h", stdin=subprocess.PIPE) as job:
        # More than a pipe holds, so most of it has been read when the write returns.
        job.process.stdin.write(lines(*({"n": n} for n in range(200_000))).encode())
        job.process.stdin.flush()
        job.stop()
    found = numbers(serac)
    assert len(found) > 150_000
    assert found == list(range(len(found)))


def test_commits_go_by_size_and_gzip_is_resumed(serac, tmp_path):
    packed = tmp_path / "log.jsonl.gz"
    for count in (500, 600):
        packed.write_bytes(gzip.compress(lines(*({"n": n} for n in range(count))).encode()))
        ingest(serac, packed, "--commit-size", "10KB", "--no-upkeep")
    assert numbers(serac) == list(range(600))
    assert len(summaries(serac)) >= 4


def test_gzip_cannot_be_followed_or_piped(serac, tmp_path):
    packed = tmp_path / "log.jsonl.gz"
    packed.write_bytes(gzip.compress(lines({"n": 1}).encode()))
    assert "is compressed" in refusal(serac, packed, "--follow")
    with packed.open("rb") as stream:
        assert "is compressed" in refusal(serac, "-", stdin=stream)


def test_rows_go_to_the_partition_of_their_event_time(serac):
    layout = ("--partition-by", "day(at)", "--watermark", "at")
    piped(serac, [{"at": "2026-03-02T00:00:00Z"}], *layout)
    piped(serac, [{"at": "1969-12-31T23:59:59Z"}, {"at": "2026-03-02T00:30:00+01:00"}], *layout)
    days = rows(serac, "SELECT partition.at_day, record_count FROM db.t.files")
    assert days == [("1969-12-31", 1), ("2026-03-01", 1), ("2026-03-02", 1)]


def test_the_watermark_never_goes_back_and_ends_a_wait(serac, log):
    def add_event(at):
        with log.open("a") as file:
            file.write(lines({"at": at}))
        ingest(serac, log, "--watermark", "at", "--lateness", "10m")

    def wait(*arguments):
        return serac.run("wait", "db.t", "--until", "2026-03-02", *arguments)

    assert "does not exist" in wait("--timeout", "0s").stderr
    with subprocess.Popen(serac.command("wait", "db.t", "--until", "2026-03-02")) as waiting:
        for at in ("2026-03-02T00:09:59Z", "2026-03-01T12:00:00Z", "2999-01-01T00:00:00Z"):
            add_event(at)
        early = wait("--timeout", "100ms")
        assert early.returncode == 124
        assert "only complete up to 2026-03-01T23:59:59+00:00" in early.stderr
        assert waiting.poll() is None
        add_event("2026-03-02T01:10:00+01:00")
        assert waiting.wait(SECONDS) == 0
    serac.sql("DELETE FROM db.t")
    recorded = [summary["serac.watermark"][:19] for summary in summaries(serac)]
    assert recorded == ["2026-03-01T23:59:59"] * 3 + ["2026-03-02T00:00:00"] * 2
    assert "--until takes" in serac.run("wait", "db.t", "--until", "soon").stderr


def test_it_compacts_and_expires_as_it_goes(serac, log):
    add(log, *range(120))
    keep = ["history.expire.min-snapshots-to-keep=5", "history.expire.max-snapshot-age-ms=1"]
    ingest(serac, log, "--commit-size", "1", *(f"--property={one}" for one in keep))
    assert numbers(serac) == list(range(120))
    assert len(serac.sql("FROM db.t.files")) < 10
    assert len(summaries(serac)) < 60


def test_a_failing_compaction_shows_and_slows_the_job(serac, log):
    add(log, 0)
    ingest(serac, log, "--property", "serac.upkeep.backlog-limit=30")
    ((location,),) = serac.tuples("SELECT file_path FROM db.t.files")
    first = Path(location.removeprefix("file://"))
    first.rename(first.with_suffix(".away"))
    add(log, *range(1, 35))
    with ingesting(serac, log, "--follow", "--commit-size", "1", "--metrics", "0") as job:
        job.wait_for("Compaction of db.t failed")
        job.wait_for("small files, over the limit of 30, and compaction is failing")
        job.wait_for_records(34)
        wait_until(lambda: job.metrics()["lag_records"] == 0)
        metrics = job.metrics()
        assert metrics["compaction_failures_total"] >= 1
        assert (metrics["slowed"], metrics["records_total"]) == (1, 34)
        first.with_suffix(".away").rename(first)
        job.wait_for("Compaction has caught up")
        assert job.metrics()["compactions_total"] >= 1
    assert numbers(serac) == list(range(35))


def test_options_that_cannot_take_effect_are_refused(serac, log):
    log.write_text(lines({"n": 1, "s": "a"}))
    for arguments, complaint in [
        (["--partitions", "0"], "for a topic"),
        (["--lateness", "1m"], "needs --watermark"),
        (["--order-by", "n"], "need a key"),
        (["--key", "id"], "'id', which is not among the columns: n"),
        (["--watermark", "n"], "--read-as n=millis"),
        (["--read-as", "n=weeks"], "takes days"),
        (["--dead-letters", "db.t"], "another table"),
        (["--key", "n", "--property", "format-version=1"], "format-version to 2"),
        (["--key", "n", "--order-by", "s"], "cannot order changes"),
        (["--commit-interval", "1ms"], "at least 10ms"),
    ]:
        assert complaint in refusal(serac, log, *arguments)
    assert "No such file" in refusal(serac, "absent.csv")
    assert "takes a size" in refusal(serac, log, "--commit-size", "big", status=2)
    assert serac.sql("SHOW NAMESPACES") == []
    ingest(serac, log)
    assert "disagrees" in refusal(serac, log, "--partition-by", "n")
    assert "the table's is long" in refusal(serac, log, "--type", "n=string")
    serac.sql("CREATE TABLE db.other (source int)")
    assert "cannot take dead letters" in refusal(serac, log, "--dead-letters", "db.other")
