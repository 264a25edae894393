"""Who may use the server, and for what."""

import os
import shutil
import ssl
import subprocess
from base64 import b64encode
from contextlib import closing
from hashlib import sha256
from http.client import HTTPSConnection
from urllib.parse import urlencode, urlsplit
from uuid import uuid4

import pytest
from pyiceberg.catalog import load_catalog

from tests.services.harness.serac_server import start_serac_server
from tests.services.server.api import (
    SCHEMA,
    Api,
    appending,
    changing,
    identifier,
    setting,
    view_body,
)

FORBIDDEN = (403, "ForbiddenException")
EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange"


def entry(name, token, rights):
    return f"{name}:\n  sha256: {sha256(token.encode()).hexdigest()}\n  {rights}\n"


TOKENS = entry("etl", "etl-secret", "write: [shop]\n  read: hr.open") + entry(
    "analyst", "analyst-secret", 'read: "*"'
)


@pytest.fixture
def tokens(tmp_path):
    (tmp_path / "tokens.yaml").write_text(TOKENS)
    return tmp_path / "tokens.yaml"


@pytest.fixture
def server(tmp_path, tokens):
    with start_serac_server(
        tmp_path / "warehouse", {}, ["--tokens", tokens], token="root-secret"
    ) as started:
        yield started


@pytest.fixture
def root(server):
    api = Api(server.uri, server.token)
    for space in ("shop", "shopping", "hr", "hr%1Fopen"):
        api.create_namespace(*space.split("%1F"), owner="someone")
        api.create_table(space, "t")
    return api


def trade(api, headers=None, **form):
    return api.using(None).send("POST", "oauth/tokens", urlencode(form), **(headers or {}))


def issued(api, name, secret):
    answer = trade(api, grant_type="client_credentials", client_id=name, client_secret=secret)
    return answer.json["access_token"]


def basic(name, password):
    return {"authorization": "Basic " + b64encode(f"{name}:{password}".encode()).decode()}


def test_only_health_needs_no_token(root, server):
    stolen_hash = sha256(b"etl-secret").hexdigest()
    for api in map(root.using, (None, "wrong", "root-secre", stolen_hash)):
        assert api.ok("GET", "/health") == {"status": "ok"}
        for path in ("config", "namespaces", "namespaces/shop/tables/t", "/metrics", "nothing"):
            assert api.send("GET", path).error == (401, "NotAuthorizedException")
        assert api.send("GET", "/").status == 401
    # A browser would send this by itself, for any site.
    assert root.send("DELETE", "namespaces/shop/tables/t", **basic("", server.token)).status == 401
    assert "secre" not in server.process.log.read_text()


def test_rights_hold_for_a_namespace_and_those_inside(root):
    etl = root.using("etl-secret")
    assert etl.ok("GET", "namespaces")["namespaces"] == [["hr"], ["shop"]]
    assert etl.ok("GET", "namespaces/hr")["properties"] == {}
    assert etl.ok("GET", "namespaces/hr/tables")["identifiers"] == []
    etl.metadata("hr%1Fopen", "t")
    etl.create_namespace("shop", "inner")
    etl.create_table("shop%1Finner", "t")
    etl.ok("POST", "namespaces/shop/tables/t", setting(a="1"))

    def moving(source, destination):
        return {"source": identifier(source, "t"), "destination": identifier(destination, "u")}

    def together(space):
        return {
            "table-changes": [
                {"identifier": identifier(one, "t"), **setting(a="2")} for one in ("shop", space)
            ]
        }

    for request in [
        ("GET", "namespaces/shopping/tables"),
        ("GET", "namespaces/hr/tables/t"),
        ("GET", "namespaces/hr/tables/missing"),
        ("GET", "namespaces/shopping"),
        ("GET", "namespaces?parent=shopping"),
        ("POST", "namespaces/hr/tables/t/plan", {}),
        ("POST", "namespaces", {"namespace": ["other"]}),
        ("POST", "namespaces/hr%1Fopen/tables/t", setting(a="1")),
        ("POST", "namespaces/hr%1Fopen/views", view_body("v")),
        ("DELETE", "namespaces/hr%1Fopen/tables/t"),
        ("POST", "tables/rename", moving("hr", "shop")),
        ("POST", "tables/rename", moving("shop", "hr")),
        ("POST", "transactions/commit", together("hr")),
    ]:
        assert etl.send(*request).error == FORBIDDEN, request
    assert etl.send("GET", "/?namespace=hr&table=t").status == 403
    assert "shopping" not in etl.send("GET", "/").text
    assert root.metadata("shop", "t")["properties"]["a"] == "1"


