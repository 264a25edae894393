"""Plans that the server makes, read by Spark and PyIceberg, which then never open a manifest."""

import pytest
from pyiceberg.catalog import load_catalog

from tests.services.harness.serac_server import start_serac_server
from tests.services.server.api import Api

TABLE = "namespaces/db/tables/t"
ON_SERVER = {"scan-planning-mode": "server"}

# One file for each row, so a plan names exactly the rows that may pass.
ROWS = """(1, 'apple', 1.5, DATE '2026-01-01'), (2, 'berry', -0.0::DOUBLE, DATE '2026-02-01'),
          (3, NULL, 'NaN'::DOUBLE, DATE '2026-03-01'), (4, 'apricot', NULL, NULL)"""


@pytest.fixture(scope="module")
def fruit(new_serac):
    serac = new_serac()
    serac.sql(
        "CREATE NAMESPACE db;"
        "CREATE TABLE db.t (id BIGINT, Name STRING, weight DOUBLE, day DATE) PARTITIONED BY (id);"
        f"INSERT INTO db.t VALUES {ROWS}"
    )
    with start_serac_server(serac.warehouse) as server:
        yield Api(server.uri)


def ids_in(plan):
    return sorted(task["data-file"]["partition"][0] for task in plan["file-scan-tasks"])


def term(type, name, value=None):
    key = "values" if isinstance(value, list) else "value"
    return {"type": type, "term": name, **({} if value is None else {key: value})}


def no(child):
    return {"type": "not", "child": child}


ID = {"type": "reference", "id": 1}
NAME = {"type": "reference", "name": "Name"}
BUCKET = {"type": "transform", "transform": "bucket[2]", "term": "id"}


@pytest.mark.parametrize(
    ("filter", "ids"),
    [
        (True, [1, 2, 3, 4]),
        ({"type": "false"}, []),
        (term("lt-eq", "id", 2), [1, 2]),
        (term("in", "id", [1, 4, 9]), [1, 4]),
        (no(term("in", "id", [])), [1, 2, 3, 4]),
        ({"type": "gt", "left": ID, "right": {"type": "literal", "value": 2}}, [3, 4]),
        ({"type": "gt", "left": 2, "right": ID}, [1]),
        ({"type": "eq", "left": "berry", "right": NAME}, [2]),
        (
            {
                "type": "in",
                "child": ID,
                "values": {"type": "literals", "values": [3], "data-type": "long"},
            },
            [3],
        ),
        ({"type": "is-null", "child": NAME}, [3]),
        (term("starts-with", "Name", "ap"), [1, 4]),
        (term("not-starts-with", "Name", "ap"), [2, 3]),
        (term("not-eq", "Name", "apple"), [2, 3, 4]),
        (no(term("lt", "Name", "b")), [2, 3]),
        (no(term("not-eq", "Name", "apple")), [1]),
        (term("is-nan", "weight"), [3]),
        (term("not-nan", "weight"), [1, 2, 4]),
        (term("lt", "weight", 0.0), [2]),
        (no(term("gt", "weight", 1.0)), [2, 3, 4]),
        (term("gt", "day", "2026-01-31"), [2, 3]),
        (term("eq", "day", 20454), [1]),
        (no({"type": "or", "left": term("eq", "id", 1), "right": term("eq", "id", 2)}), [3, 4]),
        ({"type": "and", "left": no(term("eq", BUCKET, 0)), "right": term("lt", "id", 3)}, [1, 2]),
        (term("gt", "_pos", 5), [1, 2, 3, 4]),
        (no(term("lt", "id", 2.5)), [1, 2, 3, 4]),
    ],
    ids=str,
)
def test_filters(fruit, filter, ids):
    plan = fruit.ok("POST", f"{TABLE}/plan", {"filter": filter})
    assert (plan["status"], ids_in(plan)) == ("completed", ids)


def test_statistics_and_letter_case(fruit):
    body = {"filter": term("eq", "NAME", "berry"), "stats-fields": ["name"]}
    assert fruit.send("POST", f"{TABLE}/plan", body).status == 400
    [task] = fruit.ok("POST", f"{TABLE}/plan", body | {"case-sensitive": False})["file-scan-tasks"]
    assert task["data-file"]["lower-bounds"] == {"keys": [2], "values": [b"berry".hex()]}
    assert task["data-file"]["null-value-counts"] == {"keys": [2], "values": [0]}


