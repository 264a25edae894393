"""`serac ingest` from a real Kafka broker, beside Flink's Iceberg sink."""

from contextlib import ExitStack
from functools import cache

from bench.contenders import Contender
from bench.ingest import scan, steady, throughput
from bench.ingest.stream import OrderStream
from bench.options import Options
from tests.services.harness.kafka import Kafka, start_kafka

APPENDS = 5_000_000
KEYS = 10_000_000
UPDATES = 2_000_000


def run(options: Options) -> None:
    def wants(part: str, *able: Contender) -> bool:
        return options.wants(f"Ingest {part}") and bool(options.among(Contender.SERAC, *able))

    with ExitStack() as stack:

        @cache
        def kafka() -> Kafka:
            return stack.enter_context(start_kafka(java_options=["-XX:+UseParallelGC"]))

        @cache
        def shared() -> OrderStream:
            return OrderStream(kafka(), options.scaled(KEYS))

        def orders(records: int) -> OrderStream:
            """Sending takes long, so each part adds to the topic of the one before."""
            shared().send(options.scaled(records) - shared().sent)
            return shared()

        if wants("appends", Contender.FLINK):
            throughput.run_appends(options, orders(APPENDS))
        if wants("scan"):
            scan.run(options, orders(KEYS))
        if wants("upserts", Contender.FLINK):
            throughput.run_upserts(options, orders(KEYS + UPDATES))
        if wants("latency"):
            steady.run_latency(options, kafka())
        if wants("flatness"):
            steady.run_flatness(options, kafka())
