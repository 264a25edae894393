"""Tables on MinIO, reached only with what their REST catalog lends or signs."""

import json
import time

import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.credentials import Credentials

from tests.services.catalogs.fronts import ask, is_config, path_of, refusal, reply
from tests.services.harness.proxy import Answer, Delay, Proxy

FILES = 8
EXPIRED = Answer(400, body=b"<Error><Code>ExpiredToken</Code><Message>Expired</Message></Error>")
CREDENTIALS = "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials"
SIGN = "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/sign"


@pytest.fixture
def program(client, java_rest_on_minio, minio):
    """With keys of its own."""
    return client(java_rest_on_minio.properties() | minio.properties())


@pytest.fixture
def t(program, db):
    program.sql(f"CREATE TABLE {db}.t PARTITIONED BY (id) AS FROM range({FILES}) r(id)")
    return f"{db}.t"


@pytest.fixture
def store(minio):
    with Proxy(minio.endpoint) as proxy:
        yield proxy


@pytest.fixture
def catalog(java_rest_on_minio):
    with Proxy(java_rest_on_minio.uri) as proxy:
        yield proxy


@pytest.fixture
def keyless(client, catalog):
    return client({"uri": catalog.endpoint, "serac.threads": "1"})


class Lender:
    """A rule that adds fresh keys, for that table's folder alone, to each table that is loaded."""

    def __init__(self, server, minio, store, way):
        self.server, self.minio, self.way = server, minio, way
        self.config = {"s3.endpoint": store.endpoint, "s3.path-style-access": "true"}
        self.config["client.region"] = minio.region
        self.tokens = []
        self.seconds = 900

    def lend(self, location):
        folder = location.removeprefix("s3://")
        allowed = {"Effect": "Allow", "Action": "s3:*", "Resource": f"arn:aws:s3:::{folder}/*"}
        keys = self.minio.assume_role({"Version": "2012-10-17", "Statement": [allowed]})
        self.tokens.append(keys.session_token)
        expiry = str(int((time.time() + self.seconds) * 1000))
        return keys.properties() | {"s3.session-token-expires-at-ms": expiry}

    def __call__(self, request):
        target = path_of(request).removesuffix("/credentials")
        status, content = ask(self.server, request, target)
        if is_config(request) and self.way == "endpoint":
            content["endpoints"].append(CREDENTIALS)
        if not content or "metadata" not in content or "updates" in request.body.decode():
            return reply(content, status)
        location = content["metadata"]["location"]
        if self.way == "config":
            return reply(content | {"config": self.config | self.lend(location)})
        wrong = {"s3.access-key-id": "wrong", "s3.secret-access-key": "wrong"}
        lent = [{"prefix": location, "config": self.lend(location)}]
        lent.append({"prefix": "s3", "config": wrong})
        if target != path_of(request):
            return reply({"storage-credentials": lent})
        return reply(content | {"config": self.config, "storage-credentials": lent})


@pytest.fixture(params=["config", "list", "endpoint"])
def lender(request, java_rest_on_minio, minio, store, catalog):
    catalog.rule = Lender(java_rest_on_minio, minio, store, request.param)
    return catalog.rule


def files_under(minio, server, db):
    bucket = server.warehouse.removeprefix("s3://")
    return minio.client().list_objects_v2(Bucket=bucket, Prefix=f"{db}/")["KeyCount"]


def test_each_table_is_reached_with_its_own_keys(
    keyless, lender, catalog, minio, java_rest_on_minio, db, t
):
    rows = keyless.tuples(f"""CREATE TABLE {db}.u AS FROM {t} WHERE id < 3;
                              DELETE FROM {t} WHERE id = 1;
                              SELECT id FROM {t} JOIN {db}.u USING (id) ORDER BY id""")
    assert rows[-2:] == [(0,), (2,)]
    assert (
        catalog.requests[-1].headers["x-iceberg-access-delegation"]
        == "vended-credentials,remote-signing"
    )
    keyless.sql(f"DROP TABLE {t} PURGE; DROP TABLE {db}.u PURGE")
    assert files_under(minio, java_rest_on_minio, db) == 0


def is_data(request):
    return path_of(request).endswith(".parquet")


