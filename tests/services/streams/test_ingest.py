"""`serac ingest` from a real Kafka."""

import io
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fastavro
import pytest
from confluent_kafka import Producer

from tests.followers import SECONDS, wait_until
from tests.ingesters import ingest, ingesting, refusal, rows, summaries, types
from tests.services.harness.processes import HOST


def send(topic, *numbers, partition=0):
    topic.produce_values((json.dumps({"n": number}) for number in numbers), partition)


def numbers(serac):
    return [number for (number,) in rows(serac, "SELECT n FROM db.t")]


def test_it_resumes_and_finds_new_partitions(serac, kafka):
    topic = kafka.new_topic(2)
    send(topic, 1, 2)
    send(topic, 3, partition=1)
    ingest(serac, topic.url)
    assert "Ingested 0 records" in ingest(serac, topic.url)
    with ingesting(serac, topic.url, "--metrics", "0") as job:
        topic.add_partitions(1)
        send(topic, 4, partition=2)
        send(topic, 5)
        job.wait_for_records(2)
        wait_until(lambda: job.metrics()["lag_records"] == 0)
        job.stop()
    assert numbers(serac) == [1, 2, 3, 4, 5]
    (source,) = json.loads(summaries(serac)[-1]["serac.ingest"])["sources"].values()
    assert [one["offset"] for one in source["partitions"].values()] == topic.end_offsets()


def test_lag_counts_what_is_not_committed(serac, kafka):
    topic = kafka.new_topic(2)
    send(topic, 1, 2, 3)
    with ingesting(serac, topic.url, "--metrics", "0", interval="1h") as job:
        send(topic, 4, partition=1)
        wait_until(lambda: job.metrics()["lag_records"] == 4)


def test_starting_at_the_latest_holds_for_the_first_run_only(serac, kafka):
    serac.sql("CREATE NAMESPACE db; CREATE TABLE db.t (n long)")
    topic = kafka.new_topic()
    for number in (1, 2):
        send(topic, number)
        ingest(serac, topic.url, "--start-at", "latest")
    assert numbers(serac) == [2]


def test_offsets_that_kafka_no_longer_has_are_an_error(serac, kafka):
    topic = kafka.new_topic(2)
    send(topic, 1)
    ingest(serac, topic.url)
    send(topic, 2, 3, 4, partition=1)
    topic.delete_before(2, partition=1)
    assert "from offset 0, but Kafka now starts at 2" in refusal(serac, topic.url)
    assert "Records are lost" in ingest(serac, topic.url, "--accept-lost-records")
    assert numbers(serac) == [1, 4]

    topic.delete()
    assert "Unknown topic" in refusal(serac, topic.url)
    topic.create(2)
    send(topic, 5, 6)
    assert "created anew" in refusal(serac, topic.url)
    ingest(serac, topic.url, "--name", "again")
    assert numbers(serac) == [1, 4, 5, 6]


def test_aborted_transactions_and_their_markers_are_passed_over(serac, kafka):
    topic = kafka.new_topic()
    producer = Producer(kafka.client_settings() | {"transactional.id": topic.name})
    producer.init_transactions(SECONDS)
    for number, end in [(1, producer.commit_transaction), (2, producer.abort_transaction)]:
        producer.begin_transaction()
        producer.produce(topic.name, json.dumps({"n": number}))
        producer.flush(SECONDS)
        end(SECONDS)
    wait_until(lambda: topic.end_offsets() == [4])
    ingest(serac, topic.url)
    topic.delete_before(4)
    send(topic, 3)
    ingest(serac, topic.url)
    assert numbers(serac) == [1, 3]


def test_jobs_split_a_topic_until_one_takes_it_all(serac, kafka):
    topic = kafka.new_topic(3)
    serac.sql("CREATE NAMESPACE db; CREATE TABLE db.t (n long)")
    assert "0 to 2, and not 3" in refusal(serac, topic.url, "--partitions", "2-3")
    with (
        ingesting(serac, topic.url, "--partitions", "0-1", "--key", "n") as left,
        ingesting(serac, topic.url, "--partitions", "2", "--key", "n") as right,
    ):
        for number in range(30):
            topic.produce_all((None, json.dumps({"n": number}), place) for place in range(3))
        left.wait_for_records(60)
        right.wait_for_records(30)
        send(topic, 30)
        left.wait_for_records(61)
        with ingesting(serac, topic.url, "--key", "n") as whole:
            for job in (left, right):
                assert job.process.wait(SECONDS) == 1
                assert "fenced off" in job.log()
            send(topic, 31, partition=2)
            whole.wait_for_records(1)
            assert whole.committed() == 1
    assert numbers(serac) == list(range(32))


def test_the_watermark_is_the_least_of_the_partitions_that_are_not_idle(serac, kafka):
    def event(hour, partition):
        topic.produce(json.dumps({"at": f"2026-03-01T{hour:02}:00:00Z"}), partition=partition)

    def run(partitions):
        ingest(serac, topic.url, "--watermark", "at", "--partitions", partitions)
        return summaries(serac)[-1].get("serac.watermark", "")[11:13]

    topic = kafka.new_topic(3)
    event(5, 0)
    event(3, 1)
    assert run("0,1") == ""
    event(4, 2)
    assert run("2") == "03"
    event(9, 0)
    assert run("0,1") == "04"
    event(10, 0)
    event(11, 1)
    with ingesting(serac, topic.url, "--watermark", "at", "--idle-timeout", "1s"):
        waited = serac.run("wait", "db.t", "--until", "2026-03-01T11:00", "--timeout", "60s")
        assert waited.returncode == 0, waited.stderr
    assert summaries(serac)[-1]["serac.watermark"].startswith("2026-03-01T11:00:00")


