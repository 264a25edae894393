"""Requests that fail for a while, and for good."""

import time
from itertools import pairwise, product

import pytest

from tests.services.harness.proxy import Answer, Cut, Delay, Drop
from tests.services.storage.lakes import EXPIRE, REMOVE_ORPHANS, always, first, is_data

CREATE = "CREATE TABLE db.t AS SELECT i AS id FROM range(1000) r(i)"
SUM = "SELECT sum(id)::long FROM db.t"
FAULTS = {
    "503": Answer(503),
    "500-after": Answer(500, forward=True),
    "drop": Drop(),
    "drop-after": Drop(forward=True),
    "cut": Cut(20),
}
SLOW_DOWN = Answer(503, body=b"<Error><Code>SlowDown</Code></Error>")
HASTY = {"s3.retry.num-retries": "1", "s3.retry.max-wait-ms": "1"}


def is_batch(request):
    return "batch" in request.target or "?delete" in request.target


def add_orphans(lake, count):
    lake.serac.sql(CREATE)
    keys = [f"wh/db/t/data/orphan-{number}.parquet" for number in range(count)]
    for key in keys:
        lake.store.put(key, b"x")
    return keys


def each_once(fault):
    seen = set()

    def rule(request):
        name = (request.method, request.target, request.headers.get("range"))
        is_new = name not in seen
        seen.add(name)
        return fault if is_new else None

    return rule


@pytest.mark.parametrize(
    ("kind", "fault"),
    [*product(["s3"], FAULTS), *product(["azure", "gcs", "hdfs"], ["drop-after", "cut"])],
)
def test_every_request_fails_once(lake, store, proxy, fault):
    proxy.rule = each_once(FAULTS[fault])
    lake.serac.sql(CREATE)
    assert lake.serac.tuples(SUM) == [(499500,)]
    lake.serac.sql("DROP TABLE db.t PURGE")
    assert store.sizes() == {}


def test_waits_grow_until_the_retries_are_used_up(lake, proxy):
    lake.serac.sql(CREATE)
    times = []
    proxy.rule = lambda request: times.append(time.monotonic()) or Answer(503)
    message = lake.client({"s3.retry.num-retries": "4"}).error(SUM)
    assert "HTTP 503" in message and ".metadata.json" in message
    waits = [later - earlier for earlier, later in pairwise(times)]
    assert all(wait >= least for wait, least in zip(waits, [0.05, 0.1, 0.2, 0.4], strict=True))


def test_a_prefetch_that_fails_is_not_tried_all_over_again(lake, proxy):
    lake.serac.sql(CREATE)
    proxy.requests.clear()
    proxy.rule = always(Answer(503), is_data)
    assert "HTTP 503" in lake.client({"s3.retry.num-retries": "1"}).error(SUM)
    assert sum(map(is_data, proxy.requests)) == 2


def test_retry_after_is_honoured(lake, proxy):
    lake.serac.sql(CREATE)
    times = []
    refuse = first(1, Answer(429, {"Retry-After": "1"}))
    proxy.rule = lambda request: times.append(time.monotonic()) or refuse(request)
    assert lake.serac.tuples(SUM) == [(499500,)]
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("fault", "changes", "least", "most"),
    [
        (SLOW_DOWN, {}, 1, 10),
        (Answer(503), {"s3.retry.min-wait-ms": "400"}, 0.4, 10),
        (SLOW_DOWN, {"s3.retry.min-wait-ms": "60000", "s3.retry.max-wait-ms": "10"}, 0, 10),
    ],
)
def test_the_length_of_a_wait(lake, proxy, fault, changes, least, most):
    times = []
    refuse = first(1, fault)
    proxy.rule = lambda request: times.append(time.monotonic()) or refuse(request)
    lake.client(changes).sql("CREATE TABLE db.t (id long)")
    assert least <= times[1] - times[0] < most


