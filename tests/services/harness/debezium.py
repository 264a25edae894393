"""Debezium's PostgreSQL connector, writing its events to Kafka as JSON."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from tests.services.harness.java import compiled
from tests.services.harness.kafka import Kafka, Topic
from tests.services.harness.postgres import Postgres
from tests.services.harness.processes import Process, fresh_name, installed, running, scratch

MARKS = "debezium_marks"


def topic_of(kafka: Kafka, prefix: str, table: str, schemas: bool) -> Topic:
    return Topic(kafka, f"{prefix}.public.{table}{'' if schemas else '.bare'}")


@dataclass(frozen=True)
class Debezium:
    postgres: Postgres
    kafka: Kafka
    prefix: str
    process: Process

    def topic(self, table: str, schemas: bool = True) -> Topic:
        """It has one partition. Both of a table's topics have the same events."""
        return topic_of(self.kafka, self.prefix, table, schemas)

    def catch_up(self) -> None:
        """Returns once Kafka has all that the database has committed."""
        marks = self.topic(MARKS)
        before = marks.end_offsets()
        self.postgres.query(f"INSERT INTO {MARKS} DEFAULT VALUES")
        self.process.wait_until(lambda: marks.end_offsets() != before)


@contextmanager
def start_debezium(postgres: Postgres, kafka: Kafka, tables: Sequence[str]) -> Iterator[Debezium]:
    """Yields once Kafka has the snapshot of `tables`. The server needs wal_level=logical."""
    prefix = fresh_name("debezium")
    postgres.query(f"CREATE TABLE {MARKS} (id serial PRIMARY KEY)")
    captured = [*tables, MARKS]
    for table in captured:
        for schemas in (True, False):
            topic_of(kafka, prefix, table, schemas).create()
    engine = {
        "name": prefix,
        "topic.prefix": prefix,
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "plugin.name": "pgoutput",
        "slot.name": prefix,
        "database.hostname": postgres.host,
        "database.port": str(postgres.port),
        "database.user": postgres.user,
        "database.password": postgres.password,
        "database.dbname": postgres.database,
        "table.include.list": ",".join(f"public.{table}" for table in captured),
        "offset.storage.file.filename": "offsets",
        "poll.interval.ms": "10",
    }
    streams = "SELECT 1 FROM pg_stat_replication WHERE state = 'streaming'"
    with scratch("debezium") as folder:
        settings = {"brokers": kafka.brokers, "engine": engine}
        (folder / "settings.json").write_text(json.dumps(settings))
        command = compiled("DebeziumToKafka", str(installed("jars/debezium/*")), folder)
        with running([*command, "settings.json"], folder) as process:
            # An earlier mark could be part of the snapshot, and come before other tables' rows.
            process.wait_until(lambda: bool(postgres.query(streams)))
            debezium = Debezium(postgres, kafka, prefix, process)
            debezium.catch_up()
            yield debezium
