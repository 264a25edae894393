"""A SQLite catalog whose warehouse is in a store, and the engines that share it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.io.pyarrow import PyArrowFileIO

from tests.services.clients import new_client
from tests.services.harness.processes import fresh_name
from tests.services.harness.proxy import Proxy

REMOVE_ORPHANS = "CALL system.remove_orphan_files('db.t', older_than => now() + INTERVAL 1 HOUR)"
EXPIRE = "CALL system.expire_snapshots('db.t', older_than => now() + INTERVAL 1 HOUR)"


class ArrowFileIO(PyArrowFileIO):
    """PyIceberg's own would take CONTAINER@HOST for the name of a container."""

    @staticmethod
    def parse_location(location, *rest):
        return PyArrowFileIO.parse_location(re.sub(r"^(abfss://\w+)@[^/]+", r"\1", location), *rest)


@dataclass
class Lake:
    """Serac reaches the store through `proxy`, and the other engines directly."""

    store: Any
    proxy: Proxy
    folder: Path

    def __post_init__(self):
        self.name = fresh_name("lake")
        self.warehouse = f"{self.store.root}/wh"
        self.serac = self.client()
        self.serac.sql("CREATE NAMESPACE db")

    def client(self, changes=None, environment=None, *, storage=None):
        """`storage` replaces the store's settings, and `changes` are added to them."""
        catalog = {
            "type": "sql",
            "uri": f"sqlite:///{self.folder}/catalog.db",
            "jdbc.catalog-name": self.name,
            "warehouse": self.warehouse,
            "serac.orphans.min-age-ms": "0",
        }
        storage = self.store.settings(self.proxy.endpoint) if storage is None else storage
        return new_client(self.folder, catalog | storage | (changes or {}), environment)

    def requests(self, sql, serac=None):
        """Those that the statements send."""
        self.proxy.requests.clear()
        (serac or self.serac).sql(sql)
        return list(self.proxy.requests)

    def key(self, location):
        return location.removeprefix(f"{self.store.root}/")

    def data_keys(self):
        return [self.key(path) for (path,) in self.serac.tuples("SELECT file_path FROM db.t.files")]

    def pyiceberg(self):
        uri = f"sqlite:///{self.folder}/catalog.db"
        settings = self.store.pyiceberg_settings()
        settings["py-io-impl"] = f"{__name__}.ArrowFileIO"
        return SqlCatalog(self.name, uri=uri, warehouse=self.warehouse, **settings)


class PyIcebergPeer:
    def __init__(self, lake):
        self.catalog = lake.pyiceberg()

    def rows(self):
        rows = self.catalog.load_table("db.t").scan().to_arrow().to_pylist()
        return sorted(tuple(row.values()) for row in rows)

    def append(self, rows):
        table = self.catalog.load_table("db.t")
        schema = table.schema().as_arrow()
        table.append(pa.table(list(zip(*rows, strict=True)), schema=schema))


class SparkPeer:
    def __init__(self, lake, spark, settings=None):
        self.spark = spark
        catalog = {
            "type": "jdbc",
            "uri": f"jdbc:sqlite:{lake.folder}/catalog.db",
            "jdbc.schema-version": "V1",
            "warehouse": lake.warehouse,
        }
        self.table = spark.add_catalog(catalog | (settings or {}), lake.name) + ".db.t"

    def rows(self):
        return sorted(tuple(row.values()) for row in self.spark.query(f"FROM {self.table}"))

    def append(self, rows):
        self.spark.query(f"INSERT INTO {self.table} VALUES {', '.join(map(repr, rows))}")


def first(count, action, matches=lambda request: True):
    """A proxy's rule: `action` for the first requests that match."""
    left = iter(range(count))
    return lambda request: action if matches(request) and next(left, None) is not None else None


def always(action, matches=lambda request: True):
    return lambda request: action if matches(request) else None


def is_data(request):
    return ".parquet" in request.target


def wide_rows(megabytes):
    """A query whose rows take about so much in a Parquet file that is not compressed."""
    return f"SELECT i AS id, repeat(md5(i::varchar), 32) AS s FROM range({megabytes * 1024}) r(i)"


UNCOMPRESSED = "'write.parquet.compression-codec' = 'uncompressed'"
