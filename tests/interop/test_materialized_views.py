"""Spark changes a materialized view's source, Serac refreshes it, and other engines read it."""

import pytest

QUERY = "SELECT k, count(*) AS n, avg(v) AS mean FROM {} WHERE id > 0 GROUP BY k"


def refresh(serac, view):
    done = serac.program.run("sql", f"REFRESH MATERIALIZED VIEW {view}")
    assert done.returncode == 0, done.stderr
    return done.stderr


def by_key(rows):
    return {row["k"]: (row["n"], float(row["mean"])) for row in rows}


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_a_refresh_follows_spark(mode, serac, spark, pyiceberg, new_table):
    table, view = new_table(), new_table()
    modes = ", ".join(f"'write.{verb}.mode' = '{mode}'" for verb in ("delete", "update", "merge"))
    spark.sql(f"CREATE TABLE {table} (id int, k string, v int) TBLPROPERTIES ({modes})")
    spark.sql(f"INSERT INTO {table} VALUES (0, 'a', 9), (1, 'a', 1), (2, 'a', 2), (3, 'b', 3)")
    query = QUERY.format(table)
    serac.sql(f"CREATE MATERIALIZED VIEW {view} TBLPROPERTIES ({modes}) AS {query}")

    spark.sql(f"INSERT INTO {table} VALUES (4, NULL, 4)")
    spark.sql(f"UPDATE {table} SET v = 6 WHERE id = 2")
    spark.sql(f"DELETE FROM {table} WHERE k = 'b'")
    assert "incrementally" in refresh(serac, view)
    expected = {"a": (2, 3.5), None: (1, 4.0)}
    assert by_key(spark.sql(query)) == expected
    assert by_key(spark.sql(f"SELECT * FROM {view}")) == expected
    assert by_key(pyiceberg.read(view)) == expected

    everything = "options => map('rewrite-all', 'true')"
    for name in (table, view):
        spark.sql(f"CALL system.rewrite_data_files(table => '{name}', {everything})")
    assert "up to date" in refresh(serac, view)

    spark.sql(f"DELETE FROM {view} WHERE k = 'a'")
    assert "Recomputed" in refresh(serac, view)
    assert by_key(spark.sql(f"SELECT * FROM {view}")) == expected