def test_a_reader_changes_nothing(root):
    analyst = root.using("analyst-secret")
    for endpoint in analyst.ok("GET", "config")["endpoints"]:
        method, path = endpoint.replace("/{prefix}", "").split()
        path = path.replace("plan-id", "plan").format(
            namespace="shop", table="t", view="v", plan="p"
        )
        only_reads = method in ("GET", "HEAD") or path.endswith(
            ("/plan", "/p", "/tasks", "/metrics")
        )
        assert (analyst.send(method, path).status != 403) == only_reads, endpoint


def test_a_writer_stays_in_its_namespace_folder(root, tmp_path):
    etl = root.using("etl-secret")
    theirs = root.ok("GET", "namespaces/hr/tables/t")
    folder = theirs["metadata"]["location"]
    for path, body in [
        ("namespaces/shop/tables", {"name": "u", "schema": SCHEMA, "location": folder}),
        (
            "namespaces/shop/register",
            {"name": "u", "metadata-location": theirs["metadata-location"]},
        ),
        ("namespaces/shop/tables/t", changing({"action": "set-location", "location": folder})),
        ("namespaces/shop/tables/t", setting(**{"write.data.path": folder})),
        ("namespaces/shop/properties", {"updates": {"location": folder}}),
        ("namespaces", {"namespace": ["shop", "x"], "properties": {"location": folder}}),
    ]:
        assert etl.send("POST", path, body).error == FORBIDDEN, body
    etl.create_table("shop", "u", location=f"{tmp_path}/warehouse/shop/deep/u")


def test_a_writer_stays_out_of_a_table_that_has_left_its_namespace(root, serac, tmp_path):
    etl = root.using("etl-secret")
    serac.sql("INSERT INTO shop.t VALUES (1); ALTER TABLE shop.t RENAME TO hr.moved")
    theirs = root.metadata("hr", "moved")
    their_list = theirs["snapshots"][0]["manifest-list"]
    for location in (theirs["location"], f"{theirs['location']}/data"):
        body = {"name": "t", "schema": SCHEMA, "location": location}
        assert etl.send("POST", "namespaces/shop/tables", body).error == FORBIDDEN
    own = etl.create_table("shop", "t")
    assert own["location"].startswith(theirs["location"] + "-")
    table = "namespaces/shop/tables/t"
    assert etl.send("POST", table, appending(own, their_list)).error == FORBIDDEN

    copy = shutil.copy(their_list.removeprefix("file://"), own["location"].removeprefix("file://"))
    etl.ok("POST", table, appending(own, copy))
    assert etl.send("POST", f"{table}/plan", {}).error == FORBIDDEN
    assert "may not read" in etl.send("GET", "/?namespace=shop&table=t").text
    etl.ok("DELETE", f"{table}?purgeRequested=true")
    assert serac.tuples("FROM hr.moved") == [(1,)]


def test_a_writer_cannot_shed_its_namespaces_location(root, server):
    root.create_namespace("shop", "placed", location=f"{server.warehouse}/elsewhere")
    assert root.using("etl-secret").send("DELETE", "namespaces/shop%1Fplaced").error == FORBIDDEN


def test_the_repeat_of_a_commit_is_not_called_a_failure_for_its_token(root):
    commit = ("POST", "namespaces/shop/tables/t", setting(a="1"))
    key = {"idempotency_key": str(uuid4())}
    assert root.using("expired").send(*commit, **key).status == 401
    root.ok(*commit, **key)
    assert root.using("expired").send(*commit, **key).error == (500, "CommitStateUnknownException")


def test_client_credentials(root, server, client):
    properties = {"type": "rest", "uri": server.uri, "credential": "etl:etl-secret"}
    client(properties).sql("INSERT INTO shop.t VALUES (7)")
    table = load_catalog("rest", **properties).load_table("shop.t")
    assert table.scan().to_arrow().to_pylist() == [{"id": 7}]
    assert "may not read" in client(properties).error("FROM hr.t")

    grant = {"grant_type": "client_credentials"}
    assert trade(root, basic("etl", "etl-secret"), **grant).json["expires_in"] == 3600
    for name, secret in [("etl", "wrong"), ("analyst", "etl-secret"), ("etl", "")]:
        answer = trade(root, client_id=name, client_secret=secret, **grant)
        assert (answer.status, answer.json["error"]) == (401, "invalid_client")
    assert trade(root, grant_type="password").json["error"] == "unsupported_grant_type"


def test_a_listing_shows_what_a_token_may_read(root, server, client):
    shopper = client(server.properties() | {"token": "etl-secret"})
    assert len(shopper.sql("SHOW TABLES")) == 2


