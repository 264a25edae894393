"""How the client speaks to a REST catalog: Java's server, behind a proxy that changes its ways."""

import json
from pathlib import Path

import pytest

from tests.services.catalogs.fronts import (
    ask,
    first,
    is_commit,
    is_config,
    path_of,
    query_of,
    refusal,
    reply,
    with_config,
)
from tests.services.harness.processes import free_port
from tests.services.harness.proxy import Answer, Cut, Drop, Proxy


@pytest.fixture
def kind(kind_named):
    return kind_named("java_rest")


@pytest.fixture
def proxy(java_rest):
    with Proxy(java_rest.uri) as proxy:
        yield proxy


@pytest.fixture
def proxied(client, proxy):
    return client({"uri": proxy.endpoint})


@pytest.fixture
def t(program, db):
    program.sql(f"CREATE TABLE {db}.t AS SELECT 1 AS id")
    return f"{db}.t"


def test_the_server_chooses_a_prefix_for_the_warehouse(client, java_rest, proxy, t):
    def rule(request):
        if is_config(request):
            assert request.target == "/api/v1/config?warehouse=a%20b"
            return reply({"defaults": {}, "overrides": {"prefix": "main%7Ca/b"}})
        assert request.target.startswith("/api/v1/main%7Ca/b/")
        status, content = ask(java_rest, request, "/v1" + request.target[18:])
        return reply(content, status)

    proxy.rule = rule
    proxied = client({"uri": f"{proxy.endpoint}/api/", "warehouse": "a b", "prefix": "mine"})
    assert proxied.tuples(f"INSERT INTO {t} VALUES (2); SELECT sum(id) FROM {t}")[-1] == (3,)


def test_settings_lie_between_the_servers_defaults_and_overrides(client, java_rest, proxy):
    defaults = {"header.a": "default", "header.b": "default"}
    proxy.rule = with_config(java_rest, defaults=defaults, overrides={"header.c": "override"})
    client({"uri": proxy.endpoint, "header.B": "own", "header.c": "own"}).sql("SHOW NAMESPACES")
    assert [proxy.requests[-1].headers[name] for name in "abc"] == ["default", "own", "override"]


def test_the_server_sends_clients_elsewhere(java_rest, proxy, proxied, t):
    proxy.rule = with_config(java_rest, overrides={"uri": java_rest.uri})
    assert proxied.tuples(f"FROM {t}") == [(1,)]
    assert len(proxy.requests) == 1


def test_names_are_escaped_in_paths(java_rest, proxy, proxied, db):
    proxy.rule = with_config(java_rest, overrides={})
    proxied.sql(f'CREATE NAMESPACE {db}."a b"; CREATE TABLE {db}."a b"."c+d" (id int)')
    assert proxy.requests[-1].target == f"/v1/namespaces/{db}%1Fa%20b/tables/c%2Bd"


def test_a_level_cannot_hold_the_servers_separator(java_rest, proxy, proxied, program, db):
    program.sql(f"CREATE NAMESPACE {db}.a")
    proxy.rule = with_config(java_rest, overrides={"namespace-separator": "%2E"})
    assert "does not exist" in proxied.error(f'DROP NAMESPACE "{db}.a"')
    assert program.tuples(f"SHOW NAMESPACES IN {db}") == [(f"{db}.a",)]


def test_listings_come_in_pages(client, proxy, program, db):
    names = list("abcde")
    each = "CREATE TABLE {0}.t{1} (id int); CREATE VIEW {0}.v{1} AS SELECT 1; CREATE SCHEMA {0}.{1}"
    program.sql(";".join(each.format(db, name) for name in names))
    paged = client({"uri": proxy.endpoint, "rest-page-size": "2"})
    for what, place in ("TABLES", 1), ("VIEWS", 1), ("NAMESPACES", 0):
        proxy.requests.clear()
        assert [row[place][-1] for row in paged.tuples(f"SHOW {what} IN {db}")] == names
        assert sum("pageToken" in query_of(request) for request in proxy.requests) == 3


def test_pages_that_never_end_are_an_error(proxy, proxied):
    page = reply({"namespaces": [["a"]], "next-page-token": "again"})
    proxy.rule = lambda request: None if is_config(request) else page
    assert "go round in a circle" in proxied.error("SHOW NAMESPACES")


def test_a_query_and_an_insert_ask_only_for_their_table(proxy, proxied, db, t):
    proxied.sql(f"FROM {t}")
    assert [path_of(request) for request in proxy.requests[1:]] == [f"/v1/namespaces/{db}/tables/t"]
    proxy.requests.clear()
    proxied.sql(f"INSERT INTO {t} VALUES (2)")
    assert {path_of(request) for request in proxy.requests[1:]} == {f"/v1/namespaces/{db}/tables/t"}


