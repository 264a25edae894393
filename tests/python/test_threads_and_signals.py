import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.python.conftest import ids_of, orders, start_python

ENDLESS = "FROM range(1000000000000) r(id)"


def test_threads_share_a_table(table):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda id: (table.append(orders(id)), table.scan().count()), range(6, 46)))
    assert ids_of(table.refresh().scan()) == list(range(1, 46))


def test_other_threads_run_during_a_call(catalog, table, tmp_path):
    """The statement reads a pipe that a Python thread fills only once the call has begun."""
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_text, args=["id\n6\n7\n"])
    writer.start()
    options = "header = true, columns = {id: long}, auto_detect = false"
    catalog.sql(f"INSERT INTO shop.orders BY NAME FROM read_csv('{pipe}', {options})")
    writer.join()
    assert ids_of(table.refresh().scan("id > 5")) == [6, 7]


@pytest.mark.parametrize(
    "work",
    [
        f"catalog.sql('INSERT INTO shop.orders (id) {ENDLESS}')",
        f"catalog.sql('SELECT sum(hash(id)) {ENDLESS}').to_arrow()",
        f"catalog.sql('{ENDLESS} WHERE id < 100000 or hash(id) = 1').to_polars()",
        f"table.append(catalog.sql('{ENDLESS}'))",
        "table.append(pa.RecordBatchReader.from_batches(batch.schema, itertools.repeat(batch)))",
    ],
)
def test_ctrl_c_stops_a_call_and_commits_nothing(table, tmp_path, work):
    files = set(tmp_path.rglob("*.parquet"))
    script = f"""
import itertools, signal, polars, pyarrow as pa, serac
signal.signal(signal.SIGINT, signal.default_int_handler)
catalog = serac.load_catalog()
table = catalog.load_table("shop.orders")
batch = pa.record_batch({{"id": range(1000)}})
try:
    print("working", flush=True)
    {work}
except KeyboardInterrupt:
    print(catalog.sql("SELECT count(*) FROM shop.orders").to_polars().item())
"""
    with start_python(script, tmp_path) as process:
        try:
            assert process.stdout.readline() == "working\n"
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=120)[0] == "5\n"
        finally:
            process.kill()
    assert process.returncode == 0 and set(tmp_path.rglob("*.parquet")) == files


def test_ctrl_c_leaves_a_catalog_that_never_answers(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        script = f"""
import signal, serac
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    serac.load_catalog(uri="http://127.0.0.1:{silent.getsockname()[1]}").list_namespaces()
except KeyboardInterrupt:
    print("interrupted")
"""
        silent.settimeout(120)
        with start_python(script, tmp_path) as process, silent.accept()[0]:
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=25)[0], process.returncode) == ("interrupted\n", 0)


def test_other_threads_can_read_a_transactions_scan_while_it_writes(table, tmp_path):
    script = """
import pyarrow as pa, serac
from concurrent.futures import ThreadPoolExecutor
table = serac.load_catalog().load_table("shop.orders")
with table.transaction() as transaction, ThreadPoolExecutor() as pool:
    scan = transaction.scan()
    batches = (batch for _ in [0] for batch in pool.submit(scan.to_arrow).result(60).to_batches())
    transaction.append(pa.RecordBatchReader.from_batches(pa.schema(scan), batches))
print(table.scan().count())
"""
    with start_python(script, tmp_path) as process:
        assert process.communicate(timeout=120)[0] == "10\n"


def test_python_can_exit_while_a_daemon_thread_is_in_a_call(table, tmp_path):
    script = """
import threading, time, serac
scan = serac.load_catalog().load_table("shop.orders").scan()
def count():
    while True:
        scan.count()
threading.Thread(target=count, daemon=True).start()
time.sleep(0.2)
"""
    with start_python(script, tmp_path) as process:
        assert process.wait(120) == 0


def test_a_forked_child_leaves_its_parents_objects_alone(table, tmp_path):
    script = """
import os, pickle, sys, serac
table = serac.load_catalog().load_table("shop.orders")
pickled = pickle.dumps(table)
with table.transaction() as transaction:
    transaction.append(table.scan())
    if os.fork() == 0:
        try:
            table.scan()
        except serac.InvalidError as error:
            print(error, pickle.loads(pickled).scan().count(), flush=True)
        del table, transaction
        os._exit(0)
    os.wait()
print(len(table.scan().to_arrow()))
"""
    with start_python(script, tmp_path) as process:
        child, parent = process.communicate(timeout=120)[0].splitlines()
    assert "forked" in child and child.endswith(" 5") and parent == "10"
