"""DuckDB's side. usage: duckdb_worker parquet|iceberg THREADS"""

import sys
from functools import cached_property
from itertools import chain
from pathlib import Path

from bench.duck import (
    connect_duckdb,
    iceberg_scan,
    metadata_locations,
    parquet_files,
    parquet_scan,
    quoted,
)
from bench.workers import MERGE, Cells, parse_settings, serve
from bench.workers.rest_catalog import RestCatalog, S3Files


class DuckDbWorker:
    def __init__(self, iceberg: bool, threads: int) -> None:
        self.iceberg = iceberg
        self.threads = threads
        self.s3: S3Files | None = None
        self.connect()

    def connect(self) -> None:
        self.connection = connect_duckdb(iceberg=self.iceberg, threads=self.threads)
        self.connection.execute("SET parquet_metadata_cache = true; CREATE SCHEMA bench")

    def open(self, warehouse: str, *pairs: str) -> None:
        self.warehouse = Path(warehouse)
        if "uri" in (settings := parse_settings(pairs)):
            self.open_s3(settings)
            return
        for table, location in metadata_locations(self.warehouse).items():
            if files := parquet_files(Path(location.removeprefix("file://")).parent.parent):
                source = (
                    f"iceberg_scan({quoted(location)})" if self.iceberg else parquet_scan(files)
                )
                self.connection.execute(f"CREATE OR REPLACE VIEW bench.{table} AS FROM {source}")

    def open_s3(self, settings: dict[str, str]) -> None:
        """Creating a view would read the metadata before the clock starts."""
        self.connection.close()
        self.connect()
        self.s3 = S3Files(settings)
        self.connection.execute(
            "CREATE SECRET (TYPE s3, URL_STYLE 'path', USE_SSL false, "
            f"ENDPOINT {quoted(settings['s3.endpoint'].removeprefix('http://'))}, "
            f"REGION {quoted(settings['s3.region'])}, "
            f"KEY_ID {quoted(settings['s3.access-key-id'])}, "
            f"SECRET {quoted(settings['s3.secret-access-key'])})"
        )

    def hive(self, folder: str) -> None:
        source = f"read_parquet({quoted(f'{folder}/*/*.parquet')}, hive_partitioning = true)"
        self.connection.execute(f"CREATE OR REPLACE VIEW bench.orders AS FROM {source}")

    def load(self, layout: str, level: str, *files: str) -> None:
        """Writes bare files: there is no table, no commit and no sync."""
        source = parquet_scan([Path(file) for file in files])
        options = f"FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL {level}"
        if layout == "partitioned":
            # The copies name the folders, so that the files keep every column, as Iceberg's do.
            keys = "month(ordered_at) AS in_month, country AS in_country"
            source = f"(SELECT *, {keys} FROM {source})"
            options += ", PARTITION_BY (in_month, in_country)"
        else:
            options += ", PER_THREAD_OUTPUT"
        self.connection.execute(
            f"COPY (FROM {source}) TO {quoted(self.warehouse / 'orders')} ({options})"
        )

    def query(self, _name: str, sql: str) -> Cells:
        if self.s3:
            sql = sql.replace("bench.orders", iceberg_scan(self.warehouse))
        return chain.from_iterable(self.connection.execute(sql).fetchall())

    def call(self, statement: str) -> None:
        self.connection.execute(statement)

    def plan(self, key: str) -> Cells:
        """It has no planning apart from a query, so this serves only where no file is left."""
        where = f"customer_id = {key}"
        return self.query("plan", f"SELECT count(*), count(*) FROM bench.orders WHERE {where}")

    def lookup(self, key: str) -> Cells:
        return self.query("lookup", f"SELECT * FROM bench.orders WHERE id = {key}")

    @cached_property
    def rest_catalog(self) -> RestCatalog:
        return RestCatalog()

    def attach(self) -> None:
        endpoint = quoted(self.rest_catalog.open(self.warehouse, self.s3))
        self.connection.execute(
            "DETACH DATABASE IF EXISTS lake; "
            f"ATTACH '' AS lake (TYPE iceberg, ENDPOINT {endpoint}, AUTHORIZATION_TYPE 'none', "
            "ACCESS_DELEGATION_MODE 'none')"
        )

    def create(self, file: str) -> None:
        """The table must exist."""
        self.attach()
        self.connection.execute(f"CREATE TEMP TABLE held AS FROM {parquet_scan([Path(file)])}")

    def append(self) -> Cells:
        self.connection.execute("INSERT INTO lake.bench.orders FROM held")
        return [self.rest_catalog.table()["metadata"]["snapshots"][-1]["summary"]["total-records"]]

    def merge(self, file: str) -> None:
        changes = parquet_scan([Path(file)])
        self.connection.execute(MERGE.format(table="lake.bench.orders", changes=changes))

    def delete(self, condition: str) -> None:
        self.connection.execute(f"DELETE FROM lake.bench.orders WHERE {condition}")


if __name__ == "__main__":
    worker = DuckDbWorker(sys.argv[1] == "iceberg", int(sys.argv[2]))
    reads = ("open", "hive", "query", "call", "plan", "lookup")
    writes = ("load", "attach", "create", "append", "merge", "delete")
    serve({name: getattr(worker, name) for name in reads + writes})
