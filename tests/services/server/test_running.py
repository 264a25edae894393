"""The server as a process: its limits, logs, metrics, maintenance and end."""

import re
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit
from uuid import uuid4

import pytest

from tests.services.harness.processes import accepts
from tests.services.harness.serac_server import start_serac_server
from tests.services.server.api import Api, setting

CREATE = b"POST /v1/namespaces HTTP/1.1\r\n"
HEALTH = b"GET /health HTTP/1.1\r\n\r\n"


def connect(server):
    address = urlsplit(server.uri)
    return socket.create_connection((address.hostname, address.port), timeout=30)


def statuses_until_closed(connection):
    return [
        int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", connection.makefile("rb").read())
    ]


@pytest.mark.parametrize(
    ("sent", "statuses"),
    [
        (HEALTH * 2 + b"GET /health HTTP/1.0\r\n\r\n" + HEALTH, [200, 200, 200]),
        (
            CREATE + b"Transfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
            b'5;a=b\r\n{"nam\r\nF\r\nespace": ["a"]}\r\n0\r\nA: b\r\n\r\n',
            [200],
        ),
        (CREATE + b"Content-Length: 16777217\r\n\r\n", [413]),
        (CREATE + b"Content-Length: 99999999999999999999999\r\n\r\n", [413]),
        (CREATE + b"Transfer-Encoding: chunked\r\n\r\n1000001\r\n", [413]),
        (CREATE + b"A: " + b"a" * 40_000, [431]),
        (CREATE + b"A: b\r\n" * 6000, [431]),
        (CREATE + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n" + HEALTH, [400]),
        (CREATE + b"Content-Length: -1\r\n\r\n" + HEALTH, [400]),
        (
            CREATE + b"Content-Length: 3\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n" + HEALTH,
            [400],
        ),
        (CREATE + b"Content-Length : 2\r\n\r\n{}", [400]),
        (CREATE + b"A: b\nContent-Length: 2\r\n\r\n{}", [400]),
        (b"POST /v1/nothing HTTP/1.1\r\nContent-Length: 24000\r\n\r\n" + HEALTH * 1000, [400]),
        (b"GET /\xff HTTP/1.1\r\n\r\n", [400]),
        (b"GET http://localhost/health HTTP/1.0\r\n\r\n", [200]),
        (b"\x16\x03\x01", [400]),
    ],
    ids=lambda value: repr(value)[:70],
)
def test_framing_and_its_limits(server, sent, statuses):
    with connect(server) as connection:
        connection.sendall(sent)
        assert statuses_until_closed(connection) == statuses
    assert Api(server.uri).send("GET", "/health").status == 200


def test_a_client_that_sends_too_much_hears_why(api):
    answer = api.send("POST", "namespaces", b" " * (17 << 20))
    assert answer.status == 413
    assert "16 MiB" in answer.json["error"]["message"]


def test_silent_and_slow_connections_are_closed():
    with (
        start_serac_server(None, {}, ["--idle-timeout=1s"]) as server,
        connect(server) as silent,
        connect(server) as slow,
    ):
        slow.sendall(CREATE + b"Content-Length: 2\r\n\r\n{")
        assert statuses_until_closed(silent) == []
        assert statuses_until_closed(slow) == [408]


def test_idle_connections_give_way_to_new_ones(server):
    with ExitStack() as stack:
        first = stack.enter_context(connect(server))
        idle = [stack.enter_context(connect(server)) for _ in range(520)]
        for connection in idle[:-1]:
            with suppress(OSError):
                connection.sendall(b"POST /v1/oauth/tokens HTTP/1.1\r\nContent-Length: 9\r\n\r\n")
        with connect(server) as new:
            new.sendall(HEALTH)
            assert new.recv(100).startswith(b"HTTP/1.1 200")
        assert statuses_until_closed(first) == []
        idle[-1].sendall(HEALTH)
        assert idle[-1].recv(100).startswith(b"HTTP/1.1 200")


def test_a_signal_lets_a_request_under_way_finish(server, serac):
    body = b'{"namespace": ["last"]}'.ljust(20_000)
    with connect(server) as idle, connect(server) as busy:
        busy.sendall(CREATE + b"Content-Length: %d\r\nExpect: 100-continue\r\n\r\n" % len(body))
        assert busy.recv(100).startswith(b"HTTP/1.1 100")
        server.child.terminate()
        assert statuses_until_closed(idle) == []
        assert not accepts(urlsplit(server.uri).port)
        busy.sendall(body)
        assert statuses_until_closed(busy) == [200]
    assert server.child.wait(10) == 0
    assert serac.tuples("SHOW NAMESPACES") == [("last",)]


def test_a_port_in_use_and_a_catalog_of_another_kind(server, serac, client):
    done = serac.run("serve", f"--port={urlsplit(server.uri).port}")
    assert (done.returncode, "already in use" in done.stderr) == (1, True)
    assert serac.run("serve", "--port=70000").returncode == 2
    assert "SQLite or PostgreSQL" in client(server.properties()).run("serve", "--port=0").stderr


def test_a_commit_is_reported_before_its_table_exists(api):
    path = "namespaces/db/tables/staged/metrics"
    api.ok("POST", path, {"report-type": "commit-report", "metrics": {}})
    assert api.send("POST", path, {"report-type": "scan-report", "metrics": {}}).status == 404


def test_requests_and_reports_are_logged_and_counted(api, server):
    api.create_table("db", "t")
    api.send("GET", "namespaces/db/tables/a%0A%22b?token=hidden")
    metrics = {"result-data-files": {"unit": "count", "value": 3}}
    api.ok(
        "POST", "namespaces/db/tables/t/metrics", {"report-type": "scan-report", "metrics": metrics}
    )

    _, _, missing, report, _ = server.events()
    assert (missing["method"], missing["path"], missing["status"]) == (
        "GET",
        "/v1/namespaces/db/tables/a%0A%22b",
        404,
    )
    assert missing["error"] == 'Table does not exist: db.a\n"b'
    assert (report["event"], report["table"], report["details"]) == ("scan-report", "db.t", metrics)
    lines = api.send("GET", "/metrics").text.splitlines()
    values = dict(line.split(" ") for line in lines if not line.startswith("#"))
    assert values['serac_requests_total{operation="loadTable",status="404"}'] == "1"
    assert values['serac_request_seconds_bucket{operation="createTable",le="+Inf"}'] == "1"
    assert float(values['serac_request_seconds_sum{operation="createTable"}']) > 0
    assert values['serac_events_total{event="scan-report"}'] == "1"


def test_health_follows_the_database(postgres, tmp_path):
    database = postgres.new_database()
    with (
        start_serac_server(tmp_path, {"uri": database.uri}) as server,
        closing(HTTPConnection(urlsplit(server.uri).netloc)) as connection,
    ):

        def health(allowed):
            postgres.query(f"ALTER DATABASE {database.database} ALLOW_CONNECTIONS {allowed}")
            postgres.query(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                f" WHERE datname = '{database.database}'"
            )
            connection.request("GET", "/health")
            reply = connection.getresponse()
            return reply.status, reply.read()

        assert health(False) == (503, b'{"status":"unavailable"}')
        assert health(True) == (200, b'{"status":"ok"}')
        assert database.password not in server.process.log.read_text()


def test_it_outlives_a_change_to_the_databases_layout(postgres, tmp_path):
    database = postgres.new_database()
    with start_serac_server(tmp_path, {"uri": database.uri}) as server:
        api = Api(server.uri)
        api.create_namespace("db")
        created = api.create_table("db", "t")
        # That spoils the prepared statements, as a pooler may.
        database.query("ALTER TABLE iceberg_tables ADD COLUMN note TEXT")
        assert api.metadata("db", "t") == created


def test_a_commit_outlives_the_loss_of_its_prepared_statements(postgres, tmp_path):
    database = postgres.new_database()
    with start_serac_server(tmp_path, {"uri": database.uri, "clients": "1"}) as server:
        api = Api(server.uri)
        api.create_namespace("db")
        api.create_table("db", "t")
        path = "namespaces/db/tables/t"
        api.ok("POST", path, setting(first="1"), idempotency_key=str(uuid4()))
        # They go between the key and the table's row, and the sequence counts the attempts.
        database.query(
            "CREATE SEQUENCE attempts; CREATE FUNCTION forget() RETURNS trigger AS $$ BEGIN"
            " PERFORM nextval('attempts'); EXECUTE 'DEALLOCATE ALL'; RETURN NULL;"
            " END $$ LANGUAGE plpgsql;"
            "CREATE TRIGGER forget AFTER INSERT ON serac_idempotency_keys EXECUTE FUNCTION forget()"
        )
        api.ok("POST", path, setting(second="2"), idempotency_key=str(uuid4()))
        assert api.metadata("db", "t")["properties"]["second"] == "2"
        assert database.query("SELECT last_value FROM attempts") == [(2,)]
        assert database.query("SELECT count(*) FROM serac_idempotency_keys") == [(2,)]


def test_reads_go_on_while_sqlite_is_locked_and_its_mode_is_set_back(api, server, tmp_path):
    def opened():
        return closing(sqlite3.connect(tmp_path / "warehouse/catalog.db", autocommit=True))

    with opened() as database, ThreadPoolExecutor() as pool:
        database.execute("BEGIN EXCLUSIVE")
        waiting = pool.submit(api.create_namespace, "late")
        for _ in range(20):
            assert api.ok("GET", "namespaces")["namespaces"] == [["db"]]
        database.execute("COMMIT")
        waiting.result()
    server.child.terminate()
    assert server.child.wait(10) == 0
    with opened() as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)


