"""Tokens, signatures and TLS, checked by a proxy in front of Java's server."""

import base64
import json
import ssl
import subprocess
import time
from urllib.parse import parse_qsl, urlsplit

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from tests.services.catalogs.fronts import ask, is_commit, is_config, path_of, refusal, reply
from tests.services.catalogs.relay import relay
from tests.services.harness.proxy import Delay, Proxy

SECRET = "s3cr&t+/="


@pytest.fixture
def kind(kind_named):
    return kind_named("java_rest")


class Gate:
    """A rule that issues tokens, and passes only requests with one that is valid."""

    def __init__(self):
        self.valid = set()
        self.grants = []
        self.lifetime = 3600

    def issue(self, form):
        self.grants.append(form)
        if form.get("client_secret") != SECRET and form.get("subject_token") not in self.valid:
            complaint = {"error": "invalid_client", "error_description": f"Not {form}"}
            return reply(complaint, 401)
        token = f"issued-{len(self.grants)}"
        self.valid.add(token)
        return reply({"access_token": token, "token_type": "bearer", "expires_in": self.lifetime})

    def __call__(self, request):
        if path_of(request).endswith("/tokens"):
            return self.issue(dict(parse_qsl(request.body.decode())))
        if token_of(request) not in self.valid:
            return refusal(401, f"Unknown token {token_of(request)}")
        return None


def token_of(request):
    return request.headers.get("authorization", "").removeprefix("Bearer ")


@pytest.fixture
def gate():
    return Gate()


@pytest.fixture
def proxy(java_rest, gate):
    with Proxy(java_rest.uri, gate) as proxy:
        yield proxy


@pytest.fixture
def logged_in(client, proxy):
    return client({"uri": proxy.endpoint, "credential": f"me:{SECRET}"})


def test_a_bearer_token(client, proxy, gate, db):
    gate.valid.add("given")
    assert (db,) in client({"uri": proxy.endpoint, "token": "given"}).tuples("SHOW NAMESPACES")
    assert "HTTP 401" in client({"uri": proxy.endpoint}).error("SHOW NAMESPACES")
    complaint = client({"uri": proxy.endpoint, "token": "mistaken"}).error("SHOW NAMESPACES")
    assert "HTTP 401" in complaint and "mistaken" not in complaint


def test_client_credentials_get_one_token(logged_in, gate, db):
    assert logged_in.tuples(f"CREATE TABLE {db}.t AS SELECT 1; FROM {db}.t") == [(1,)]
    asked = {"client_id": "me", "client_secret": SECRET, "scope": "catalog"}
    assert gate.grants == [asked | {"grant_type": "client_credentials"}]


def test_an_issued_token_is_not_repeated(logged_in, proxy, gate):
    proxy.rule = lambda request: gate(request) or refusal(403, f"Not for {token_of(request)}")
    assert "Not for *** (HTTP 403)" in logged_in.error("SHOW NAMESPACES")


def test_a_wrong_secret_is_not_repeated(client, proxy):
    wrong = client({"uri": proxy.endpoint, "credential": "me:mistaken"})
    complaint = wrong.error("SHOW NAMESPACES")
    assert "invalid_client" in complaint and "mistaken" not in complaint


@pytest.mark.parametrize("is_nested", [False, True])
def test_tokens_from_another_server(client, java_rest, proxy, gate, is_nested):
    with Proxy(java_rest.uri, gate) as issuer:
        url = f"{issuer.endpoint}/realm/tokens"
        flat = {"credential": f"me:{SECRET}", "oauth2-server-uri": url, "scope": "all"}
        nested = {"client_id": "me", "client_secret": SECRET, "token_url": url, "scope": "all"}
        login = {"auth": {"type": "oauth2", "oauth2": nested}} if is_nested else flat
        client({"uri": proxy.endpoint, "header.realm": "ours"} | login).sql("SHOW NAMESPACES")
    assert [(form["client_id"], form["scope"]) for form in gate.grants] == [("me", "all")]
    assert ["realm" in request.headers for request in issuer.requests] == [False]


def slowly(gate, seconds):
    return lambda request: gate(request) or (Delay(seconds) if is_config(request) else None)


def test_a_token_is_renewed_before_it_expires(logged_in, proxy, gate):
    gate.lifetime = 1
    proxy.rule = slowly(gate, 0.6)
    logged_in.sql("SHOW NAMESPACES")
    assert token_of(proxy.requests[-1]) == "issued-2"
    assert {request.status for request in proxy.requests} == {200}


@pytest.mark.parametrize("exchanges", [True, False])
def test_a_given_token_is_exchanged_before_it_expires(client, proxy, gate, exchanges):
    claims = json.dumps({"exp": int(time.time()) + 2}).encode()
    token = f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.signature"
    gate.valid.add(token)
    if not exchanges:
        gate.issue = lambda form: refusal(404, "No such route")
    proxy.rule = slowly(gate, 1.1)
    client({"uri": proxy.endpoint, "token": token}).sql("SHOW NAMESPACES")
    assert token_of(proxy.requests[-1]) == ("issued-1" if exchanges else token)