def test_a_misspelt_name_lists_no_other_namespace(proxy, proxied, db, t):
    assert 'Did you mean "t"' in proxied.error(f"FROM {db}.tt")
    assert all(f"/namespaces/{db}" in request.target for request in proxy.requests[1:])


def test_a_server_that_creates_tables_only_alone(proxied, program, db, t):
    both = f"BEGIN; INSERT INTO {t} VALUES (2); CREATE TABLE {db}.u (id int); COMMIT"
    assert "cannot create a table together with changes to others" in proxied.error(both)
    assert program.tuples(f"FROM {t}") == [(1,)]


def test_an_unchanged_table_is_not_sent_again(proxy, proxied, t):
    script = f"FROM {t}; FROM {t}; INSERT INTO {t} VALUES (2); SELECT sum(id) FROM {t}"
    assert proxied.tuples(script)[-1] == (3,)
    assert [request.status for request in proxy.requests[1:3]] == [200, 304]


def test_creation_is_staged_and_commits_once(proxy, proxied, db):
    proxied.sql(f"CREATE TABLE {db}.t AS SELECT 1 AS id")
    staging, commit = (json.loads(one.body) for one in proxy.requests if one.method == "POST")
    assert staging["stage-create"] is True
    assert commit["requirements"] == [{"type": "assert-create"}]
    assert "add-snapshot" in [update["action"] for update in commit["updates"]]


def test_what_the_server_does_not_offer_is_refused(java_rest, proxy, proxied, db, t):
    offered = ["GET /v1/{prefix}/namespaces/{namespace}/tables/{table}"]
    proxy.rule = with_config(java_rest, endpoints=offered)
    assert "has no views" in proxied.error(f"CREATE VIEW {db}.v AS SELECT 1")
    both = f"BEGIN; INSERT INTO {t} VALUES (2); CREATE TABLE {db}.u (id int); COMMIT"
    assert "cannot commit tables together" in proxied.error(both)
    assert not any(map(is_commit, proxy.requests))


@pytest.mark.parametrize("place", ["catalog", "table"])
def test_planning_on_the_server_is_refused(java_rest, proxy, proxied, t, place):
    mode = {"scan-planning-mode": "server"}
    proxy.rule = (
        with_config(java_rest, overrides=mode)
        if place == "catalog"
        else lambda request: reply(ask(java_rest, request)[1] | {"config": mode})
    )
    assert "scan-planning-mode" in proxied.error(f"FROM {t}")


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (refusal(403, "Not for you"), "Not for you (HTTP 403)"),
        (Answer(200, body=b"<html>Log in</html>"), "reply cannot be used"),
        (reply({"metadata": {}}), "reply cannot be used"),
        (Answer(302, {"location": "/elsewhere"}), "HTTP 302"),
    ],
)
def test_a_bad_reply_is_reported(proxy, proxied, t, answer, complaint):
    proxy.rule = lambda request: None if is_config(request) else answer
    assert complaint in proxied.error(f"FROM {t}")


def test_a_server_that_is_down_is_named(client):
    address = f"127.0.0.1:{free_port()}"
    down = client({"uri": f"http://{address}", "rest.client.max-retries": "0"})
    assert f"cannot open the REST catalog at {address}" in down.error("SHOW NAMESPACES")


@pytest.mark.parametrize("fault", [Answer(503), Answer(429), Drop(), Cut(10)], ids=repr)
def test_reads_are_tried_again(proxy, proxied, t, fault):
    proxy.rule = first(lambda request: not is_config(request), fault, times=2)
    assert proxied.tuples(f"FROM {t}") == [(1,)]


AFTER = [Answer(503, forward=True), Answer(500, forward=True), Drop(forward=True), Cut(10)]
BEFORE = [Answer(503), Answer(429), Drop()]


def short_name(fault):
    when = "before" if fault in BEFORE else "after"
    return f"{getattr(fault, 'status', type(fault).__name__)}-{when}"


def assert_holds(program, t, ids):
    """Each row came with a snapshot of its own."""
    rows = program.tuples(f"FROM {t} ORDER BY id; SELECT count(*) FROM {t}.snapshots")
    assert rows == [(value,) for value in [*ids, len(ids)]]


@pytest.mark.parametrize("fault", AFTER + BEFORE, ids=short_name)
def test_rows_are_committed_once_despite_a_fault(proxy, proxied, program, db, t, fault):
    for statement in (
        f"INSERT INTO {t} VALUES (2)",
        f"CREATE TABLE {db}.u AS SELECT 1 AS id",
        f"BEGIN; INSERT INTO {t} VALUES (3); INSERT INTO {db}.u VALUES (3); COMMIT",
        f"CREATE TABLE {db}.empty (id int); FROM {db}.empty",
    ):
        proxy.rule = first(is_commit, fault)
        proxied.sql(statement)
    assert_holds(program, t, [1, 2, 3])
    assert_holds(program, f"{db}.u", [1, 3])