def test_old_idempotency_keys_are_forgotten(server, tmp_path):
    with closing(sqlite3.connect(tmp_path / "warehouse/catalog.db", autocommit=True)) as database:
        for key, age in [("old", "-61 minutes"), ("new", "-31 minutes")]:
            database.execute(
                "INSERT INTO serac_idempotency_keys"
                " VALUES (?, '', 0, '', 1000 * unixepoch('now', ?))",
                (key, age),
            )

        def keys():
            return database.execute("SELECT idempotency_key FROM serac_idempotency_keys").fetchall()

        with start_serac_server(tmp_path / "warehouse") as next_server:
            next_server.process.wait_until(lambda: len(keys()) < 2)
        assert keys() == [("new",)]


def test_maintenance_runs_beside_writers(tmp_path, serac, client):
    serac.sql("CREATE NAMESPACE db; CREATE TABLE db.t (id BIGINT)")
    serac.sql(f"CREATE TABLE db.away (id BIGINT) LOCATION '{tmp_path}/away'")
    with start_serac_server(serac.warehouse, {}, ["--maintain", "--every=1s"]) as server:
        writer = client(server.properties())
        writer.sql(";".join(f"INSERT INTO db.t VALUES ({id})" for id in range(40)))
        server.process.wait_until(lambda: len(serac.sql("FROM db.t.files")) < 10)
        assert writer.tuples("FROM db.t ORDER BY id") == [(id,) for id in range(40)]
        server.child.terminate()
        assert server.child.wait(30) == 0
        events = {(one["event"], one["table"]) for one in server.events() if "table" in one}
    assert events == {("mended", "db.t"), ("error", "db.away")}
