"""`serac follow` to a real Kafka, and on what other engines write."""

import json
import os
import random
import signal
import time
from contextlib import contextmanager

import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog

from tests.followers import SECONDS, followed, following, refusal, replayed, wait_until
from tests.services.harness.processes import HOST, free_port
from tests.services.harness.serac_server import start_serac_server

CHECKPOINT = ("--checkpoint", "position")


@pytest.fixture
def serac(serac):
    serac.sql(
        "CREATE NAMESPACE db; CREATE TABLE db.t (id long NOT NULL, s string);"
        "ALTER TABLE db.t SET IDENTIFIER FIELDS id"
    )
    return serac


def rows_in(topic):
    return [json.loads(record.value) for record in topic.read_all()]


def rows_by_id(serac):
    return {row["id"]: row for row in serac.sql("FROM db.t")}


@contextmanager
def paused(kafka):
    os.kill(kafka.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(kafka.pid, signal.SIGCONT)


def test_a_keys_changes_keep_their_order_in_one_partition(serac, kafka):
    topic = kafka.new_topic(3)
    command = ("--to", topic.url, "--changes", *CHECKPOINT)
    followed(serac, *command)
    serac.sql("INSERT INTO db.t SELECT range, 'a' FROM range(100); UPDATE db.t SET s = 'b'")
    assert followed(serac, *command) == []
    serac.sql("ALTER TABLE db.t RENAME COLUMN id TO number; DELETE FROM db.t")
    followed(serac, *command)

    histories = {}
    for record in topic.read_all():
        row = json.loads(record.value)
        change = record.partition, row["_change_type"], row["s"]
        histories.setdefault(record.key, []).append(change)
    assert set(histories) == {f"[{number}]".encode() for number in range(100)}
    assert {history[0][0] for history in histories.values()} == {0, 1, 2}
    changes = [("INSERT", "a"), ("DELETE", "a"), ("INSERT", "b"), ("DELETE", "b")]
    for history in histories.values():
        assert history == [(history[0][0], *change) for change in changes]


def test_rows_without_a_key_stay_in_order_unless_one_is_given(serac, kafka):
    serac.sql(
        "CREATE OR REPLACE TABLE db.t AS SELECT range AS id, {city: 'Oslo'} AS home FROM range(50)"
    )
    plain, keyed = kafka.new_topic(3), kafka.new_topic(3)
    followed(serac, "--to", plain.url, "--with-existing")
    assert {(record.key, record.partition) for record in plain.read_all()} == {(None, 0)}
    assert rows_in(plain) == serac.sql("FROM db.t")
    followed(serac, "--to", keyed.url, "--with-existing", "--key", "home.city,id")
    assert {record.key for record in keyed.read_all()} == {b'["Oslo",%d]' % n for n in range(50)}


def test_kill_9_loses_no_change(serac, kafka):
    topic = kafka.new_topic(2)
    small_queue = ("--kafka", "queue.buffering.max.messages=100")
    command = ("--to", topic.url, "--changes", *CHECKPOINT, *small_queue)
    followed(serac, *command)
    chance = random.Random(1)
    for round_ in range(8):
        serac.sql(
            f"INSERT INTO db.t SELECT range, 'new' FROM range({round_}000, {round_ + 1}000);"
            f"UPDATE db.t SET s = 'in {round_}' WHERE id % 7 = {round_};"
            f"DELETE FROM db.t WHERE id % 11 = {round_}"
        )
        with following(serac, *command):
            time.sleep(chance.random() / 8)
    followed(serac, *command)
    assert replayed(rows_in(topic)) == rows_by_id(serac)


def test_the_checkpoint_waits_for_the_broker(serac, kafka, tmp_path):
    topic = kafka.new_topic()
    command = ("--to", topic.url, *CHECKPOINT)
    timeouts = ("--kafka", "message.timeout.ms=3000", "--kafka", "socket.timeout.ms=1000")
    with following(serac, *command, *timeouts) as process, paused(kafka):
        before = (tmp_path / "position").read_text()
        serac.sql("INSERT INTO db.t VALUES (1, 'a')")
        assert process.wait(SECONDS) == 1
        assert f"cannot write to the topic {topic.name}" in process.stderr.read()
    assert (tmp_path / "position").read_text() == before
    with following(serac, *command) as process:
        wait_until(lambda: (tmp_path / "position").read_text() != before)
        process.terminate()
        assert process.wait(SECONDS) == 0
    assert rows_in(topic)[-1] == {"id": 1, "s": "a"}


@pytest.mark.parametrize("size", [5_000, 1_500_000], ids=["for the broker", "for the client"])
def test_a_row_that_is_too_large_is_not_skipped(serac, kafka, size):
    topic = kafka.new_topic(config={"max.message.bytes": "2000"})
    serac.sql(f"INSERT INTO db.t VALUES (1, repeat('x', {size}))")
    for _ in range(2):
        complaint = refusal(serac, "--to", topic.url, "--with-existing", *CHECKPOINT)
        assert "max.message.bytes" in complaint


def test_a_password_over_tls(serac, kafka, tmp_path):
    topic = kafka.new_topic()
    serac.sql("INSERT INTO db.t VALUES (1, 'a')")
    settings = "".join(f"{key}={value}\n" for key, value in kafka.secure_settings().items())
    (tmp_path / "kafka.properties").write_text(settings)
    command = ("--to", topic.secure_url, "--kafka-config", "kafka.properties", "--with-existing")

    complaint = refusal(serac, *command, "--kafka", "sasl.password=not-the-password")
    assert "SASL authentication error" in complaint.splitlines()[-1]
    assert "not-the-password" not in complaint
    followed(serac, *command)
    assert rows_in(topic) == [{"id": 1, "s": "a"}]


def test_a_wrong_destination_leaves_no_checkpoint(serac, kafka, tmp_path):
    topic = kafka.new_topic()
    nobody = f"kafka://{HOST}:{free_port()}/{topic.name}"
    for arguments, complaint in [
        ([topic.url + "-missing"], "Unknown topic"),
        ([nobody, "--kafka", "message.timeout.ms=200"], "transport failure"),
        ([topic.url, "--kafka", "enable.idempotence=false"], "must be true"),
        ([topic.url, "--kafka", "acks=1"], "acks"),
        ([topic.url, "--key", "colour"], "colour"),
    ]:
        assert complaint in refusal(serac, *CHECKPOINT, "--to", *arguments).splitlines()[-1]
    assert not (tmp_path / "position").exists()
    followed(serac, *CHECKPOINT, "--to", topic.url)
    assert "other options" in refusal(serac, *CHECKPOINT, "--to", kafka.new_topic().url)


@pytest.fixture
def spark_table(serac, spark):
    """Spark's name for db.t."""
    with start_serac_server(serac.warehouse) as server:
        yield f"{spark.add_catalog(server.properties())}.db.t"


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_sparks_changes_reach_a_topic(serac, kafka, spark, spark_table, mode):
    modes = ", ".join(f"'write.{verb}.mode' = '{mode}'" for verb in ("delete", "update"))
    serac.sql(f"ALTER TABLE db.t SET TBLPROPERTIES ({modes})")
    compact = f"{spark_table.removesuffix('.db.t')}.system.rewrite_data_files"
    topic = kafka.new_topic(2)
    changes = 10 + 2 * 3 + 1
    with following(serac, "--to", topic.url, "--changes"):
        spark.query(f"INSERT INTO {spark_table} SELECT id, 'a' FROM range(10)")
        spark.query(f"UPDATE {spark_table} SET s = 'b' WHERE id < 3")
        spark.query(f"CALL {compact}(table => 'db.t', options => map('rewrite-all', 'true'))")
        spark.query(f"DELETE FROM {spark_table} WHERE id = 5")
        wait_until(lambda: sum(topic.end_offsets()) >= changes)
    assert len(rows_in(topic)) == changes
    expected = {row["id"]: row for row in spark.query(f"SELECT * FROM {spark_table}")}
    assert replayed(rows_in(topic)) == expected


def test_pyicebergs_writes_and_its_expiry(serac):
    uri = f"sqlite:///{serac.warehouse}/catalog.db"
    table = SqlCatalog("default", uri=uri, warehouse=f"file://{serac.warehouse}").load_table("db.t")

    def rows(*pairs):
        listed = [{"id": number, "s": text} for number, text in pairs]
        return pa.Table.from_pylist(listed, table.schema().as_arrow())

    idle = ("--checkpoint", "idle")
    followed(serac, *CHECKPOINT)
    followed(serac, *idle)
    table.append(rows((1, "a"), (2, "a")))
    table.upsert(rows((2, "b"), (3, "a")))
    sent = [tuple(row.values()) for row in followed(serac, *CHECKPOINT)]
    assert sent == [(1, "a"), (2, "a"), (2, "b"), (3, "a")]

    # The snapshot that stays now has no parent, as if it were the table's first.
    table.maintenance.expire_snapshots().by_ids(
        [snapshot.snapshot_id for snapshot in table.snapshots()[:-1]]
    ).commit()
    assert followed(serac, *idle) == serac.sql("FROM db.t")