def test_keys_that_expire_in_mid_scan_are_renewed(keyless, lender, catalog, store, program, t):
    program.sql(f"ALTER TABLE {t} ADD COLUMN n int; UPDATE {t} SET n = id")

    def rule(request):
        is_late = sum(map(is_data, store.requests)) > FILES // 2
        is_first = request.headers["x-amz-security-token"] == lender.tokens[0]
        return EXPIRED if is_late and is_first else None

    store.rule = rule
    assert keyless.tuples(f"SELECT sum(n) FROM {t}") == [(sum(range(FILES)),)]
    assert len(lender.tokens) == 2
    assert path_of(catalog.requests[-1]).endswith("/credentials") == (lender.way == "endpoint")


@pytest.mark.parametrize("lender", ["endpoint"], indirect=True)
def test_keys_are_renewed_ahead_of_their_expiry(keyless, lender, store, t):
    lender.seconds = 1
    store.rule = lambda request: Delay(0.6) if len(store.requests) == 1 else None
    assert keyless.tuples(f"SELECT sum(id) FROM {t}") == [(sum(range(FILES)),)]
    assert store.requests[-1].headers["x-amz-security-token"] != lender.tokens[0]
    assert all(request.status < 300 for request in store.requests)


@pytest.mark.parametrize("lender", ["list"], indirect=True)
def test_keys_that_stay_refused_are_not_shown(keyless, lender, store, t):
    def rule(request):
        token = request.headers["x-amz-security-token"]
        return Answer(403, body=f"<Error><Message>Bad {token}</Message></Error>".encode())

    store.rule = rule
    complaint = keyless.error(f"FROM {t}")
    assert "HTTP 403" in complaint
    assert not any(token[:60] in complaint for token in lender.tokens)


def signed(minio, asked):
    headers = {name: ",".join(values) for name, values in asked["headers"].items()}
    request = AWSRequest(asked["method"], asked["uri"], headers)
    request.context["client_config"] = Config(s3={"payload_signing_enabled": False})
    keys = Credentials(minio.credentials.access_key, minio.credentials.secret_key)
    signer = S3SigV4Auth(keys, "s3", asked["region"])
    signer.payload = lambda request: "UNSIGNED-PAYLOAD"
    signer.add_auth(request)
    return {"uri": asked["uri"], "headers": {k: [v] for k, v in request.headers.items()}}


@pytest.mark.parametrize(
    ("settings", "offered", "ending"),
    [
        ({"s3.remote-signing-enabled": "true"}, [SIGN], "/tables/t/sign"),
        ({"s3.remote-signing-enabled": "true"}, [], "/v1/aws/s3/sign"),
        ({"s3.signer": "S3V4RestSigner", "s3.signer.endpoint": "own/sign"}, [], "/own/sign"),
    ],
)
def test_remote_signing(keyless, catalog, java_rest_on_minio, minio, db, settings, offered, ending):
    config = settings | {"s3.endpoint": minio.endpoint, "s3.path-style-access": "true"}
    signing = {"properties": {"table": "7"}, "headers": {"Realm": ["ours"]}}
    may_sign = True

    def rule(request):
        if path_of(request).endswith("/sign"):
            asked = json.loads(request.body)
            assert path_of(request).endswith(ending)
            assert (asked["properties"], request.headers["realm"]) == ({"table": "7"}, "ours")
            return reply(signed(minio, asked)) if may_sign else refusal(403, "Not your file")
        status, content = ask(java_rest_on_minio, request)
        if is_config(request):
            content["endpoints"] = [one for one in content["endpoints"] if one != SIGN] + offered
        if content and "metadata" in content:
            content["config"] = config | {"client.region": minio.region}
            content["remote-signing-config"] = signing
        return reply(content, status)

    catalog.rule = rule
    keyless.sql(f"CREATE TABLE {db}.t PARTITIONED BY (p) AS SELECT 'a b/c' AS p, 1 AS id")
    assert keyless.tuples(f"FROM {db}.t") == [("a b/c", 1)]
    may_sign = False
    assert "Not your file" in keyless.error(f"FROM {db}.t")
    may_sign = True
    keyless.sql(f"DROP TABLE {db}.t PURGE")
    assert files_under(minio, java_rest_on_minio, db) == 0
