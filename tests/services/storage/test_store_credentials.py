"""Where credentials come from, and that errors do not show them. Token services are mocks."""

import json
import ssl
import subprocess
import time
from base64 import b64encode, urlsafe_b64decode
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, unquote

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from tests.services.harness.processes import HOST
from tests.services.harness.proxy import Answer, Proxy
from tests.services.storage.lakes import always

USE = "CREATE TABLE db.t AS SELECT 1 AS id; INSERT INTO db.t VALUES (2); DROP TABLE db.t PURGE"
on_azure = pytest.mark.parametrize("kind", ["azure"])
on_gcs = pytest.mark.parametrize("kind", ["gcs"])


def json_answer(**members):
    return Answer(200, {"Content-Type": "application/json"}, json.dumps(members).encode())


@pytest.fixture
def tokens(store):
    """A token service. It forwards nothing."""
    answer = json_answer(access_token="issued-token", expires_in=3600, token_type="Bearer")
    with Proxy(store.origin, always(answer)) as mock:
        yield mock


@pytest.fixture
def tls(tmp_path):
    """A server's context, whose certificate is tmp_path/ca.pem."""
    command = "openssl req -x509 -newkey ec -pkeyopt group:P-256 -nodes -subj /CN=store"
    command += f" -addext subjectAltName=IP:{HOST} -keyout key.pem -out ca.pem"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    return context


def form_of(request):
    return dict(parse_qsl(request.body.decode()))


def authorizations(lake, serac):
    """Of the requests for the life of a table, which must all succeed."""
    found = {request.headers.get("authorization", "") for request in lake.requests(USE, serac)}
    assert lake.store.sizes() == {}
    return found


def key_ids(lake, serac):
    return {
        one.partition("Credential=")[2].partition("/")[0] for one in authorizations(lake, serac)
    }


def without_keys(lake):
    return {"s3.endpoint": lake.proxy.endpoint}


def profile(name, keys):
    return (
        f"[{name}]\naws_access_key_id={keys.access_key}\naws_secret_access_key={keys.secret_key}\n"
        f"aws_session_token={keys.session_token}\n"
    )


def test_aws_keys_and_endpoint_from_the_environment(lake, minio):
    keys = minio.assume_role()
    environment = keys.environment() | {"AWS_ENDPOINT_URL_S3": lake.proxy.endpoint}
    assert key_ids(lake, lake.client({}, environment, storage={})) == {keys.access_key}


def test_aws_settings_come_before_the_environment(lake, minio):
    serac = lake.client({}, minio.assume_role().environment())
    assert key_ids(lake, serac) == {minio.credentials.access_key}


