"""Writers whose requests fail, and whose server dies: nothing is lost or committed twice."""

import json
import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random
from threading import Event
from uuid import uuid4

import psycopg2
import pytest
from pyiceberg.catalog import load_catalog

from tests.services.harness.processes import free_port
from tests.services.harness.proxy import Answer, Cut, Delay, Drop, Proxy
from tests.services.harness.serac_server import start_serac_server
from tests.services.server.api import Api, appending

TABLE = "namespaces/db/tables/t"
FAULTS = [
    Drop(),
    Drop(forward=True),
    Answer(503),
    Answer(503, forward=True),
    Answer(500, forward=True),
    Answer(504, forward=True),
    Cut(40),
    Delay(0.05),
]


def insert(writer, id):
    """Whether the program says that the row went in. None if it says that it cannot tell."""
    done = writer.run("sql", f"INSERT INTO db.t VALUES ({id})")
    assert done.returncode in (0, 1), done.stderr
    return None if re.search("may (or may not )?have", done.stderr) else done.returncode == 0


def check_outcomes(outcomes, properties, reader):
    table = load_catalog("rest", **properties).load_table("db.t")
    counts = Counter(table.scan().to_arrow()["id"].to_pylist())
    assert set(counts.values()) == {1}
    assert {id: id in counts for id, said in outcomes.items() if said is not None} == {
        id: said for id, said in outcomes.items() if said is not None
    }
    assert len(table.snapshots()) == len(counts)
    assert reader.run("verify", "db.t").returncode == 0


def faulty(seed, share):
    random = Random(seed)
    return lambda request: random.choice(FAULTS) if random.random() < share else None


@pytest.mark.parametrize("knows_keys", [True, False], ids=["with keys", "without keys"])
def test_a_faulty_network_in_front_of_the_server_and_the_store(minio, client, knows_keys):
    with (
        Proxy(minio.endpoint) as store,
        start_serac_server(
            f"s3://{minio.new_bucket()}", minio.properties() | {"s3.endpoint": store.endpoint}
        ) as server,
        Proxy(server.uri) as front,
        ThreadPoolExecutor(4) as pool,
    ):
        api = Api(server.uri)
        api.create_namespace("db")
        api.create_table(
            "db",
            "t",
            properties={"commit.retry.num-retries": "20", "commit.retry.max-wait-ms": "200"},
        )
        config = api.ok("GET", "config")
        if not knows_keys:
            del config["idempotency-key-lifetime"]
        fail_commits, fail_others = faulty(1, 0.5), faulty(2, 0.1)

        def rule(request):
            if request.target.startswith("/v1/config"):
                return Answer(200, body=json.dumps(config).encode())
            return (fail_commits if request.method == "POST" else fail_others)(request)

        front.rule, store.rule = rule, faulty(3, 0.05)
        writer = client({"uri": front.endpoint} | minio.credentials.properties())
        outcomes = dict(enumerate(pool.map(lambda id: insert(writer, id), range(40))))
        front.rule = store.rule = None

        direct = server.properties() | minio.credentials.properties()
        check_outcomes(outcomes, direct, client(direct))
    commits = [one for one in front.requests if one.method == "POST"]
    assert any(one.upstream_status == 200 and one.status != 200 for one in commits)
    assert any(one.upstream_status is None for one in commits)
    assert list(outcomes.values()).count(True) >= (38 if knows_keys else 25)


def test_spark_repeats_a_commit_whose_reply_was_lost(api, server, spark):
    api.create_table("db", "t")
    lost = iter([Answer(503, {"Retry-After": "1"}, forward=True)])

    def rule(request):
        return (
            next(lost, None)
            if (request.method, request.target) == ("POST", f"/v1/{TABLE}")
            else None
        )

    with Proxy(server.uri, rule) as front:
        catalog = spark.add_catalog({"type": "rest", "uri": front.endpoint})
        spark.query(f"INSERT INTO {catalog}.db.t VALUES (1)")
        assert spark.query(f"SELECT * FROM {catalog}.db.t") == [{"id": 1}]
    assert [
        one.status for one in front.requests if one.method == "POST" and one.target.endswith("/t")
    ] == [503, 200]


def test_the_server_is_killed_again_and_again(database, client, tmp_path):
    port, random, is_over = free_port(), Random(4), Event()
    writer = client({"uri": f"http://127.0.0.1:{port}"})

    def start():
        return start_serac_server(tmp_path / "warehouse", database, port=port)

    def write(first):
        ids = iter(range(first, first + 1000))
        return {
            id: insert(writer, id)
            for id in iter(lambda: None if is_over.is_set() else next(ids), None)
        }

    with start() as server:
        Api(server.uri).create_namespace("db")
        Api(server.uri).create_table("db", "t")
    folder = tmp_path / "warehouse/db/t/metadata"
    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(write, first) for first in (0, 1000, 2000)]
        try:
            for _ in range(12):
                with start() as server:
                    # A new metadata file shows that a commit is half made.
                    before = len(list(folder.glob("*.json")))
                    deadline = time.monotonic() + 60
                    while len(list(folder.glob("*.json"))) == before:
                        assert time.monotonic() < deadline
                    time.sleep(random.choice([0, 0, 0.001, 0.004]))
                    server.child.kill()
        finally:
            is_over.set()
        with start() as server:
            outcomes = {id: said for one in writers for id, said in one.result().items()}
            check_outcomes(outcomes, server.properties(), writer)
    assert True in outcomes.values()


def test_the_server_is_killed_between_its_file_and_its_pointer(postgres, tmp_path):
    database = postgres.new_database()
    key = {"idempotency_key": str(uuid4())}

    def start():
        return start_serac_server(tmp_path, {"uri": database.uri})

    with (
        start() as server,
        closing(psycopg2.connect(database.uri)) as holder,
        ThreadPoolExecutor() as pool,
    ):
        api = Api(server.uri)
        api.create_namespace("db")
        before = api.create_table("db", "t")
        commit = appending(before)
        holder.cursor().execute("SELECT * FROM iceberg_tables FOR UPDATE")
        sent = pool.submit(api.send, "POST", TABLE, commit, **key)
        server.process.wait_until(
            lambda: bool(database.query("SELECT 1 FROM pg_locks WHERE NOT granted"))
        )
        server.child.kill()
        assert isinstance(sent.exception(), ConnectionError)
    assert len(list(tmp_path.glob("db/t/metadata/*.json"))) == 2
    with start() as server:
        api = Api(server.uri)
        assert api.metadata("db", "t") == before
        for _ in range(2):
            assert len(api.ok("POST", TABLE, commit, **key)["metadata"]["snapshots"]) == 1