def test_a_password_over_tls(serac, kafka, tmp_path):
    topic = kafka.new_topic()
    send(topic, 1)
    settings = "".join(f"{key} = {value}\n" for key, value in kafka.secure_settings().items())
    (tmp_path / "kafka.conf").write_text(settings)
    secure = (topic.secure_url, "--kafka-config", "kafka.conf")
    message = refusal(serac, *secure, "--kafka", "sasl.password=wrong-password")
    assert "SASL authentication error" in message
    assert "wrong-password" not in message
    assert "must be error" in refusal(serac, *secure, "--kafka", "auto.offset.reset=latest")
    ingest(serac, *secure)
    assert numbers(serac) == [1]


def test_tombstones_csv_and_dead_letters(serac, kafka):
    topic = kafka.new_topic()
    messages = [("1", "1,a"), ("2", '2,"b,c"'), ("3", "3,d"), ("1", None), ('{"n": 3}', None)]
    topic.produce_all((*message, 0) for message in [*messages, (b"\xff", "4"), (None, None)])
    flags = ("--input-format", "csv", "--key", "n", "--dead-letters", "db.dead")
    assert "--columns" in refusal(serac, topic.url, *flags)
    ingest(serac, topic.url, *flags, "--columns", "n,s")
    assert rows(serac) == [(2, "b,c")]
    letters = rows(serac, "SELECT source_offset, source, hex(key_bytes), value FROM db.dead")
    assert letters == [
        (5, f"kafka:{topic.name}", "FF", "4"),
        (6, f"kafka:{topic.name}", None, None),
    ]


def record_of(name, **fields):
    listed = [{"name": field, "type": type_} for field, type_ in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


def avro(schema, value):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, value)
    return out.getvalue()


def framed(schemas, id_, value):
    return b"\0" + id_.to_bytes(4) + avro(schemas[id_], value)


@contextmanager
def registry(schemas):
    """Answers as Confluent's does, to the user `a` with the password `b`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            schema = schemas.get(int(self.path.removeprefix("/schemas/ids/")))
            status, body = 200, {"schema": json.dumps(schema)}
            if self.headers["authorization"] != "Basic YTpi":
                status, body = 401, {"error_code": 401}
            elif schema is None:
                status, body = 404, {"error_code": 40403}
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://a:b@{HOST}:{server.server_port}"
        finally:
            server.shutdown()


def test_avro_by_a_schema_file(serac, kafka, tmp_path):
    topic, schema = kafka.new_topic(), record_of("r", n="int", s="string")
    (tmp_path / "r.avsc").write_text(json.dumps(schema))
    good = avro(schema, {"n": 1, "s": "é"})
    topic.produce_values([good, good[:-1], good + b"\0"])
    assert "--schema FILE" in refusal(serac, topic.url, "--input-format", "avro")
    ingest(serac, topic.url, "--schema", "r.avsc", "--dead-letters", "db.dead")
    assert rows(serac) == [(1, "é")]
    assert rows(serac, "SELECT source_offset FROM db.dead") == [(1,), (2,)]


def test_avro_by_a_registry_whose_schemas_evolve(serac, kafka):
    schemas = {1: record_of("r", n="int"), 2: record_of("r", n="long", s=["null", "string"])}
    topic = kafka.new_topic()
    topic.produce(framed(schemas, 1, {"n": 1}))
    with registry(schemas) as url:
        flags = (topic.url, "--dead-letters", "db.dead", "--registry")
        assert "HTTP 401" in refusal(serac, *flags, url.replace("a:b@", ""))
        ingest(serac, *flags, url)
        assert types(serac) == {"n": "int"}
        topic.produce_values([framed(schemas, 2, {"n": 2, "s": None}), b"\0\0\0\0\x09\x02"])
        ingest(serac, *flags, url)
    assert types(serac) == {"n": "long", "s": "string"}
    assert rows(serac) == [(1, None), (2, None)]
    assert rows(serac, "SELECT reason FROM db.dead") == [("the registry has no schema 9",)]


@pytest.mark.parametrize("last", [2, 3])
def test_debeziums_avro_takes_its_key_from_the_messages(serac, kafka, last):
    micros = {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"}
    row = record_of("Value", id="int", at=micros)
    envelope = record_of("Envelope", before=["null", row], after=["null", "Value"], op="string")
    schemas = {1: record_of("Key", id="int"), 2: envelope}
    topic = kafka.new_topic()
    for id_, at in [(1, 0), (2, 0), (1, -1), (last, None)]:
        event = {"before": None, "after": {"id": id_, "at": at}, "op": "u"}
        value = None if at is None else framed(schemas, 2, event)
        topic.produce(value, key=framed(schemas, 1, {"id": id_}))
    with registry(schemas) as url:
        ingest(serac, topic.url, "--input-format", "debezium", "--registry", url)
    assert rows(serac, 'SELECT id, epoch_us("at") FROM db.t') == [(1, -1), (2, 0)][: last - 1]