def test_aws_profiles(lake, minio, tmp_path):
    usual, named = minio.assume_role(), minio.assume_role()
    (tmp_path / "credentials").write_text(profile("default", usual) + profile("named", named))
    files = {"AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "credentials")}
    storage = without_keys(lake)
    assert key_ids(lake, lake.client({}, files, storage=storage)) == {usual.access_key}
    serac = lake.client({}, files | {"AWS_PROFILE": "named"}, storage=storage)
    assert key_ids(lake, serac) == {named.access_key}
    serac = lake.client({"s3.profile-name": "named"}, files | usual.environment(), storage=storage)
    assert key_ids(lake, serac) == {named.access_key}


def test_aws_credential_process(lake, minio, tmp_path):
    keys = minio.assume_role()
    printed = {"Version": 1, "AccessKeyId": keys.access_key, "SecretAccessKey": keys.secret_key}
    (tmp_path / "keys").write_text(json.dumps(printed | {"SessionToken": keys.session_token}))
    (tmp_path / "config").write_text(f"[default]\ncredential_process = cat {tmp_path}/keys\n")
    environment = {"AWS_CONFIG_FILE": str(tmp_path / "config")}
    serac = lake.client({}, environment, storage=without_keys(lake))
    assert key_ids(lake, serac) == {keys.access_key}


def test_aws_container_credentials_are_renewed_before_they_expire(lake, minio, proxy, tokens):
    issued = [minio.assume_role(), minio.assume_role()]

    def issue(_):
        is_first = len(tokens.requests) == 1
        keys = issued[0 if is_first else 1]
        expiry = datetime.now(UTC) + timedelta(seconds=2 if is_first else 3600)
        return json_answer(
            AccessKeyId=keys.access_key,
            SecretAccessKey=keys.secret_key,
            Token=keys.session_token,
            Expiration=f"{expiry:%Y-%m-%dT%H:%M:%SZ}",
        )

    tokens.rule = issue
    proxy.delay = 0.15
    environment = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{tokens.endpoint}/keys"}
    serac = lake.client({}, environment, storage=without_keys(lake))
    assert key_ids(lake, serac) == {keys.access_key for keys in issued}


def test_an_aws_role_is_assumed_once(lake, minio):
    role = "arn:minio:iam:::role/serac"
    with Proxy(minio.endpoint) as sts:
        serac = lake.client({"client.assume-role.arn": role, "sts.endpoint": sts.endpoint})
        (used,) = key_ids(lake, serac)
    assert used != minio.credentials.access_key
    assert [form_of(request)["RoleArn"] for request in sts.requests] == [role]


def test_expired_aws_keys_are_fetched_again(lake, minio, proxy, tmp_path):
    old, new = minio.assume_role(), minio.assume_role()
    file = tmp_path / "credentials"
    expired = Answer(400, body=b"<Error><Code>ExpiredToken</Code></Error>")

    def rotate(request):
        if old.access_key not in request.headers["authorization"]:
            return None
        file.write_text(profile("default", new))
        return expired

    file.write_text(profile("default", old))
    proxy.rule = rotate
    serac = lake.client({}, {"AWS_SHARED_CREDENTIALS_FILE": str(file)}, storage=without_keys(lake))
    assert key_ids(lake, serac) == {old.access_key, new.access_key}

    proxy.requests.clear()
    proxy.rule = always(expired)
    assert "ExpiredToken" in serac.error("CREATE TABLE db.t (id long)")
    assert [request.method for request in proxy.requests].count("PUT") == 1


def test_a_profile_that_names_a_role(lake, minio, tmp_path):
    role, keys = "arn:minio:iam:::role/serac", minio.credentials
    (tmp_path / "credentials").write_text(
        f"[base]\naws_access_key_id={keys.access_key}\naws_secret_access_key={keys.secret_key}\n"
    )
    (tmp_path / "config").write_text(
        f"[profile job]\nrole_arn={role}\nsource_profile=base\nrole_session_name=nightly\n"
        f"[profile lone]\nrole_arn={role}\n"
        f"[profile a]\nrole_arn={role}\nsource_profile=b\n"
        f"[profile b]\nrole_arn={role}\nsource_profile=a\n"
    )
    files = {
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "credentials"),
        "AWS_CONFIG_FILE": str(tmp_path / "config"),
    }
    with Proxy(minio.endpoint) as sts:
        storage = without_keys(lake) | {"sts.endpoint": sts.endpoint}
        for changes, chosen in [({"s3.profile-name": "job"}, {}), ({}, {"AWS_PROFILE": "job"})]:
            (used,) = key_ids(lake, lake.client(changes, files | chosen, storage=storage))
            assert used != keys.access_key
        for name, words in [("lone", "only with source_profile"), ("a", "in a circle")]:
            serac = lake.client({"s3.profile-name": name}, files, storage=storage)
            assert words in serac.error(USE)
    assert [form_of(request)["RoleSessionName"] for request in sts.requests] == ["nightly"] * 2


def test_sts_is_reached_as_the_http_settings_say(lake, minio, tokens, tls, tmp_path):
    role = {"client.assume-role.arn": "arn:minio:iam:::role/serac"}
    with Proxy(minio.endpoint, tls=tls) as sts:
        trust = {"sts.endpoint": sts.endpoint, "http-client.ca-file": str(tmp_path / "ca.pem")}
        lake.client(role | trust).sql(USE)
    through = {"sts.endpoint": minio.endpoint, "http-client.proxy-endpoint": tokens.endpoint}
    assert "cannot assume the role" in lake.client(role | through).error(USE)
    assert tokens.requests[0].target == f"{minio.endpoint}/"


