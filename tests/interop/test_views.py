"""Each of Serac and Spark queries, replaces, renames and drops the other's views."""

import pytest

from tests.interop.directions import both_ways
from tests.interop.samples import SIMPLE, simple_rows
from tests.interop.warehouse import metadata


def view_names(engine):
    return {f"db.{row['viewName']}" for row in engine.sql("SHOW VIEWS IN db")}


@both_ways(peers=["spark"], versions=[2])
def test_the_life_of_a_view(writer, reader, version, warehouse, new_table):
    table, view, outer, renamed = (new_table() for _ in range(4))
    writer.create(table, SIMPLE, version)
    writer.append(table, simple_rows(0, 1, 2, 3))
    writer.sql(
        f"CREATE VIEW {view} (label COMMENT 'né', id) COMMENT 'Counts' AS "
        f"SELECT upper(name), count(*) FROM {table} WHERE id != 2 GROUP BY name"
    )
    reader.sql(f"CREATE VIEW {outer} AS SELECT * FROM {view} WHERE id > 1")
    assert {view, outer} <= view_names(reader)
    assert view not in {f"db.{row['tableName']}" for row in reader.sql("SHOW TABLES IN db")}
    counts = [{"label": "NAME 1", "id": 1}, {"label": "NAME 0", "id": 2}]
    assert reader.sql(f"SELECT * FROM {view} ORDER BY id") == counts
    assert writer.sql(f"SELECT * FROM {outer}") == counts[1:]
    assert reader.sql(f"DESCRIBE {view}")[0]["comment"] == "né"

    replace = f"CREATE OR REPLACE VIEW {view} AS SELECT * FROM {table} WHERE id = 1"
    with pytest.raises(Exception, match="replace.drop-dialect.allowed"):
        reader.sql(replace)
    writer.sql(f"ALTER VIEW {view} SET TBLPROPERTIES ('replace.drop-dialect.allowed' = 'true')")
    reader.sql(replace)
    writer.sql(f"ALTER TABLE {table} ADD COLUMN extra int")
    writer.sql(f"ALTER VIEW {view} RENAME TO {renamed}")
    for engine in (writer, reader):
        assert engine.sql(f"SELECT * FROM {renamed}") == simple_rows(1)
    log = metadata(warehouse, renamed)["version-log"]
    assert [entry["version-id"] for entry in log] == [1, 2]

    writer.sql(f"DROP VIEW {outer}")
    reader.sql(f"DROP VIEW {renamed}")
    for engine in (writer, reader):
        assert not {view, outer, renamed} & view_names(engine)


def test_sparks_dialect_is_understood_or_refused(serac, spark, new_table):
    table, view = new_table(), new_table()
    serac.create(table, SIMPLE)
    serac.append(table, simple_rows(1, 2))
    query = f'SELECT `id`, "name" AS word FROM default.{table} WHERE id = 1'
    spark.sql(f"CREATE VIEW {view} AS {query}")
    assert serac.sql(f"FROM {view}") == spark.read(view) == [{"id": 1, "word": "name"}]
    spark.sql(f"CREATE OR REPLACE VIEW {view} AS SELECT log(id) AS n FROM {table}")
    assert "serac.view.any-dialect" in serac.program.error(f"FROM {view}")