def test_a_lost_reply_is_made_good_after_another_writers_commit(
    java_rest, proxy, proxied, program, t
):
    def rule(request):
        if is_commit(request):
            proxy.rule = None
            ask(java_rest, request)
            program.sql(f"INSERT INTO {t} VALUES (3)")
            return Answer(504)

    proxy.rule = rule
    proxied.sql(f"INSERT INTO {t} VALUES (2)")
    assert_holds(program, t, [1, 2, 3])


def test_a_commit_that_lands_late_finds_its_files(client, java_rest, proxy, program, t):
    proxy.rule = lambda request: Answer(504) if is_commit(request) else None
    hasty = client({"uri": proxy.endpoint, "rest.client.max-retries": "1"})
    assert "may or may not have made the change" in hasty.error(f"INSERT INTO {t} VALUES (2)")
    assert [ask(java_rest, one)[0] for one in proxy.requests if is_commit(one)] == [200, 409]
    assert_holds(program, t, [1, 2])


def test_a_refused_commit_leaves_no_files(java_rest, proxy, proxied, db, t):
    folder = Path(java_rest.warehouse, db, "t")
    before = set(folder.rglob("*"))
    proxy.rule = first(is_commit, refusal(403, "Read only"))
    assert "Read only" in proxied.error(f"INSERT INTO {t} VALUES (2)")
    assert before and set(folder.rglob("*")) == before


def test_a_refused_repeat_deletes_nothing_while_the_table_cannot_be_seen(
    client, java_rest, proxy, program, t
):
    def rule(request):
        if is_commit(request):
            is_repeat = sum(map(is_commit, proxy.requests)) > 1
            return refusal(409, "Moved") if is_repeat else Answer(500, forward=True)
        return Answer(503) if any(map(is_commit, proxy.requests)) else None

    proxy.rule = with_config(java_rest, rule, **{"idempotency-key-lifetime": "PT30M"})
    hasty = client({"uri": proxy.endpoint, "rest.client.max-retries": "1"})
    assert "may or may not" in hasty.error(f"INSERT INTO {t} VALUES (2)")
    assert_holds(program, t, [1, 2])


def test_a_failed_login_after_a_lost_reply_deletes_nothing(client, proxy, program, t):
    def rule(request):
        if sum(map(is_commit, proxy.requests)) == 1 and is_commit(request):
            return Drop(forward=True)
        if any(map(is_commit, proxy.requests)):
            return refusal(401, "Expired")
        is_login = path_of(request).endswith("/tokens")
        return reply({"access_token": "short-lived", "token_type": "bearer"}) if is_login else None

    proxy.rule = rule
    user = client({"uri": proxy.endpoint, "credential": "id:secret"})
    assert "may or may not" in user.error(f"INSERT INTO {t} VALUES (2)")
    assert_holds(program, t, [1, 2])


@pytest.mark.parametrize("fault", [Answer(503, forward=True), Drop(forward=True)], ids=short_name)
def test_a_change_that_cannot_be_checked_is_not_sent_again(proxy, proxied, t, fault):
    proxy.rule = first(lambda request: request.method == "DELETE", fault)
    assert "may or may not have made the change" in proxied.error(f"DROP TABLE {t} PURGE")
    assert sum(request.method == "DELETE" for request in proxy.requests) == 1


@pytest.mark.parametrize("fault", [Answer(503), Answer(503, forward=True)], ids=short_name)
def test_with_idempotency_keys_any_change_is_sent_again(java_rest, proxy, proxied, db, t, fault):
    def is_rename(request):
        return path_of(request).endswith("/rename")

    lifetime = {"idempotency-key-lifetime": "PT30M"}
    proxy.rule = with_config(java_rest, first(is_rename, fault), **lifetime)
    assert proxied.tuples(f"ALTER TABLE {t} RENAME TO u; FROM {db}.u") == [(1,)]
    keys = [request.headers["idempotency-key"] for request in filter(is_rename, proxy.requests)]
    assert keys == [keys[0]] * 2 and keys[0][14] == "7"


@pytest.mark.parametrize(
    "rival",
    [
        "INSERT INTO {t} VALUES (3)",
        "INSERT INTO {t}.branch_side VALUES (3)",
        "ALTER TABLE {t} ADD COLUMN other int",
    ],
)
def test_a_lost_race_is_run_again(proxy, proxied, program, t, rival):
    program.sql(f"ALTER TABLE {t} CREATE BRANCH side")

    def rule(request):
        if is_commit(request):
            proxy.rule = None
            program.sql(rival.format(t=t))

    proxy.rule = rule
    proxied.sql(f"INSERT INTO {t} (id) VALUES (2)")
    assert [request.status for request in proxy.requests if is_commit(request)] == [409, 200]
    assert program.tuples(f"SELECT id FROM {t} WHERE id < 3 ORDER BY id") == [(1,), (2,)]
