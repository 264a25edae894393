"""A topic of orders as JSON, and what a table of them must hold."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from confluent_kafka import Producer

from bench.contenders import THREADS, BenchmarkError
from bench.duck import connect_duckdb
from bench.load import checksum
from bench.orders import COLUMNS, FIRST_ID, ID_STEP
from tests.services.harness.kafka import SECONDS, Kafka

PARTITIONS = 2 * THREADS
ENDLESS = 10**9
TYPES = {
    "id": "bigint",
    "ordered_at": "timestamp",
    "customer_id": "int",
    "quantity": "int",
    "weight": "double",
    "amount": "decimal(12, 2)",
    "country": "string",
    "status": "string",
    "email": "string",
}
# The SQL of each column, from the change's number i and the number k of the order that it sets.
CHANGED = COLUMNS | {"id": f"{FIRST_ID} + k * {ID_STEP}"}


class OrderStream:
    """The first `keys` changes insert an order each, and every later one replaces a random order.

    The topic has those from `first` on, and all of an order's in one partition.
    """

    def __init__(self, kafka: Kafka, keys: int = ENDLESS, first: int = 0) -> None:
        self.kafka = kafka
        self.topic = kafka.new_topic(PARTITIONS)
        self.keys = keys
        self.sent = 0
        self._first = first
        self._messages = self._generate()
        self._producer = Producer(kafka.client_settings() | {"enable.idempotence": True})

    def _changes(self, first: int, end: int) -> str:
        order = f"if(i < {self.keys}, i, (hash(i) % {self.keys})::bigint)"
        return f"(SELECT i, {order} AS k FROM range({first}, {end}) AS t(i))"

    def _generate(self) -> Iterator[tuple[bytes, int]]:
        fields = ", ".join(f"{name}: {sql}" for name, sql in CHANGED.items())
        with connect_duckdb(threads=1) as connection, ThreadPoolExecutor(1) as pool:
            batches = connection.execute(
                f"SELECT encode(to_json({{{fields}}})::varchar), k % {PARTITIONS} "
                f"FROM {self._changes(self._first, ENDLESS)}"
            ).to_arrow_reader(16_384)
            # Making them takes as long as sending them, so the two overlap.
            coming = pool.submit(batches.read_next_batch)
            while True:
                batch, coming = coming.result(), pool.submit(batches.read_next_batch)
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    def _produce(self, messages: Iterable[tuple[bytes, int]]) -> None:
        produce, name = self._producer.produce, self.topic.name
        for value, partition in messages:
            produce(name, value, None, partition)
            self.sent += 1

    def send(self, count: int) -> None:
        """Returns once the broker has them."""
        # In parts that fit the producer's queue.
        for done in range(0, count, 50_000):
            self._produce(islice(self._messages, min(50_000, count - done)))
            self.flush()

    def send_stamped(self, count: int) -> None:
        """Adds the field sent_us, the time at which each is handed over, and does not wait."""
        self._produce(
            (b'%b,"sent_us":%d}' % (value[:-1], time.time_ns() // 1000), partition)
            for value, partition in islice(self._messages, count)
        )
        self._producer.poll(0)

    def flush(self) -> None:
        if self._producer.flush(SECONDS) != 0:
            raise BenchmarkError("Kafka does not take the orders")

    def expected(self) -> list[int]:
        """The count and checksum of the orders, after every change up to the last one sent."""
        columns = ", ".join(f"{sql} AS {name}" for name, sql in CHANGED.items())
        latest = (
            f"SELECT k, max(i) AS i FROM {self._changes(0, self._first + self.sent)} GROUP BY k"
        )
        return checksum(f"(SELECT {columns} FROM ({latest}))")
