"""Flink SQL on a mini cluster, with Iceberg's runtime and its AWS bundle."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tests.services.harness.java import QUICK_START, compiled, hadoop_xml
from tests.services.harness.processes import (
    HOST,
    ServiceError,
    accepts,
    free_port,
    fresh_name,
    http,
    installed,
    quoted,
    running,
    scratch,
)

STATEMENT_SECONDS = 300
# Kryo serialises Iceberg's file descriptions by reflection.
OPENS = [
    f"--add-opens=java.base/java.{package}=ALL-UNNAMED"
    for package in ("io", "lang", "net", "nio", "time", "util", "util.concurrent")
]
CATALOG_DEFAULTS = {"cache-enabled": "false"}
# The default writes a checksum file beside each local file.
HADOOP = {"fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem"}
CONFIGURATION = {
    "parallelism.default": "1",
    "restart-strategy.type": "none",
    "table.local-time-zone": "UTC",
    "table.exec.iceberg.infer-source-parallelism": "false",
    "rest.address": HOST,
    "rest.bind-address": HOST,
    "jobmanager.bind-host": HOST,
    "taskmanager.bind-host": HOST,
    "taskmanager.host": HOST,
}


@dataclass(frozen=True)
class Flink:
    endpoint: str
    pid: int

    def add_catalog(self, properties: Mapping[str, str], name: str | None = None) -> str:
        """Takes Iceberg's properties, and returns the name."""
        name = name or fresh_name("catalog")
        # Flink has its own meaning for `type`.
        kind = {"type": "iceberg", "catalog-type": properties.get("type", "rest")}
        options = {**CATALOG_DEFAULTS, **properties, **kind}
        pairs = ", ".join(f"{quoted(key)} = {quoted(value)}" for key, value in options.items())
        self.query(f"CREATE CATALOG `{name}` WITH ({pairs})")
        return name

    def query(self, sql: str, seconds: float = STATEMENT_SECONDS) -> list[dict[str, Any]]:
        """Runs a statement to its end, in streaming mode.

        Decimals and times come back as text, and bytes as hexadecimal.
        """
        reply = json.loads(http(self.endpoint, sql.encode(), seconds=seconds))
        if "error" in reply:
            raise ServiceError(f"{reply['error']}\nfrom: {sql}")
        return list(reply["rows"])


@contextmanager
def start_flink(
    configuration: Mapping[str, str] | None = None, java_options: Sequence[str] = QUICK_START
) -> Iterator[Flink]:
    """`configuration` is Flink's, such as execution.checkpointing.interval.

    A benchmark passes other `java_options`, for the full JIT.
    """
    port = free_port()
    with scratch("flink") as folder:
        settings = {
            "host": HOST,
            "port": port,
            "configuration": CONFIGURATION | dict(configuration or {}),
        }
        (folder / "settings.json").write_text(json.dumps(settings))
        (folder / "core-site.xml").write_text(hadoop_xml(HADOOP))
        command = compiled(
            "FlinkSql", str(installed("jars/flink/*")), folder, [*java_options, *OPENS]
        )
        with running([*command, "settings.json"], folder) as process:
            process.wait_until(lambda: accepts(port))
            yield Flink(f"http://{HOST}:{port}", process.child.pid)