def test_a_plan_is_fetched_again_until_it_is_cancelled(fruit):
    path = f"{TABLE}/plan/{fruit.ok('POST', f'{TABLE}/plan', {})['plan-id']}"
    assert ids_in(fruit.ok("GET", path)) == [1, 2, 3, 4]
    fruit.ok("DELETE", path)
    assert fruit.ok("GET", path) == {"status": "cancelled"}


def test_past_and_incremental_scans(api, serac):
    serac.sql("CREATE TABLE db.t (id BIGINT) PARTITIONED BY (id)")
    serac.sql(
        "INSERT INTO db.t VALUES (1); INSERT INTO db.t VALUES (2);"
        "DELETE FROM db.t WHERE id = 1; INSERT INTO db.t VALUES (3)"
    )
    first, second, _, last = (one["snapshot-id"] for one in api.metadata("db", "t")["snapshots"])
    serac.sql("ALTER TABLE db.t RENAME COLUMN id TO key")

    def plan(body):
        return ids_in(api.ok("POST", f"{TABLE}/plan", body))

    assert plan({}) == [2, 3]
    assert plan(
        {"snapshot-id": second, "use-snapshot-schema": True, "filter": term("lt", "id", 2)}
    ) == [1]
    assert plan({"start-snapshot-id": first, "end-snapshot-id": last}) == [2, 3]
    assert plan({"end-snapshot-id": second}) == [1, 2]
    backwards = {"start-snapshot-id": last, "end-snapshot-id": first}
    assert api.send("POST", f"{TABLE}/plan", backwards).status == 400


def test_a_partition_that_json_cannot_hold_is_refused(api, serac):
    serac.sql("CREATE TABLE db.t PARTITIONED BY (x) AS SELECT 'NaN'::DOUBLE AS x")
    answer = api.send("POST", f"{TABLE}/plan", {})
    assert answer.status == 406
    assert "scan-planning-mode to client" in answer.text


def test_a_large_plan_comes_in_pages_of_one_snapshot(api, serac):
    serac.sql("CREATE TABLE db.t (id BIGINT) PARTITIONED BY (id); INSERT INTO db.t FROM range(30)")
    # Each task repeats the filter.
    page = api.ok("POST", f"{TABLE}/plan", {"filter": term("in", "id", list(range(60_000)))})
    serac.sql("DELETE FROM db.t WHERE id > 0")
    pages = [ids_in(page)]
    with start_serac_server(serac.warehouse) as other:
        while "plan-tasks" in page:
            page = Api(other.uri).ok("POST", f"{TABLE}/tasks", {"plan-task": page["plan-tasks"][0]})
            pages.append(ids_in(page))
    assert len(pages) == 3
    assert sorted(sum(pages, [])) == list(range(30))


@pytest.mark.parametrize("version", [2, 3])
def test_spark_and_pyiceberg_read_by_its_plans(api, server, serac, spark, version):
    serac.sql(
        f"""CREATE TABLE db.t (id BIGINT, ts TIMESTAMPTZ, price DECIMAL(9, 2))
            PARTITIONED BY (day(ts), truncate(1000, price))
            TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read');
            INSERT INTO db.t SELECT i, to_timestamp(i * 10000), i / 4 FROM range(60) AS r(i);
            INSERT INTO db.t VALUES (60, NULL, NULL);
            DELETE FROM db.t WHERE id % 7 = 0"""
    )
    later = "ts >= '1970-01-03T00:00:00+00:00'"
    catalog = spark.add_catalog(server.properties() | ON_SERVER)
    table = load_catalog("rest", **server.properties(), **ON_SERVER).load_table("db.t")
    for condition in ("id >= 0", later):
        expected = serac.sql(f"SELECT id FROM db.t WHERE {condition} ORDER BY id")
        assert (
            spark.query(f"SELECT id FROM {catalog}.db.t WHERE {condition} ORDER BY id") == expected
        )
    # PyIceberg 0.12 cannot parse a task whose partition has a NULL.
    assert table.scan(later, ("id",)).to_arrow().sort_by("id").to_pylist() == expected
    assert sum(one.get("path", "").endswith("/plan") for one in server.events()) >= 3
