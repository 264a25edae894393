"""`serac ingest` on the events that a real Debezium makes of a real PostgreSQL's changes."""

import json
import random
from contextlib import closing
from dataclasses import dataclass
from uuid import UUID

import psycopg2
import psycopg2.extras
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog

from tests.services.harness.debezium import start_debezium
from tests.services.harness.postgres import start_postgres

# For each column, its type in PostgreSQL and the one that it must get in Iceberg.
COLUMNS = {
    "id": ("int PRIMARY KEY", "int"),
    "region": ("text NOT NULL", "string"),
    "born": ("date", "date"),
    "opens": ("time", "time"),
    "coarse": ("timestamp(3)", "timestamp"),
    "fine": ("timestamp(6)", "timestamp"),
    "instant": ("timestamptz", "timestamptz"),
    "price": ("numeric(12, 3)", "decimal(12, 3)"),
    "plain": ("numeric", "string"),
    "token": ("uuid", "uuid"),
    "blob": ("bytea", "binary"),
    "counts": ("int[]", "list<int>"),
    "tags": ("text[]", "list<string>"),
    "document": ("json", "string"),
    "ratio": ("real", "float"),
}
RECENT = """'2026-03-01', '23:59:59.999999', '2026-03-01 12:00:00.123',
    '2026-03-01 12:00:00.123456', '2026-03-01 12:00:00.123456+05:30', 123456789.125,
    12345678901234567890123456789012345678901234.50, 'f81d4fae-7dec-11d0-a765-00a0c91e6bf6',
    '\\x00ff80', '{1,NULL,-2147483648}', '{"é 🧊",NULL,""}', '{"a": [1, "\\""]}', 0.1"""
EARLY = """'1969-12-31', '00:00:00', '1969-12-31 23:59:59.999', '1901-02-03 04:05:06.000007',
    '1969-12-31 23:59:59.999999+00', -0.128, -0.0050, '00000000-0000-0000-0000-000000000000',
    '', '{}', '{}', 'null', -3.4028235e38"""
NULLS = ", ".join(["NULL"] * (len(COLUMNS) - 2))
VALUES = ", ".join(list(COLUMNS)[2:])

SNAPSHOT = f"""
    CREATE TABLE items ({", ".join(f"{name} {kind}" for name, (kind, _) in COLUMNS.items())});
    INSERT INTO items VALUES (1, 'eu', {RECENT}), (2, 'us', {EARLY}), (3, 'eu', {NULLS})"""
CHANGES = {
    "inserts": f"""INSERT INTO items VALUES
        (4, 'us', {RECENT}), (5, 'eu', {EARLY}), (6, 'us', {NULLS}), (7, 'eu', {RECENT})""",
    "updates": f"""
        UPDATE items SET ({VALUES}) = ({EARLY}) WHERE id = 3;
        UPDATE items SET ({VALUES}) = ({NULLS}) WHERE id = 4;
        UPDATE items SET price = -999999999.999, plain = 100, ratio = 16777216 WHERE id = 1;
        UPDATE items SET price = price + 1 WHERE id = 1""",
    "moves": """
        UPDATE items SET id = 20 WHERE id = 2;
        UPDATE items SET region = 'asia' WHERE id = 1""",
    "deletes": f"""
        DELETE FROM items WHERE id IN (5, 6);
        INSERT INTO items VALUES (6, 'eu', {RECENT}), (8, 'eu', {EARLY});
        DELETE FROM items WHERE id = 8""",
    "new column": """
        ALTER TABLE items ADD COLUMN note text;
        UPDATE items SET note = 'added' WHERE id = 20""",
}

