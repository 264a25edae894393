"""A name that another writer has taken, in a transaction that has not committed yet."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg2
import pytest

TABLE = "iceberg_tables VALUES ('default', 'db', 'taken', 'nowhere')"
NAMESPACE = "iceberg_namespace_properties VALUES ('default', 'taken', 'exists', 'true')"


@pytest.mark.parametrize(
    ("statement", "rival", "name"),
    [
        ("CREATE TABLE db.taken AS SELECT 1 AS id", TABLE, "table or view db.taken"),
        ("CREATE VIEW db.taken AS SELECT 1 AS id", TABLE, "table or view db.taken"),
        ("ALTER TABLE db.t RENAME TO db.taken", TABLE, "table or view db.taken"),
        ("CREATE NAMESPACE taken", NAMESPACE, "namespace taken"),
    ],
)
def test_the_loser_is_told_what_exists(client, postgres, tmp_path, statement, rival, name):
    database = postgres.new_database()
    program = client({"uri": database.uri, "warehouse": str(tmp_path / "files")})
    program.sql("CREATE NAMESPACE db; CREATE TABLE db.t (id int)")
    waiting = (
        "SELECT 1 FROM pg_stat_activity"
        " WHERE datname = current_database() AND wait_event = 'transactionid'"
    )
    with ThreadPoolExecutor(1) as pool, closing(psycopg2.connect(database.uri)) as connection:
        connection.cursor().execute(f"INSERT INTO {rival}")
        said = pool.submit(program.error, statement)
        while not said.done() and not database.query(waiting):
            time.sleep(0.02)
        connection.commit()
        assert f"{name} already exists" in said.result()