def test_a_public_bucket_needs_no_keys(lake, store):
    lake.serac.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    keyless = lake.client(storage=without_keys(lake))
    assert "there are no AWS credentials" in keyless.error("FROM db.t")
    anyone = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
    anyone["Resource"] = f"arn:aws:s3:::{store.bucket}/*"
    policy = json.dumps({"Version": "2012-10-17", "Statement": [anyone]})
    store.boto.put_bucket_policy(Bucket=store.bucket, Policy=policy)
    anonymous = lake.client({"s3.anonymous": "true"}, storage=without_keys(lake))
    assert anonymous.tuples("FROM db.t") == [(1,)]


def test_a_store_must_have_a_trusted_certificate(lake, store, tls, tmp_path):
    with Proxy(store.origin, tls=tls) as secure:
        settings = {"s3.endpoint": secure.endpoint}
        assert "certificate" in lake.client(settings).error(USE)
        assert secure.requests == []
        lake.client(settings | {"http-client.ca-file": str(tmp_path / "ca.pem")}).sql(USE)
        assert secure.requests


def test_a_wrong_region_is_corrected_once(lake):
    requests = lake.requests(USE, lake.client({"s3.region": "eu-west-1"}))
    assert 1 <= sum(request.status == 400 for request in requests) <= 3
    assert "/us-east-1/" in requests[-1].headers["authorization"]


def test_the_bucket_goes_into_the_host_unless_the_path_style_is_set(lake, store, tokens):
    """The mock is the HTTP proxy, so no name is looked up."""
    tokens.rule = always(Answer(403))
    storage = store.service.credentials.properties() | {
        "http-client.proxy-endpoint": tokens.endpoint
    }
    for changes in ({}, {"s3.path-style-access": "false"}, {"s3.force-virtual-addressing": "true"}):
        serac = lake.client({"s3.endpoint": "http://store.invalid"} | changes, storage=storage)
        tokens.requests.clear()
        serac.error("CREATE TABLE db.t (id long)")
        start = f"{store.bucket}.store.invalid" if changes else f"store.invalid/{store.bucket}"
        assert tokens.requests[0].target.startswith(f"http://{start}/wh/db/t/metadata/")


@on_azure
def test_an_azure_sas_token(lake, store, azurite):
    through = replace(azurite, endpoint=f"{lake.proxy.endpoint}/{azurite.account}")
    serac = lake.client(storage=through.properties(azurite.sas_token(store.bucket)))
    assert authorizations(lake, serac) == {""}


@on_azure
def test_azure_connection_strings_and_pyicebergs_names(lake, store, azurite):
    through = replace(azurite, endpoint=f"{lake.proxy.endpoint}/{azurite.account}")
    theirs = store.pyiceberg_settings()
    theirs["adls.blob-storage-authority"] = lake.proxy.endpoint.removeprefix("http://")
    for storage, environment in [
        ({"adls.connection-string": through.connection_string}, {}),
        ({}, {"AZURE_STORAGE_CONNECTION_STRING": through.connection_string}),
        ({"adls.connection-string": through.endpoint}, {"AZURE_STORAGE_ACCOUNT_KEY": azurite.key}),
        (theirs, {"AZURE_STORAGE_SAS_TOKEN": "sig=of-something-else"}),
    ]:
        found = authorizations(lake, lake.client({}, environment, storage=storage))
        assert {one.partition(":")[0] for one in found} == {f"SharedKey {azurite.account}"}


