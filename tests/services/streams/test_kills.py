"""Ingest is killed at random, beside its own compaction and a Spark that writes and maintains."""

import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyiceberg.catalog.sql import SqlCatalog

from tests.ingesters import ingest, ingesting, rows, summaries
from tests.services.harness.serac_server import start_serac_server

KILLS = 50
PARTITIONS = 3
FAR_FUTURE = "TIMESTAMP '2200-01-01 00:00:00'"


class Model:
    """Sends records, and knows what the table and the dead letters should then hold."""

    def __init__(self, topic, is_keyed):
        self.topic, self.is_keyed = topic, is_keyed
        self.dice = random.Random(50)
        self.rows, self.bad, self.sent = {}, [], 0

    def record(self):
        self.sent += 1
        id_ = self.dice.randrange(500) if self.is_keyed else self.sent
        row = {"id": id_, "part": self.dice.randrange(2), "n": self.sent}
        value = json.dumps(row)
        if self.dice.random() < 0.01:
            self.bad.append(value := value[:-1])
        elif self.is_keyed and self.dice.random() < 0.1:
            self.rows.pop(id_, None)
            value = None
        else:
            self.rows[id_] = tuple(row.values())
        return str(id_), value, id_ % PARTITIONS

    def send_until(self, done):
        while not done.wait(0.03):
            self.topic.produce_all([self.record() for _ in range(20)])


def write_with_spark(spark, catalog, done):
    """Returns the rows that it added. Their keys are negative, and so not the stream's."""
    added = []
    while not done.is_set() or len(added) < 3:
        added.append((-1 - len(added), len(added) % 2, 0))
        spark.query(f"INSERT INTO {catalog}.db.t VALUES {added[-1]}")
        if len(added) % 3 == 0:
            # Under partial progress, losing a race is no error.
            options = "map('rewrite-all', 'true', 'partial-progress.enabled', 'true')"
            spark.query(f"CALL {catalog}.system.rewrite_data_files('db.t', options => {options})")
    return added


@pytest.mark.parametrize("is_keyed, version", [(False, 2), (True, 2), (True, 3)])
def test_the_table_equals_the_model(serac, kafka, spark, is_keyed, version):
    properties = f"'format-version' = '{version}', 'commit.retry.num-retries' = '100', "
    properties += "'commit.retry.min-wait-ms' = '5', 'commit.retry.max-wait-ms' = '100'"
    serac.sql(
        "CREATE NAMESPACE db; CREATE TABLE db.t (id long NOT NULL, part int, n long) "
        f"PARTITIONED BY (part) TBLPROPERTIES ({properties})"
    )
    topic, dice, done = kafka.new_topic(PARTITIONS), random.Random(version), threading.Event()
    model = Model(topic, is_keyed)
    flags = ["--dead-letters", "db.dead", *(["--key", "id"] if is_keyed else [])]
    with start_serac_server(serac.warehouse) as server, ThreadPoolExecutor() as threads:
        catalog = spark.add_catalog(server.properties())
        sending = threads.submit(model.send_until, done)
        writing = threads.submit(write_with_spark, spark, catalog, done)
        try:
            for kill in range(KILLS):
                with ingesting(serac, topic.url, *flags) as job:
                    if kill % 10 == 9:
                        job.wait_for("Compacted")
                    elif dice.random() < 0.5:
                        job.wait_for("Committed")
                    time.sleep(dice.random() * 0.15)
                    assert job.process.poll() is None, job.log()
        finally:
            done.set()
        sending.result()
        added = writing.result()

        # The only snapshot that stays is Spark's, and knows nothing of offsets.
        added.append((-1000, 0, 0))
        spark.query(f"INSERT INTO {catalog}.db.t VALUES {added[-1]}")
        spark.query(f"CALL {catalog}.system.expire_snapshots('db.t', older_than => {FAR_FUTURE})")
        assert ["serac.ingest" in summary for summary in summaries(serac)] == [False]
        topic.produce_all([model.record() for _ in range(20)])
        ingest(serac, topic.url, *flags)
        expected = sorted([*model.rows.values(), *added])
        by_spark = spark.query(f"SELECT * FROM {catalog}.db.t")
    uri = f"sqlite:///{serac.warehouse}/catalog.db"
    pyiceberg = SqlCatalog("default", uri=uri, warehouse=f"file://{serac.warehouse}")
    by_pyiceberg = pyiceberg.load_table("db.t").scan().to_arrow().to_pylist()
    assert rows(serac) == expected
    for found in (by_spark, by_pyiceberg):
        assert sorted(tuple(row.values()) for row in found) == expected
    letters = pyiceberg.load_table("db.dead").scan().to_arrow()["value"].to_pylist()
    assert sorted(letters) == sorted(model.bad)
