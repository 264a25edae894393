"""Engines without the key read the other columns, and fail on an encrypted one."""

import duckdb
import pytest

from tests.interop.warehouse import local_path


@pytest.fixture
def with_keys(serac, tmp_path):
    setting = f"--conf=encryption.keyfile={tmp_path / 'keys'}"
    assert serac.program.run("keys", "create", "main", setting).returncode == 0
    return lambda text: serac.program.tuples(text, setting)


@pytest.fixture
def people(with_keys, table):
    with_keys(f"""
        CREATE TABLE {table} TBLPROPERTIES (
            'serac.encryption.columns' = 'email,phones', 'serac.encryption.key-id' = 'main',
            'write.parquet.row-group-limit' = '400', 'write.parquet.page-row-limit' = '50')
        AS SELECT 'a' || i AS email, i AS id, ['1', '2'] AS phones, 'c' || i % 3 AS country
        FROM range(1000) r(i)""")
    return table


def test_spark(spark, with_keys, people):
    found = spark.sql(f"SELECT id, country FROM {people} WHERE id IN (1, 998) ORDER BY id")
    assert found == [{"id": 1, "country": "c1"}, {"id": 998, "country": "c2"}]
    for query in [
        f"SELECT email FROM {people}",
        f"SELECT phones FROM {people}",
        f"SELECT id FROM {people} WHERE email = 'a1'",
        f"SELECT id FROM {people} WHERE email IS NULL",
        f"SELECT count(email) FROM {people}",
    ]:
        with pytest.raises(Exception, match="PageHeader"):
            spark.sql(query)

    # Its commits keep the key, and its name for the column does not matter.
    spark.sql(f"ALTER TABLE {people} RENAME COLUMN email TO mail")
    with_keys(f"INSERT INTO {people} (mail, id) VALUES ('new', 1000)")
    assert with_keys(f"SELECT mail FROM {people} WHERE id >= 999 ORDER BY id") == [
        ("a999",),
        ("new",),
    ]
    with pytest.raises(Exception, match="PageHeader"):
        spark.sql(f"SELECT mail FROM {people} WHERE id = 1000")


def test_pyiceberg(pyiceberg, people):
    table = pyiceberg.catalog.load_table(people)
    found = table.scan("id = 998", selected_fields=("id", "country")).to_arrow()
    assert found.to_pylist() == [{"id": 998, "country": "c2"}]
    with pytest.raises(OSError, match="page header"):
        table.scan(selected_fields=("email",)).to_arrow()


def test_duckdb(serac, people):
    (file,) = serac.sql(f"SELECT file_path FROM {people}.files")
    source = f"read_parquet('{local_path(file['file_path'])}')"
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        assert connection.sql(f"SELECT sum(id) FROM {source}").fetchall() == [(499_500,)]
        with pytest.raises(duckdb.Error):
            connection.sql(f"SELECT email FROM {source}").fetchall()
