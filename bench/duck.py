"""Opens DuckDB, and finds the benchmarks' table for it."""

import json
import sqlite3
from contextlib import closing
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

import duckdb

from bench.contenders import THREADS


def connect_duckdb(*, iceberg: bool = False, threads: int = THREADS) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "threads": threads,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
    )
    connection.execute("SET enable_progress_bar = false")
    for name in ("avro", "httpfs", "iceberg") if iceberg else ():
        load_extension(connection, name)
    return connection


def load_extension(connection: duckdb.DuckDBPyConnection, name: str) -> None:
    package = f"duckdb_extension_{name}"
    file = f"{package}/extensions/v{version('duckdb')}/{name}.duckdb_extension"
    connection.load_extension(str(distribution(package).locate_file(file)))


def quoted(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def parquet_files(warehouse: Path) -> list[Path]:
    return sorted(warehouse.rglob("*.parquet"))


def parquet_scan(files: list[Path]) -> str:
    return f"read_parquet([{', '.join(map(quoted, files))}], hive_partitioning = false)"


def metadata_locations(warehouse: Path) -> dict[str, str]:
    """Of the current version of each table, by its name."""
    if not (warehouse / "catalog.db").exists():
        return {}
    with closing(sqlite3.connect(warehouse / "catalog.db")) as catalog:
        return dict(catalog.execute("SELECT table_name, metadata_location FROM iceberg_tables"))


def metadata_location(warehouse: Path) -> str:
    """Of the warehouse's only table."""
    (location,) = metadata_locations(warehouse).values()
    return location


def current_snapshot(location: str) -> Any:
    """As the local metadata file at `location` has it."""
    metadata = json.loads(Path(location.removeprefix("file://")).read_bytes())
    current = metadata["current-snapshot-id"]
    return next(one for one in metadata["snapshots"] if one["snapshot-id"] == current)


def set_metadata_location(warehouse: Path, location: str) -> None:
    with closing(sqlite3.connect(warehouse / "catalog.db")) as catalog, catalog:
        catalog.execute("UPDATE iceberg_tables SET metadata_location = ?", [location])


def iceberg_scan(warehouse: Path) -> str:
    return f"iceberg_scan({quoted(metadata_location(warehouse))})"
