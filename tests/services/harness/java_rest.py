"""Iceberg Java's reference REST server, on its JDBC catalog."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.services.harness.java import compiled
from tests.services.harness.processes import HOST, answers, free_port, installed, running, scratch

S3_FILE_IO = "org.apache.iceberg.aws.s3.S3FileIO"


@dataclass(frozen=True)
class JavaRest:
    """The server takes any bearer token, or none."""

    uri: str
    warehouse: str
    jdbc_uri: str
    pid: int

    def properties(self) -> dict[str, str]:
        return {"type": "rest", "uri": self.uri}


@contextmanager
def start_java_rest(
    warehouse: str | Path | None = None,
    jdbc_uri: str | None = None,
    properties: Mapping[str, str] | None = None,
    *,
    table_config: Mapping[str, str] | None = None,
    java_options: Sequence[str] = (),
) -> Iterator[JavaRest]:
    """By default on a new folder and a new SQLite file.

    `properties` go to the JDBC catalog: those of the store for an s3:// warehouse, and
    `catalog.name` for its name in the database. Clients get `table_config` with each table.
    """
    port = free_port()
    with scratch("java-rest") as folder:
        warehouse = str(warehouse or folder / "warehouse")
        jdbc_uri = jdbc_uri or f"jdbc:sqlite:{folder}/catalog.db?busy_timeout=30000"
        catalog = {
            "catalog.name": "default",
            "type": "jdbc",
            "uri": jdbc_uri,
            "warehouse": warehouse,
            "jdbc.schema-version": "V1",
            "jdbc.strict-mode": "true",
            **({"io-impl": S3_FILE_IO} if warehouse.startswith("s3://") else {}),
            **(properties or {}),
        }
        settings = {
            "host": HOST,
            "port": port,
            "catalog": catalog,
            "tableConfig": dict(table_config or {}),
        }
        (folder / "settings.json").write_text(json.dumps(settings))
        jars = str(installed("jars/rest/*"))
        command = compiled("org.apache.iceberg.rest.RestServer", jars, folder, java_options)
        with running([*command, "settings.json"], folder) as process:
            server = JavaRest(f"http://{HOST}:{port}", warehouse, jdbc_uri, process.child.pid)
            process.wait_until(lambda: answers(f"{server.uri}/v1/config"))
            yield server