def test_an_issued_token_is_renewed_but_cannot_be_altered(root):
    token = issued(root, "etl", "etl-secret")
    renewed = trade(root, grant_type=EXCHANGE, subject_token=token).json["access_token"]
    root.using(renewed).metadata("shop", "t")
    prefix, name, expiry, signature = token.split("_")
    for parts in [(b"serac".hex(), expiry, signature), (name, f"{expiry}0", signature)]:
        altered = "_".join([prefix, *parts])
        assert root.using(altered).send("GET", "namespaces").status == 401
        assert trade(root, grant_type=EXCHANGE, subject_token=altered).status == 401


def test_an_issued_token_works_on_every_server_of_the_database(root, tokens, tmp_path):
    with start_serac_server(tmp_path / "warehouse", {}, ["--tokens", tokens]) as other:
        assert Api(other.uri, issued(root, "etl", "etl-secret")).metadata("shop", "t")


def test_a_changed_file_revokes_and_a_faulty_one_changes_nothing(root, server, tokens):
    def rewrite(text, event):
        tokens.with_suffix(".new").write_text(text)
        tokens.with_suffix(".new").replace(tokens)
        server.process.wait_until(lambda: any(one["event"] == event for one in server.events()))

    users = [root.using("etl-secret"), root.using(issued(root, "etl", "etl-secret"))]
    rewrite("etl: [", "error")
    assert [api.send("GET", "namespaces").status for api in users] == [200, 200]
    rewrite(entry("etl", "next-secret", "write: shop"), "tokens-loaded")
    assert [api.send("GET", "namespaces").status for api in users] == [401, 401]
    root.using("next-secret").metadata("shop", "t")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "each token's name"),
        ("etl:\n  sha256: plain-secret\n", "64 hexadecimal digits"),
        ("etl:\n  token: plain-secret\n", "none of sha256, read and write"),
        (entry("etl", "", "read: a"), "empty token"),
        (entry("etl", "a", "read: shop.*"), "not a namespace"),
        (entry("etl", "a", "read:"), "take a namespace"),
        (entry("etl", "a", "read: a") + entry("bi", "a", "read: b"), "an earlier one"),
    ],
)
def test_a_faulty_tokens_file_stops_the_start(serac, tokens, text, complaint):
    tokens.write_text(text)
    done = serac.run("serve", "--port=0", "--tokens", tokens)
    assert done.returncode == 1
    assert complaint in done.stderr
    assert "plain-secret" not in done.stderr


def test_a_tokens_file_as_windows_saves_it(tokens):
    tokens.write_bytes(b"\xef\xbb\xbf" + TOKENS.replace("\n", "\r\n").encode())
    with start_serac_server(None, {}, ["--tokens", tokens]) as server:
        assert issued(Api(server.uri), "etl", "etl-secret")


def test_only_loopback_goes_without_authentication(serac):
    done = serac.run("serve", "--port=0", "--host=0.0.0.0")
    assert (done.returncode, done.stdout) == (1, "")
    assert "needs authentication" in done.stderr
    assert "empty" in serac.run("serve", "--port=0", env=os.environ | {"SERAC_TOKEN": ""}).stderr
    assert not serac.warehouse.exists()


def test_a_server_without_tokens_is_closed_to_web_pages():
    with start_serac_server() as server:
        assert urlsplit(server.uri).hostname == "127.0.0.1"
        api = Api(server.uri)
        assert (
            api.send("POST", "namespaces", {"namespace": ["a"]}, origin="https://example.com").error
            == FORBIDDEN
        )
        assert api.send("GET", "namespaces", host="example.com:8181").error == FORBIDDEN
        for host in ("localhost:8181", "[::1]:8181"):
            assert api.ok("GET", "namespaces", host=host)["namespaces"] == []


def test_tls(tmp_path, serac, monkeypatch):
    for overrides_cabundle in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(overrides_cabundle, raising=False)
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=serac"
    make += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*make.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True
    )
    with start_serac_server(
        None, {}, ["--tls-cert", certificate, "--tls-key", key], token="t"
    ) as server:
        assert server.uri.startswith("https://")
        catalog = load_catalog("rest", **server.properties(), ssl={"cabundle": str(certificate)})
        long = {f"key{number}": "x" * 900 for number in range(1000)}
        catalog.create_namespace("db", long)
        assert catalog.load_namespace_properties("db") == long
        with pytest.raises(OSError):
            Api(server.uri).send("GET", "/health")
        trust = ssl.create_default_context(cafile=certificate)
        with closing(HTTPSConnection(urlsplit(server.uri).netloc, context=trust)) as idle:
            idle.request("GET", "/health")
            assert idle.getresponse().status == 200
            server.child.terminate()
            assert server.child.wait(10) == 0
    assert "key" in serac.run("serve", "--tls-cert", certificate, "--tls-key", certificate).stderr
    assert "both" in serac.run("serve", "--tls-cert", certificate).stderr