def test_a_token_revoked_before_the_commit_is_replaced(logged_in, proxy, gate, db):
    def rule(request):
        if is_commit(request):
            gate.valid.discard("issued-1")
        return gate(request)

    proxy.rule = rule
    assert logged_in.tuples(f"CREATE TABLE {db}.t AS SELECT 1; FROM {db}.t") == [(1,)]
    assert [request.status for request in proxy.requests if is_commit(request)] == [401, 200]


def test_tokens_that_the_server_hands_out(client, java_rest, proxy, program, db):
    program.sql(f"CREATE TABLE {db}.t (id int)")

    def rule(request):
        if request.method == "GET":
            given = {"overrides": {"token": "for-catalog"}, "config": {"token": "for-table"}}
            status, content = ask(java_rest, request)
            return reply(content | given, status)

    proxy.rule = rule
    client({"uri": proxy.endpoint, "token": "own"}).sql(f"INSERT INTO {db}.t VALUES (1)")
    tokens = [token_of(request) for request in proxy.requests]
    assert (tokens[0], tokens[1], tokens[-1]) == ("own", "for-catalog", "for-table")


def test_a_user_and_password(client, proxy):
    proxy.rule = None
    login = {"type": "basic", "basic": {"username": "me", "password": SECRET}}
    client({"uri": proxy.endpoint, "auth": login}).sql("SHOW NAMESPACES")
    expected = "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()
    assert {request.headers["authorization"] for request in proxy.requests} == {expected}


def test_an_unknown_way_to_log_in_is_refused(client, proxy):
    other = client({"uri": proxy.endpoint, "auth": {"type": "kerberos"}})
    assert "auth.type must be" in other.error("SHOW NAMESPACES")
    assert proxy.requests == []


def signature_by_botocore(request, keys, service, region):
    names = request.headers["authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
    url = f"http://{request.headers['host']}{request.target}"
    headers = {name: request.headers[name] for name in names}
    copy = AWSRequest(request.method, url, headers, request.body)
    copy.context["timestamp"] = request.headers["x-amz-date"]
    signer = SigV4Auth(keys, service, region)
    return signer.signature(signer.string_to_sign(copy, signer.canonical_request(copy)), copy)


@pytest.mark.parametrize("source", ["settings", "environment"])
def test_sigv4(client, proxy, db, source):
    proxy.rule = None
    settings = {
        "uri": proxy.endpoint,
        "token": "given",
        "rest.sigv4-enabled": "true",
        "rest.signing-name": "glue",
        "rest.signing-region": "eu-west-1",
    }
    names = {
        "settings": ["rest.access-key-id", "rest.secret-access-key", "rest.session-token"],
        "environment": ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"],
    }
    values = ["key", SECRET, "session"]
    keys = dict(zip(names[source], values, strict=True))
    signing = client(settings | keys) if source == "settings" else client(settings, keys)
    signing.sql(f"""CREATE NAMESPACE {db}."a b"; CREATE TABLE {db}."a b"."ä+" AS SELECT 1;
                    SHOW NAMESPACES IN {db}."a b" """)
    assert len(proxy.requests) > 3
    for request in proxy.requests:
        expected = signature_by_botocore(request, Credentials(*values), "glue", "eu-west-1")
        assert request.headers["authorization"].endswith(f"Signature={expected}")
        assert request.headers["original-authorization"] == "Bearer given"
        assert request.headers["x-amz-security-token"] == "session"


def certificate(folder, address):
    """The files of a self-signed certificate and its key."""
    files = str(folder / f"{address}.crt"), str(folder / f"{address}.key")
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "group:P-256", "-nodes"]
    command += ["-subj", f"/CN={address}", "-addext", f"subjectAltName=IP:{address}"]
    subprocess.run(
        [*command, "-out", files[0], "-keyout", files[1]], check=True, capture_output=True
    )
    return files


def test_tls(client, java_rest, db, tmp_path):
    own, other = certificate(tmp_path, "127.0.0.1"), certificate(tmp_path, "127.0.0.2")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*own)
    with relay(urlsplit(java_rest.uri).port, context) as port:

        def with_tls(**settings):
            uri = f"https://127.0.0.1:{port}"
            return client({"uri": uri, "rest.client.max-retries": "0", "ssl": settings})

        assert with_tls(cabundle=own[0]).tuples(f"CREATE TABLE {db}.t AS SELECT 1; FROM {db}.t")
        assert "certificate" in with_tls().error("SHOW NAMESPACES")

        context.load_verify_locations(other[0])
        context.verify_mode = ssl.CERT_REQUIRED
        assert "cannot open" in with_tls(cabundle=own[0]).error("SHOW NAMESPACES")
        known = with_tls(cabundle=own[0], client={"cert": other[0], "key": other[1]})
        assert known.tuples(f"FROM {db}.t") == [(1,)]

        context.load_cert_chain(*other)
        assert "subject name" in with_tls(cabundle=other[0]).error("SHOW NAMESPACES")
