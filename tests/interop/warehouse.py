"""Reads a warehouse's catalog and metadata files directly, with no Iceberg library."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path


def local_path(location):
    return Path(location.removeprefix("file:").replace("///", "/"))


def metadata_file(warehouse, table):
    with closing(sqlite3.connect(warehouse / "catalog.db")) as catalog:
        ((location,),) = catalog.execute(
            "SELECT metadata_location FROM iceberg_tables "
            "WHERE table_namespace = ? AND table_name = ?",
            table.rsplit(".", 1),
        )
    return local_path(location)


def metadata(warehouse, table):
    content = metadata_file(warehouse, table).read_bytes()
    return json.loads(gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content)


def current_schema(warehouse, table):
    found = metadata(warehouse, table)
    return next(s for s in found["schemas"] if s["schema-id"] == found["current-schema-id"])
