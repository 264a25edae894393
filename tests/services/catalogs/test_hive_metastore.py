"""Locks, lost replies and records of a Hive Metastore."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from hive_metastore.ttypes import (
    GetTableRequest,
    LockComponent,
    LockLevel,
    LockRequest,
    LockState,
    LockType,
    ShowLocksRequest,
    UnlockRequest,
)

from tests.services.catalogs.relay import relay
from tests.services.harness.processes import free_port

PATIENT = "'commit.retry.num-retries' = '100', 'commit.retry.max-wait-ms' = '200'"
LOCK_FREE = "'engine.hive.lock-enabled' = 'false'"


@pytest.fixture(params=["metastore", "metastore4"])
def hive(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def program(client, hive):
    return client(hive.properties())


@pytest.fixture
def t(program, db):
    program.sql(f"CREATE TABLE {db}.t (id int) TBLPROPERTIES ('commit.retry.num-retries' = '1')")
    return f"{db}.t"


def locks_in(hive, db):
    with hive.client() as thrift:
        return thrift.show_locks(ShowLocksRequest(dbname=db)).locks


@contextmanager
def locked(hive, db):
    table = LockComponent(LockType.EXCLUSIVE, LockLevel.TABLE, db, "t", isTransactional=True)
    with hive.client() as thrift:
        lock = thrift.lock(LockRequest([table], user="other", hostname="localhost"))
        assert lock.state == LockState.ACQUIRED
        try:
            yield
        finally:
            thrift.unlock(UnlockRequest(lock.lockid))


def record_of(hive, db):
    with hive.client() as thrift:
        return thrift.get_table_req(GetTableRequest(db, "t")).table


def waiting_writer(hive, program, db):
    command = program.command("sql", f"INSERT INTO {db}.t VALUES (1)")
    writer = subprocess.Popen(command, env=program.variables, stdin=subprocess.DEVNULL)
    while len(locks_in(hive, db)) < 2:
        assert writer.poll() is None
        time.sleep(0.02)
    return writer


def test_a_commit_waits_for_a_lock(hive, program, db, t):
    with locked(hive, db):
        writer = waiting_writer(hive, program, db)
        assert program.tuples(f"FROM {t}") == []
        assert writer.poll() is None
    assert writer.wait() == 0
    assert (program.tuples(f"FROM {t}"), locks_in(hive, db)) == ([(1,)], [])


def test_the_wait_can_be_cancelled(hive, program, db, t):
    with locked(hive, db):
        writer = waiting_writer(hive, program, db)
        writer.terminate()
        assert (writer.wait(30), len(locks_in(hive, db))) == (130, 1)


def test_the_wait_has_a_limit(client, hive, program, db, t):
    hasty = client(hive.properties() | {"iceberg.hive.lock-timeout-ms": "50"})
    with locked(hive, db):
        assert "iceberg.hive.lock-timeout-ms" in hasty.error(f"INSERT INTO {t} VALUES (1)")
        assert len(locks_in(hive, db)) == 1
    assert program.tuples(f"FROM {t}") == []


@pytest.mark.parametrize("place", ["catalog", "table"])
def test_without_locks_the_metastore_picks_the_winner(client, hive, program, db, t, place):
    settings = {"iceberg.engine.hive.lock-enabled": "false"} if place == "catalog" else {}
    if place == "table":
        program.sql(f"ALTER TABLE {t} SET TBLPROPERTIES ({LOCK_FREE})")
    lock_free = client(hive.properties() | settings)
    alters = []

    def let_a_rival_in(data):
        if b"alter_table" in data:
            alters.append(data)
            if len(alters) == 1:
                lock_free.sql(f"INSERT INTO {t} VALUES (1)")

    with locked(hive, db), relay(hive.port, loses_reply=let_a_rival_in) as port:
        lock_free.sql(
            f"INSERT INTO {t} VALUES (2)",
            f"--conf=uri=thrift://127.0.0.1:{port}",
            "--catalog=default",
        )
    assert len(alters) == 2
    assert program.tuples(f"FROM {t} ORDER BY id") == [(1,), (2,)]


def test_turning_locks_off_takes_the_lock_a_last_time(client, hive, db, t):
    hasty = client(hive.properties() | {"iceberg.hive.lock-timeout-ms": "50"})
    with locked(hive, db):
        assert "lock" in hasty.error(f"ALTER TABLE {t} SET TBLPROPERTIES ({LOCK_FREE})")


@pytest.mark.parametrize("method", ["get_table_req", "lock", "alter_table", "unlock"])
def test_a_lost_reply_leaves_one_commit_and_no_lock(client, hive, program, db, t, method):
    calls = []

    def is_first_call(data):
        calls.append(data[8:].startswith(method.encode()))
        return calls[-1] and sum(calls) == 1

    with relay(hive.port, loses_reply=is_first_call) as port:
        client({"uri": f"thrift://127.0.0.1:{port}"}).sql(f"INSERT INTO {t} VALUES (1)")
    assert any(calls)
    assert (program.tuples(f"FROM {t}"), locks_in(hive, db)) == ([(1,)], [])


def test_the_record_describes_the_table(hive, program, db, t):
    program.sql(f"""ALTER TABLE {t} ADD COLUMN tags map<string, list<long>> COMMENT 'Any';
                    ALTER TABLE {t} SET TBLPROPERTIES ('a' = '1', 'b' = '2');
                    INSERT INTO {t} (id) VALUES (1), (2);
                    ALTER TABLE {t} UNSET TBLPROPERTIES ('a')""")
    record = record_of(hive, db)
    columns = [(column.name, column.type, column.comment) for column in record.sd.cols]
    assert columns == [("id", "int", None), ("tags", "map<string,array<bigint>>", "Any")]
    expected = {"table_type": "ICEBERG", "EXTERNAL": "TRUE", "numRows": "2", "b": "2"}
    assert record.parameters.items() >= expected.items() and "a" not in record.parameters
    scan = f"SELECT count(*) FROM iceberg_scan('{record.parameters['metadata_location']}')"
    assert program.tuples(scan) == [(2,)]


def test_addresses_are_tried_in_turn(client, hive, db):
    down = f"thrift://127.0.0.1:{free_port()}"
    assert "cannot reach the metastore at" in client({"uri": down}).error("SHOW NAMESPACES")
    assert (db,) in client({"uri": f"{down},{hive.uri}"}).tuples("SHOW NAMESPACES")


def test_kerberos_is_refused(client, metastore):
    secured = client(metastore.properties() | {"hive.kerberos-authentication": "true"})
    assert "cannot use Kerberos" in secured.error("SHOW NAMESPACES")


@pytest.mark.parametrize("hive", ["metastore"], indirect=True)
@pytest.mark.parametrize("locks", ["true", "false"])
def test_racing_with_spark_loses_nothing(hive, program, spark, db, locks):
    properties = f"{PATIENT}, 'engine.hive.lock-enabled' = '{locks}'"
    program.sql(f"CREATE TABLE {db}.t (id int) TBLPROPERTIES ({properties})")
    t = f"{spark.add_catalog(hive.properties())}.{db}.t"
    with ThreadPoolExecutor(1) as pool:
        theirs = pool.submit(
            lambda: [spark.query(f"INSERT INTO {t} VALUES (-1)") for _ in range(4)]
        )
        ours = 0
        while not theirs.done() and ours < 12:
            program.sql(f"INSERT INTO {db}.t VALUES (1)")
            ours += 1
        theirs.result()
    counts = spark.query(f"SELECT id, count(*) AS n FROM {t} GROUP BY id ORDER BY id")
    assert counts == [{"id": -1, "n": 4}, {"id": 1, "n": ours}]