@on_azure
def test_an_azure_endpoint_may_hold_a_sas_token(lake, store, azurite, proxy):
    url = f"{proxy.endpoint}/{azurite.account}"
    key = f"adls.connection-string.{azurite.account}.dfs.core.windows.net"
    serac = lake.client(storage={key: f"{url}?{azurite.sas_token(store.bucket)}"})
    assert authorizations(lake, serac) == {""}

    proxy.rule = lambda request: Answer(403, body=ECHOES["azure"].format(request.target).encode())
    message = lake.client(storage={key: f"{url}?sv=1&sig=hush%2Bhush"}).error(USE)
    assert "Echo" in message and "hush" not in message


@on_azure
def test_a_dfs_endpoint_stands_for_the_blob_service(lake, tokens):
    """The mock is the HTTP proxy, so no name is looked up."""
    tokens.rule = always(Answer(403))
    usual = {"http-client.proxy-endpoint": tokens.endpoint, "adls.sas-token": "sig=token"}
    for storage in [
        {"adls.connection-string": "http://a.dfs.store.invalid/"},
        {"adls.account-host": "a.dfs.store.invalid", "adls.blob-storage-scheme": "http"},
    ]:
        tokens.requests.clear()
        lake.client(storage=usual | storage).error(USE)
        assert tokens.requests[0].target.startswith("http://a.blob.store.invalid/")


@on_azure
def test_an_azure_service_principal(lake, azurite, proxy, tokens, tls, tmp_path):
    # Azurite takes bearer tokens only over TLS.
    proxy.rule = always(Answer(201))
    storage = {
        "adls.connection-string": f"{proxy.endpoint}/{azurite.account}",
        "adls.tenant-id": "tenant",
        "adls.client-id": "client",
        "adls.client-secret": "principal-secret",
        "http-client.ca-file": str(tmp_path / "ca.pem"),
    }
    serac = lake.client({}, {"AZURE_AUTHORITY_HOST": tokens.endpoint}, storage=storage)
    assert "must start with https://" in serac.error(USE)
    with Proxy(tokens.endpoint, tls=tls) as authority:
        serac = lake.client({}, {"AZURE_AUTHORITY_HOST": authority.endpoint}, storage=storage)
        requests = lake.requests("CREATE TABLE db.t AS SELECT 1 AS id", serac)
    assert {request.headers["authorization"] for request in requests} == {"Bearer issued-token"}
    (asked,) = tokens.requests
    assert asked.target == "/tenant/oauth2/v2.0/token"
    assert form_of(asked)["client_secret"] == "principal-secret"


def google_client(lake, environment):
    return lake.client({}, environment, storage={"gcs.service.host": lake.proxy.endpoint})


