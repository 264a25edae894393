"""Each kind of catalog, as Serac, PyIceberg and Spark are told of it, and what it can do."""

from dataclasses import dataclass

from pyiceberg.catalog import load_catalog

from tests.services.harness.processes import fresh_name


@dataclass(frozen=True)
class Kind:
    name: str  # of the catalog, which a SQL catalog stores in its rows
    serac: dict
    pyiceberg: dict | None  # None where that engine cannot use the catalog
    spark: dict | None
    is_metastore: bool = False  # with flat, lower-case names
    has_views: bool = True
    commits_together: bool = True
    moves_columns: bool = True

    def open_pyiceberg(self):
        return load_catalog(self.name, **self.pyiceberg)


def on_database(uri, jdbc, folder):
    name = fresh_name("catalog")
    common = {"warehouse": f"file://{folder}"}
    sql = common | {"type": "sql", "uri": uri}
    jdbc = common | jdbc | {"jdbc.schema-version": "V1"}
    return Kind(name, sql | {"jdbc.catalog-name": name}, sql, jdbc)


def sqlite(fixture, folder):
    jdbc = {"type": "jdbc", "uri": f"jdbc:sqlite:{folder}/catalog.db?busy_timeout=30000"}
    return on_database(f"sqlite:///{folder}/catalog.db", jdbc, folder)


def postgresql(fixture, folder):
    database = fixture("postgres").new_database()
    return on_database(database.sqlalchemy_uri, database.properties(), folder)


def rest(server):
    def kind(fixture, folder):
        properties = fixture(server).properties()
        return Kind(fresh_name("catalog"), properties, properties, properties)

    return kind


def metastore(properties, is_shared=True, **limits):
    others = properties if is_shared else None
    limits |= {"is_metastore": True, "commits_together": False}
    return Kind(fresh_name("catalog"), properties, others, others, **limits)


def glue(fixture, folder):
    properties = fixture("moto").properties() | {"warehouse": f"file://{folder}"}
    return metastore(properties, has_views=False)


def hive2(fixture, folder):
    return metastore(fixture("metastore").properties(), moves_columns=False)


def hive4(fixture, folder):
    return metastore(fixture("metastore4").properties(), is_shared=False)


# Each is given a function that gets fixtures, and an empty folder.
KINDS = {
    "sqlite": sqlite,
    "postgresql": postgresql,
    "java_rest": rest("java_rest"),
    "serac_rest": rest("serac_rest"),
    "glue": glue,
    "hive2": hive2,
    "hive4": hive4,
}
