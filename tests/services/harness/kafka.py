"""One Kafka broker that is its own controller. Topics are not created on first use."""

import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewPartitions, NewTopic

from tests.services.harness.java import QUICK_START, java
from tests.services.harness.processes import (
    HOST,
    ServiceError,
    accepts,
    free_ports,
    fresh_name,
    installed,
    running,
    scratch,
)

USER = "serac"
SECONDS = 60

type Payload = bytes | str | None


class Record(NamedTuple):
    key: bytes | None
    value: bytes | None
    partition: int
    offset: int


def eventually(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + SECONDS
    while True:
        with suppress(KafkaException):
            if holds():
                return
        if time.monotonic() > deadline:
            raise ServiceError(f"Kafka did not {what} in {SECONDS} s")
        time.sleep(0.02)


@dataclass(frozen=True)
class Kafka:
    """`brokers` takes plain text, and `secure_brokers` a password over TLS."""

    brokers: str
    secure_brokers: str
    password: str
    certificate: Path
    pid: int

    def client_settings(self) -> dict[str, Any]:
        return {"bootstrap.servers": self.brokers, "log_level": 0}

    def secure_settings(self) -> dict[str, str]:
        """What librdkafka needs for `secure_brokers`."""
        return {
            "security.protocol": "SASL_SSL",
            "sasl.mechanism": "PLAIN",
            "sasl.username": USER,
            "sasl.password": self.password,
            "ssl.ca.location": str(self.certificate),
        }

    @cached_property
    def admin(self) -> AdminClient:
        return AdminClient(self.client_settings())

    def new_topic(self, partitions: int = 1, config: Mapping[str, str] | None = None) -> "Topic":
        topic = Topic(self, fresh_name("topic"))
        topic.create(partitions, config)
        return topic


@dataclass(frozen=True)
class Topic:
    """Each method returns once its change shows to other clients."""

    kafka: Kafka
    name: str

    @property
    def url(self) -> str:
        return f"kafka://{self.kafka.brokers}/{self.name}"

    @property
    def secure_url(self) -> str:
        return f"kafka://{self.kafka.secure_brokers}/{self.name}"

    def create(self, partitions: int = 1, config: Mapping[str, str] | None = None) -> None:
        wanted = NewTopic(self.name, partitions, 1, config=dict(config or {}))
        self.kafka.admin.create_topics([wanted])[self.name].result(SECONDS)
        self.forget_producer()
        eventually("create a topic", lambda: len(self.end_offsets()) == partitions)

    def add_partitions(self, number: int) -> None:
        total = self.partitions() + number
        wanted = NewPartitions(self.name, total)
        self.kafka.admin.create_partitions([wanted])[self.name].result(SECONDS)
        self.forget_producer()
        eventually("add partitions", lambda: len(self.end_offsets()) == total)

    def delete(self) -> None:
        self.kafka.admin.delete_topics([self.name])[self.name].result(SECONDS)
        eventually("delete a topic", lambda: self.partitions() == 0)

    def delete_before(self, offset: int, partition: int = 0) -> None:
        place = TopicPartition(self.name, partition, offset)
        for deletion in self.kafka.admin.delete_records([place]).values():
            deletion.result(SECONDS)

    def partitions(self) -> int:
        return len(self.kafka.admin.list_topics(self.name, SECONDS).topics[self.name].partitions)

    def end_offsets(self) -> list[int]:
        """By partition: the offset that its next record will get."""
        places = [TopicPartition(self.name, number) for number in range(self.partitions())]
        if not places:
            return []
        latest: OffsetSpec = OffsetSpec.latest()  # type: ignore[no-untyped-call]
        found = self.kafka.admin.list_offsets(dict.fromkeys(places, latest))
        return [found[place].result(SECONDS).offset for place in places]

    @cached_property
    def producer(self) -> Producer:
        settings = {"enable.idempotence": True, "delivery.report.only.error": True}
        return Producer(self.kafka.client_settings() | settings)

    def forget_producer(self) -> None:
        """It would go on with the partitions that it knew."""
        vars(self).pop("producer", None)

    def produce(self, value: Payload, key: Payload = None, partition: int | None = None) -> None:
        self.produce_all([(key, value, partition)])

    def produce_values(self, values: Iterable[Payload], partition: int | None = None) -> None:
        self.produce_all((None, value, partition) for value in values)

    def produce_all(self, records: Iterable[tuple[Payload, Payload, int | None]]) -> None:
        """Each is a key, a value and a partition, or None for the producer's choice."""
        failures: list[Any] = []

        def report(error: Any, _: Any) -> None:
            failures.append(error)

        for key, value, partition in records:
            place = -1 if partition is None else partition
            while True:
                with suppress(BufferError):
                    self.producer.produce(self.name, value, key, place, on_delivery=report)
                    break
                self.producer.poll(0.05)
        if self.producer.flush(SECONDS) != 0 or failures:
            raise ServiceError(f"Kafka did not take records for {self.name}: {failures[:1]}")

    def read_all(self) -> list[Record]:
        """What the topic holds now, by partition and then offset."""
        settings = {
            "group.id": "unused",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "auto.offset.reset": "earliest",
            "fetch.wait.max.ms": 10,
        }
        unfinished = set(range(self.partitions()))
        records = []
        with closing(Consumer(self.kafka.client_settings() | settings)) as consumer:
            consumer.assign([TopicPartition(self.name, number, 0) for number in unfinished])
            while unfinished:
                message: Any = consumer.poll(SECONDS)
                if message is None:
                    raise ServiceError(f"Kafka did not send {self.name} in {SECONDS} s")
                if not (error := message.error()):
                    place = message.partition(), message.offset()
                    records.append(Record(message.key(), message.value(), *place))
                elif error.name() == "_PARTITION_EOF":
                    unfinished.discard(message.partition())
                else:
                    raise KafkaException(error)
        return sorted(records, key=lambda record: (record.partition, record.offset))


def write_certificate(folder: Path) -> None:
    """Leaves certificate.pem there, and keystore.pem, which has the key too."""
    make = "openssl req -x509 -newkey ec -pkeyopt group:P-256 -nodes -subj /CN=kafka"
    files = "-out certificate.pem -keyout key.pem"
    with running(f"{make} -addext subjectAltName=IP:{HOST} {files}".split(), folder) as process:
        process.wait_for_success()
    parts = [(folder / name).read_text() for name in ("key.pem", "certificate.pem")]
    (folder / "keystore.pem").write_text("".join(parts))


@contextmanager
def start_kafka(
    settings: Mapping[str, str] | None = None, java_options: Iterable[str] = QUICK_START
) -> Iterator[Kafka]:
    """`settings` are the broker's. A benchmark passes other `java_options`, for the full JIT."""
    plain, secure, controller = (f"{HOST}:{port}" for port in free_ports(3))
    password = secrets.token_hex(16)
    login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
    properties = {
        "process.roles": "broker,controller",
        "node.id": "1",
        "controller.quorum.voters": f"1@{controller}",
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://{plain},SASL_SSL://{secure},CONTROLLER://{controller}",
        "advertised.listeners": f"PLAINTEXT://{plain},SASL_SSL://{secure}",
        "listener.security.protocol.map": (
            "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT"
        ),
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{login} user_{USER}="{password}";',
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": "keystore.pem",
        "log.dirs": "data",
        "auto.create.topics.enable": "false",
        "group.initial.rebalance.delay.ms": "0",
        "log.cleaner.dedupe.buffer.size": str(8 << 20),
        "offsets.topic.num.partitions": "1",
        "offsets.topic.replication.factor": "1",
        "transaction.state.log.num.partitions": "1",
        "transaction.state.log.replication.factor": "1",
        "transaction.state.log.min.isr": "1",
        **(settings or {}),
    }
    with scratch("kafka") as folder:
        write_certificate(folder)
        lines = "".join(f"{name}={value}\n" for name, value in properties.items())
        (folder / "server.properties").write_text(lines)
        command = java(str(installed("jars/kafka/*")), folder, ["-Xmx1g", *java_options])
        cluster = secrets.token_urlsafe(16)
        formatting = ["format", f"--cluster-id={cluster}", "--config=server.properties"]
        with running([*command, "kafka.tools.StorageTool", *formatting], folder) as process:
            process.wait_for_success()
        with running([*command, "kafka.Kafka", "server.properties"], folder) as process:
            ports = [int(address.rpartition(":")[2]) for address in (plain, secure)]
            process.wait_until(lambda: all(accepts(port) for port in ports))
            kafka = Kafka(plain, secure, password, folder / "certificate.pem", process.child.pid)
            eventually("start", lambda: bool(kafka.admin.list_topics(timeout=SECONDS).brokers))
            yield kafka