@pytest.mark.parametrize("kind", ["s3", "azure", "gcs"])
def test_a_throttled_batch_is_not_split(lake, proxy):
    add_orphans(lake, 3)
    proxy.rule = always(SLOW_DOWN, is_batch)
    assert "HTTP 503" in lake.client(HASTY).error(REMOVE_ORPHANS)
    assert not any(request.method == "DELETE" for request in proxy.requests)


def test_throttled_keys_go_in_another_batch(lake, proxy):
    keys = add_orphans(lake, 3)
    errors = "".join(f"<Error><Key>{key}</Key><Code>SlowDown</Code></Error>" for key in keys[1:])
    proxy.rule = first(
        1, Answer(200, body=f"<DeleteResult>{errors}</DeleteResult>".encode()), is_batch
    )
    requests = lake.requests(REMOVE_ORPHANS, lake.client(HASTY))
    assert [one.body.count(b"<Key>") for one in filter(is_batch, requests)] == [3, 2]
    assert not any(request.method == "DELETE" for request in requests)


def test_three_batches_go_at_a_time(lake, proxy):
    add_orphans(lake, 12)
    times = []
    proxy.rule = lambda one: (
        (times.append(time.monotonic()) or Delay(0.3)) if is_batch(one) else None
    )
    lake.client({"s3.delete.batch-size": "2"}).sql(REMOVE_ORPHANS)
    assert len(times) == 6
    assert all(later - earlier >= 0.29 for earlier, later in zip(times, times[3:], strict=False))


def test_a_stalled_request_is_sent_again(lake, proxy):
    lake.serac.sql(CREATE)
    proxy.requests.clear()
    proxy.rule = first(1, Delay(120), is_data)
    started = time.monotonic()
    assert lake.client({"http-client.socket-timeout-ms": "1000"}).tuples(SUM) == [(499500,)]
    assert time.monotonic() - started < 60
    assert sum(map(is_data, proxy.requests)) == 2


def test_a_refusal_is_not_retried(lake, proxy):
    lake.serac.sql(CREATE)
    proxy.requests.clear()
    proxy.rule = always(Answer(403, body=b"<Error><Code>AccessDenied</Code></Error>"))
    assert "HTTP 403: AccessDenied" in lake.serac.error(SUM)
    assert len(proxy.requests) == 1


def test_a_store_that_is_down_is_named(lake, deaf_address):
    lake.serac.sql(CREATE)
    serac = lake.client({"s3.endpoint": f"http://{deaf_address}", "s3.retry.num-retries": "0"})
    assert deaf_address.partition(":")[2] in serac.error(SUM)


def test_other_bytes_than_were_asked_for_are_refused(lake, store, proxy):
    lake.serac.sql(CREATE)
    size = store.sizes()[lake.data_keys()[0]]
    shifted = Answer(206, {"Content-Range": f"bytes 1-{size - 1}/{size}"}, b"x" * (size - 1))
    proxy.rule = always(shifted, is_data)
    assert "other bytes" in lake.serac.error(SUM)


@pytest.mark.parametrize("kind", ["s3", "azure", "gcs"])
def test_files_go_one_by_one_where_batches_are_refused(lake, store, proxy):
    lake.serac.sql(f"{CREATE}; INSERT INTO db.t VALUES (1); INSERT OVERWRITE db.t VALUES (2)")
    proxy.rule = always(Answer(501), is_batch)
    assert any(request.status == 501 for request in lake.requests(EXPIRE))
    assert [key for key in store.sizes() if key.endswith(".parquet")] == lake.data_keys()


def test_a_file_that_cannot_be_deleted_is_named(lake, store, proxy):
    lake.serac.sql(f"{CREATE}; INSERT INTO db.t VALUES (1)")
    key = lake.data_keys()[0]
    body = f"<DeleteResult><Error><Key>{key}</Key></Error></DeleteResult>".encode()
    replies = {"POST": Answer(200, body=body), "DELETE": Answer(403)}
    proxy.rule = lambda request: replies.get(request.method)
    done = lake.serac.run("sql", "DROP TABLE db.t PURGE")
    assert key in done.stderr and "HTTP 403" in done.stderr