@on_gcs
def test_a_google_service_account(lake, tokens, tmp_path):
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"type": "service_account", "client_email": "serac@example.com"}
    account |= {"private_key": pem.decode(), "token_uri": f"{tokens.endpoint}/token"}
    (tmp_path / "account.json").write_text(json.dumps(account))
    serac = google_client(lake, {"GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "account.json")})
    assert authorizations(lake, serac) == {"Bearer issued-token"}

    (asked,) = tokens.requests
    signed, _, signature = form_of(asked)["assertion"].rpartition(".")
    key.public_key().verify(
        urlsafe_b64decode(signature + "=="), signed.encode(), padding.PKCS1v15(), hashes.SHA256()
    )
    claims = json.loads(urlsafe_b64decode(signed.partition(".")[2] + "=="))
    assert (claims["iss"], claims["aud"]) == (account["client_email"], account["token_uri"])
    assert claims["iat"] <= time.time() < claims["exp"]


@on_gcs
def test_a_gcloud_login(lake, tokens, tmp_path):
    login = {"client_id": "id", "client_secret": "gcloud-secret", "refresh_token": "refresh-secret"}
    file = login | {"type": "authorized_user", "token_uri": tokens.endpoint}
    (tmp_path / "application_default_credentials.json").write_text(json.dumps(file))
    mock = tokens.endpoint.removeprefix("http://")
    serac = google_client(lake, {"CLOUDSDK_CONFIG": str(tmp_path), "GCE_METADATA_HOST": mock})
    assert authorizations(lake, serac) == {"Bearer issued-token"}
    assert form_of(tokens.requests[0]) == login | {"grant_type": "refresh_token"}

    tokens.rule = lambda request: replace(
        json_answer(error="invalid_grant", error_description=request.body.decode()), status=400
    )
    message = serac.error(USE)
    assert "invalid_grant" in message and "-secret" not in message


@on_gcs
def test_a_google_machines_account(lake, tokens):
    serac = google_client(lake, {"GCE_METADATA_HOST": tokens.endpoint.removeprefix("http://")})
    assert authorizations(lake, serac) == {"Bearer issued-token"}
    assert [request.headers["metadata-flavor"] for request in tokens.requests] == ["Google"]


@on_gcs
def test_googles_metadata_service_is_not_asked_through_a_proxy(lake, store, tokens):
    with Proxy(store.origin, always(Answer(403))) as gateway:
        machine = {"GCE_METADATA_HOST": tokens.endpoint.removeprefix("http://")}
        for changes, environment in [
            ({"http-client.proxy-endpoint": gateway.endpoint}, {}),
            ({}, {"http_proxy": gateway.endpoint}),
        ]:
            storage = {"gcs.service.host": lake.proxy.endpoint}
            lake.client(changes, machine | environment, storage=storage).error(USE)
    assert {one.headers.get("authorization") for one in gateway.requests} == {"Bearer issued-token"}
    assert len(tokens.requests) == 2


SECRET = "hush+hush/hush42"
ENCODED = b64encode(SECRET.encode() * 2).decode()
ECHOES = {
    "s3": "<Error><Code>Echo</Code><Message><![CDATA[{}]]></Message></Error>",
    "azure": "<Error><Code>Echo</Code><Message><![CDATA[{}]]></Message></Error>",
    "gcs": '{{"error": {{"message": "Echo {}"}}}}',
    "hdfs": '{{"RemoteException": {{"message": "Echo {}"}}}}',
}


@pytest.mark.parametrize(
    ("kind", "changes", "environment"),
    [
        ("s3", {"s3.session-token": SECRET}, {}),
        ("s3", {"s3.sse.type": "custom", "s3.sse.key": ENCODED}, {}),
        (
            "s3",
            {"s3.access-key-id": "", "s3.secret-access-key": ""},
            {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "k", "AWS_SESSION_TOKEN": SECRET},
        ),
        ("azure", {"adls.sas-token": "sv=1&sig=hush%2Bhush%2Fhush42&sp=rw"}, {}),
        ("gcs", {"gcs.oauth2.token": SECRET, "gcs.encryption-key": ENCODED}, {}),
        ("hdfs", {"hdfs.delegation-token": SECRET}, {}),
    ],
)
def test_a_secret_that_a_store_repeats_is_not_shown(lake, proxy, kind, changes, environment):
    echoed = []

    def echo(request):
        query = request.target.partition("?")[2]
        values = [value for name, value in request.headers.items() if "token" in name]
        values += [value for name, value in request.headers.items() if name.endswith("-key")]
        values += [request.headers.get("authorization", "")[:40], query[-60:], unquote(query)[-60:]]
        echoed.append(" ".join(values))
        return Answer(403, body=ECHOES[kind].format(echoed[-1]).encode())

    proxy.rule = echo
    message = lake.client(changes, environment).error("CREATE TABLE db.t (id long)")
    assert SECRET in echoed[0] or ENCODED in echoed[0]
    assert "Echo" in message and "hush" not in message and ENCODED not in message


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("s3.secret-access-key", "hush-hush"),
        ("s3.session-token", "hush\nhush"),
        ("s3.endpoint", "http://user:hush@{}"),
        ("http-client.proxy-endpoint", "nothing://user:hush@{}"),
        ("warehouse", "s3://id:hush@bucket/wh"),
    ],
)
def test_a_bad_setting_is_not_repeated(lake, deaf_address, key, value):
    message = lake.client({key: value.format(deaf_address), "s3.retry.num-retries": "0"}).error(USE)
    assert message and "hush" not in message
