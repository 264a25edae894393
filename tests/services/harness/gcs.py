"""fake-gcs-server, which emulates Google Cloud Storage's JSON API in memory and takes any token."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tests.services.harness.processes import (
    HOST,
    Command,
    answers,
    free_port,
    fresh_name,
    http,
    installed,
    running,
    scratch,
)

YEAR_2100_MILLISECONDS = 4_102_444_800_000


@dataclass(frozen=True)
class Gcs:
    endpoint: str
    project: str = "serac"
    token: str = "serac-token"

    def properties(self) -> dict[str, str]:
        return {
            "gcs.service.host": self.endpoint,
            "gcs.project-id": self.project,
            "gcs.oauth2.token": self.token,
            "gcs.oauth2.token-expires-at": str(YEAR_2100_MILLISECONDS),
        }

    def new_bucket(self, name: str | None = None) -> str:
        name = name or fresh_name("bucket")
        url = f"{self.endpoint}/storage/v1/b?project={self.project}"
        http(url, json.dumps({"name": name}).encode(), {"Content-Type": "application/json"})
        return name


@contextmanager
def start_gcs() -> Iterator[Gcs]:
    port = free_port()
    gcs = Gcs(f"http://{HOST}:{port}")
    command: Command = [
        installed("bin/fake-gcs-server"),
        "-scheme=http",
        "-backend=memory",
        f"-host={HOST}",
        f"-port={port}",
        f"-public-host={HOST}:{port}",
        f"-external-url={gcs.endpoint}",
    ]
    with scratch("gcs") as folder, running(command, folder) as process:
        process.wait_until(lambda: answers(f"{gcs.endpoint}/_internal/healthcheck"))
        yield gcs