# Values that PostgreSQL stores out of line, and leaves out of an update that does not change them.
LARGE = {
    "body": ("text", "repeat('long ', 2000)"),
    "blob": ("bytea", "repeat('long ', 2000)::bytea"),
    "document": ("json", "to_json(repeat('long ', 2000))"),
    "tags": ("text[]", "array_fill('long'::text, '{2000}')"),
    "counts": ("int[]", "array_fill(7, '{2000}')"),
    "totals": ("bigint[]", "array_fill(7::bigint, '{2000}')"),
    "tokens": ("uuid[]", "array_fill(gen_random_uuid(), '{2000}')"),
}
TOASTED = {"toasted_full": "FULL", "toasted_default": "DEFAULT"}

BY_LSN = ("--order-by", "source.lsn")
UNITS = {"born": "days", "opens": "micros", "coarse": "millis", "fine": "micros"}
UNITS |= {"price": "base64"}
WITHOUT_SCHEMAS = [
    *(f"--type={name}={kind}" for name, (_, kind) in COLUMNS.items()),
    *(f"--read-as={name}={unit}" for name, unit in UNITS.items()),
]


@dataclass(frozen=True)
class Step:
    """What the table items held after a change, and how many events it had made by then."""

    name: str
    rows: list
    events: int


def plain(value):
    match value:
        case list():
            return [plain(item) for item in value]
        case UUID():
            return value.bytes
        case memoryview():
            return bytes(value)
    return value


def comparable(rows):
    kept = [{name: plain(row[name]) for name in row if name != "_source_lsn"} for row in rows]
    return sorted(kept, key=lambda row: row["id"])


def rows_in(postgres, table):
    """With json as its text, and a real at its exact value. Debezium trims a plain numeric."""
    forms = {"json": "{}::text", "numeric": "trim_scale({})::text", "real": "{}::float8"}
    columns = postgres.query(
        "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute "
        f"WHERE attrelid = '{table}'::regclass AND attnum > 0"
    )
    selected = ", ".join(
        f"{forms.get(kind, '{}').format(name)} AS {name}" for name, kind in columns
    )
    with closing(psycopg2.connect(postgres.uri)) as connection:
        psycopg2.extras.register_uuid(conn_or_curs=connection)
        cursor = connection.cursor(cursor_factory=psycopg2.extras.RealDictCursor)
        cursor.execute(f"SELECT {selected} FROM {table}")
        return comparable(cursor.fetchall())


@pytest.fixture(scope="module")
def debezium(kafka):
    large = ", ".join(f"{name} {kind} STORAGE EXTERNAL" for name, (kind, _) in LARGE.items())
    with start_postgres({"wal_level": "logical"}) as postgres:
        postgres.query(SNAPSHOT)
        for table, identity in TOASTED.items():
            postgres.query(
                f"CREATE TABLE {table} (id text PRIMARY KEY, version int, {large});"
                f"ALTER TABLE {table} REPLICA IDENTITY {identity}"
            )
        with start_debezium(postgres, kafka, ["items", *TOASTED]) as service:
            yield service


@pytest.fixture(scope="module")
def steps(debezium):
    def step(name):
        debezium.catch_up()
        (events,) = debezium.topic("items").end_offsets()
        return Step(name, rows_in(debezium.postgres, "items"), events)

    done = [step("snapshot")]
    for name, sql in CHANGES.items():
        debezium.postgres.query(sql)
        done.append(step(name))
    return done


@pytest.fixture(scope="module")
def toasted(debezium):
    """Each table has a row for each large value, named for its column, and then updated."""
    for table in TOASTED:
        for name, (_, value) in LARGE.items():
            insert = f"INSERT INTO {table} (id, version, {name}) VALUES ('{name}', 1, {value})"
            debezium.postgres.query(insert)
        debezium.postgres.query(f"UPDATE {table} SET version = 2")
    debezium.catch_up()
    return debezium


def try_ingest(serac, topic, *arguments):
    source = ("--from", topic.url, "--stop-at-end", "--input-format", "debezium")
    return serac.run("ingest", *source, "--into", "db.t", *arguments)


def ingest(serac, topic, *arguments):
    done = try_ingest(serac, topic, *arguments)
    assert done.returncode == 0, done.stderr


