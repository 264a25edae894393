"""A single node of Trino, with its Iceberg connector."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from tests.services.harness.java import QUICK_START
from tests.services.harness.minio import Minio
from tests.services.harness.processes import (
    HOST,
    Command,
    ServiceError,
    free_port,
    fresh_name,
    http,
    installed,
    quoted,
    running,
    scratch,
)


@dataclass(frozen=True)
class Trino:
    endpoint: str

    def add_catalog(
        self,
        uri: str,
        minio: Minio,
        token: str | None = None,
        properties: Mapping[str, str] | None = None,
    ) -> str:
        """Adds a REST catalog and returns its name. `properties` are those of the connector."""
        name = fresh_name("catalog")
        options = catalog_properties(uri, minio, token) | dict(properties or {})
        pairs = ", ".join(f'"{key}" = {quoted(value)}' for key, value in options.items())
        self.query(f"CREATE CATALOG {name} USING iceberg WITH ({pairs})")
        return name

    def query(self, sql: str, time_zone: str = "UTC") -> list[dict[str, Any]]:
        """Rows with values as Trino's protocol has them: decimals and times are text."""
        headers = {
            "X-Trino-User": "serac",
            "X-Trino-Time-Zone": time_zone,
            # Without this, times are rounded to milliseconds.
            "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
        }
        page = json.loads(http(f"{self.endpoint}/v1/statement", sql.encode(), headers))
        rows = []
        while "error" not in page:
            names = [column["name"] for column in page.get("columns", [])]
            rows += [dict(zip(names, row, strict=True)) for row in page.get("data", []) if names]
            if "nextUri" not in page:
                return rows
            page = json.loads(http(page["nextUri"], headers=headers))
        raise ServiceError(f"{explanation(page['error']['failureInfo'])}\nfrom: {sql}")


def explanation(failure: Mapping[str, Any]) -> str:
    text = f"{failure['type']}: {failure.get('message', '')}"
    return f"{text}\ncaused by {explanation(failure['cause'])}" if "cause" in failure else text


def is_ready(trino: Trino) -> bool:
    with suppress(OSError, ServiceError):
        if not json.loads(http(f"{trino.endpoint}/v1/info"))["starting"]:
            return bool(trino.query("SELECT 1 FROM system.runtime.nodes WHERE state = 'active'"))
    return False


def catalog_properties(uri: str, minio: Minio, token: str | None) -> dict[str, str]:
    security = {
        "iceberg.rest-catalog.security": "OAUTH2",
        "iceberg.rest-catalog.oauth2.token": token or "",
    }
    return {
        "iceberg.catalog.type": "rest",
        "iceberg.rest-catalog.uri": uri,
        **(security if token else {}),
        "hive.s3.endpoint": minio.endpoint,
        "hive.s3.region": minio.region,
        "hive.s3.path-style-access": "true",
        "hive.s3.aws-access-key": minio.credentials.access_key,
        "hive.s3.aws-secret-key": minio.credentials.secret_key,
    }


@contextmanager
def start_trino() -> Iterator[Trino]:
    port = free_port()
    trino = Trino(f"http://{HOST}:{port}")
    home = installed("opt/trino-server")
    command: Command = [
        installed("lib/jvm/bin/java"),
        f"--class-path={home}/lib/*",
        *QUICK_START,
        "-Xmx2g",
        "-Djava.net.preferIPv4Stack=true",
        "-Djdk.attach.allowAttachSelf=true",
        "-Dconfig=config.properties",
        "io.trino.server.TrinoServer",
    ]
    node = {
        "node.environment": "serac",
        "node.bind-ip": HOST,
        "node.internal-address": HOST,
        "http-server.http.port": port,
        "http-server.log.enabled": "false",
        "discovery.uri": trino.endpoint,
        "web-ui.enabled": "false",
        "catalog.management": "dynamic",
        "catalog.store": "memory",
    }
    with scratch("trino") as folder:
        lines = [f"{name}={value}\n" for name, value in node.items()]
        (folder / "config.properties").write_text("".join(lines))
        (folder / "plugin").mkdir()
        (folder / "plugin/iceberg").symlink_to(home / "plugin/iceberg")
        with running(command, folder) as process:
            process.wait_until(lambda: is_ready(trino))
            yield trino
