"""Large files go in parts, and a write that fails leaves nothing behind."""

import signal
import subprocess
from threading import Event

import pytest

from tests.services.harness.proxy import Answer, Delay, Drop
from tests.services.storage.lakes import UNCOMPRESSED, always, first, is_data, wide_rows
from tests.services.storage.stores import OBJECT_STORES

SMALL_PARTS = dict.fromkeys(
    [
        "s3.multipart.part-size-bytes",
        "adls.write.block-size-bytes",
        "gcs.channel.write.chunk-size-bytes",
    ],
    str(5 << 20),
)
INSERT = f"INSERT INTO db.t {wide_rows(12)}"
CHECKSUM = "SELECT count(*), bit_xor(hash(id, s)) FROM "


def is_part(request):
    return request.method == "PUT" and any(
        word in request.target for word in ("partNumber=", "blockid=", "upload_id=")
    )


def is_later_part(request):
    return is_part(request) and int(request.headers["content-length"]) < 5 << 20


def is_completion(request):
    return request.method == "POST" and "uploadId=" in request.target


@pytest.fixture
def writer(lake):
    lake.serac.sql(f"CREATE TABLE db.t (id long, s string) TBLPROPERTIES ({UNCOMPRESSED})")
    return lake.client(SMALL_PARTS)


def has_the_rows(serac):
    return serac.tuples(CHECKSUM + "db.t") == serac.tuples(f"{CHECKSUM} ({wide_rows(12)})")


@pytest.mark.parametrize("kind", OBJECT_STORES)
def test_a_part_that_fails_is_sent_again(lake, proxy, writer, peer):
    proxy.rule = first(1, Answer(503), is_part)
    requests = lake.requests(INSERT, writer)
    assert sum(map(is_part, requests)) == 4
    assert has_the_rows(writer)
    assert len(peer.rows()) == 12 * 1024


@pytest.mark.parametrize("kind", OBJECT_STORES)
def test_an_upload_that_fails_is_aborted(lake, store, proxy, writer):
    before = store.sizes()
    proxy.rule = always(Answer(403), is_later_part)
    message = writer.error(INSERT)
    assert "cannot write" in message and "403" in message
    assert store.sizes() == before
    if store.kind == "gcs":
        # The emulator does not list uploads.
        assert any(r.method == "DELETE" and "upload_id=" in r.target for r in proxy.requests)
    else:
        assert store.unfinished_uploads() == []


def test_an_interrupt_aborts_the_upload(store, proxy, writer):
    before = store.sizes()
    uploading = Event()
    proxy.rule = lambda request: (uploading.set() or Delay(0.3)) if is_part(request) else None
    command = writer.command("sql", INSERT)
    with subprocess.Popen(command, env=writer.variables, stdin=subprocess.DEVNULL) as process:
        assert uploading.wait(60)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert store.sizes() == before
    assert store.unfinished_uploads() == []


@pytest.mark.parametrize(
    "fault",
    [
        Answer(200, body=b" <Error><Code>InternalError</Code></Error>"),
        Answer(503, forward=True),
        Drop(forward=True),
    ],
    ids=["error-in-a-200", "503-after", "lost-reply"],
)
def test_the_completion_survives(store, proxy, writer, fault):
    proxy.rule = first(1, fault, is_completion)
    writer.sql(INSERT)
    assert sum(map(is_completion, proxy.requests)) == 2
    assert has_the_rows(writer)
    assert store.unfinished_uploads() == []


@pytest.mark.parametrize("ending", [".parquet", "-m0.avro", "snap-", ".metadata.json"])
def test_a_small_file_that_is_refused_stops_the_commit(store, proxy, writer, ending):
    before = store.sizes()
    proxy.rule = always(Answer(403), lambda r: r.method == "PUT" and ending in r.target)
    assert ending in writer.error("INSERT INTO db.t VALUES (1, 'a')")
    assert store.sizes() == before
    assert writer.tuples("FROM db.t") == []


def test_a_write_of_many_files_stops_early_and_cleans_up_in_bulk(lake, store, proxy):
    lake.serac.sql("CREATE TABLE db.t (id long) PARTITIONED BY (id)")
    before = store.sizes()
    proxy.rule = first(1, Answer(403), is_data)
    assert "403" in lake.serac.error("INSERT INTO db.t FROM range(1000)")
    methods = [request.method for request in proxy.requests]
    assert methods.count("PUT") < 300
    assert (methods.count("POST"), methods.count("DELETE")) == (1, 0)
    assert store.sizes() == before


def test_an_old_store_meets_no_newer_checksum(lake, store, proxy, writer):
    def is_newer(request):
        names = ("x-amz-checksum", "x-amz-sdk-checksum", "x-amz-trailer", "content-encoding")
        lacks_md5 = "delete" in request.target and "content-md5" not in request.headers
        return lacks_md5 or any(name.startswith(names) for name in request.headers)

    proxy.rule = always(Answer(400), is_newer)
    requests = lake.requests(f"{INSERT}; DROP TABLE db.t PURGE", writer)
    assert any(map(is_part, requests)) and any("?delete" in r.target for r in requests)
    assert all(request.status < 300 for request in requests)
    assert store.sizes() == {}


def test_new_objects_get_the_class_and_tags_that_are_set(lake, store):
    settings = {"s3.write.storage-class": "REDUCED_REDUNDANCY", "s3.write.tags.team": "a b"}
    lake.client(settings).sql("CREATE TABLE db.t AS SELECT 1 AS id")
    name = {"Bucket": store.bucket, "Key": lake.data_keys()[0]}
    assert store.boto.head_object(**name)["StorageClass"] == "REDUCED_REDUNDANCY"
    assert store.boto.get_object_tagging(**name)["TagSet"] == [{"Key": "team", "Value": "a b"}]


def test_a_bucket_with_object_lock(lake, store, proxy):
    bucket = f"{store.bucket}-locked"
    store.boto.create_bucket(Bucket=bucket, ObjectLockEnabledForBucket=True)
    rule = {"DefaultRetention": {"Mode": "GOVERNANCE", "Days": 1}}
    store.boto.put_object_lock_configuration(
        Bucket=bucket, ObjectLockConfiguration={"ObjectLockEnabled": "Enabled", "Rule": rule}
    )
    # MinIO need not insist, as Amazon does.
    refusal = b"""<Error><Code>InvalidRequest</Code><Message>Content-MD5 OR x-amz-checksum- HTTP
        header is required for Put Object requests with Object Lock parameters</Message></Error>"""
    proxy.rule = always(
        Answer(400, body=refusal),
        lambda request: request.method == "PUT" and "content-md5" not in request.headers,
    )
    serac = lake.client(SMALL_PARTS)
    create = f"""CREATE TABLE db.t (id long, s string) LOCATION 's3://{bucket}/t'
                 TBLPROPERTIES ({UNCOMPRESSED})"""
    requests = lake.requests(f"{create}; {INSERT}", serac)
    assert sum(request.status == 400 for request in requests) == 1
    assert any(
        is_part(request) and request.status == 400 for request in lake.requests(INSERT, serac)
    )
    assert serac.tuples("SELECT count(*) FROM db.t") == [(2 * 12 * 1024,)]