def ingest_items(serac, topic, schemas, *arguments):
    typing = [] if schemas else WITHOUT_SCHEMAS
    ingest(serac, topic, "--partition-by", "region", *typing, *arguments)


def copy(records, topic):
    topic.produce_all((record.key, record.value, None) for record in records)


def pyiceberg_table(serac):
    uri = f"sqlite:///{serac.warehouse}/catalog.db"
    return SqlCatalog("default", uri=uri, warehouse=f"file://{serac.warehouse}").load_table("db.t")


def assert_holds(serac, rows, when=""):
    file = serac.warehouse.parent / "rows.parquet"
    serac.sql(f"COPY (FROM db.t) TO '{file}'")
    assert comparable(pq.read_table(file).to_pylist()) == rows, when
    assert comparable(pyiceberg_table(serac).scan().to_arrow().to_pylist()) == rows, when


both_encodings = pytest.mark.parametrize("schemas", [True, False], ids=["schemas", "bare"])
both_orders = pytest.mark.parametrize("order", [(), BY_LSN], ids=["by offset", "by lsn"])


def test_debezium_sends_every_kind_of_event(debezium, steps):
    values = [record.value for record in debezium.topic("items").read_all()]
    kinds = {value and json.loads(value)["payload"]["op"] for value in values}
    assert kinds == {"r", "c", "u", "d", None}


@both_encodings
@both_orders
def test_the_table_equals_postgresql_after_each_change(serac, debezium, steps, schemas, order):
    records = debezium.topic("items", schemas).read_all()
    topic, copied = debezium.kafka.new_topic(), 0
    for step in steps:
        copy(records[copied : step.events], topic)
        copied = step.events
        ingest_items(serac, topic, schemas, *order)
        assert_holds(serac, step.rows, step.name)


@both_encodings
@both_orders
def test_all_changes_at_once_give_the_same_rows_and_types(serac, debezium, steps, schemas, order):
    ingest_items(serac, debezium.topic("items", schemas), schemas, *order)
    assert_holds(serac, steps[-1].rows)
    schema = pyiceberg_table(serac).schema()
    types = {name: kind for name, (_, kind) in COLUMNS.items()} | {"note": "string"}
    types |= {"_source_lsn": "long"} if order else {}
    assert {field.name: str(field.field_type) for field in schema.fields} == types
    assert schema.identifier_field_names() == {"id"}


@both_encodings
def test_by_lsn_events_may_come_in_any_order_and_twice(serac, debezium, steps, schemas):
    records = debezium.topic("items", schemas).read_all()
    topic = debezium.kafka.new_topic()
    # Each row's first event comes again after its last, in a later commit.
    for part in (random.Random(1).sample(records, len(records)), records[::-1]):
        copy(part, topic)
        ingest_items(serac, topic, schemas, *BY_LSN)
        assert_holds(serac, steps[-1].rows)


def test_with_replica_identity_full_large_values_outlast_an_update(serac, toasted):
    ingest(serac, toasted.topic("toasted_full"))
    assert_holds(serac, rows_in(toasted.postgres, "toasted_full"))


def test_an_update_without_its_large_value_stops_the_job(serac, toasted):
    done = try_ingest(serac, toasted.topic("toasted_default"))
    assert done.returncode == 1
    assert "REPLICA IDENTITY FULL" in done.stderr


@both_encodings
def test_updates_without_their_large_values_are_dead_letters(serac, toasted, schemas):
    typing = () if schemas else ("--read-as=blob=base64", "--type=tokens=list<uuid>")
    ingest(serac, toasted.topic("toasted_default", schemas), "--dead-letters", "db.bad", *typing)
    refused = serac.tuples("SELECT key FROM db.bad WHERE reason LIKE '%REPLICA IDENTITY FULL%'")
    keys = [json.loads(key) for (key,) in refused]
    assert sorted(key.get("payload", key)["id"] for key in keys) == sorted(LARGE)
    rows = rows_in(toasted.postgres, "toasted_default")
    assert_holds(serac, [row | {"version": 1} for row in rows])
